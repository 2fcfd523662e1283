"""Runs tasks for real, on a calendar."""
