"""Stored tasks, their versions, and what is known about each."""
