"""Turns a demonstration or a script into a task."""
