"""Fuzzes the importers and the task parser."""
