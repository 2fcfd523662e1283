"""Runs a task once for each row of a spreadsheet, and writes what tasks have read."""
