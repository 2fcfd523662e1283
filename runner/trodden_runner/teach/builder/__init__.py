"""Turns a demonstration into a version of a task."""
