"""Finds stored tasks by keyword, by meaning, or from a goal."""
