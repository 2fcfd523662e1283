"""Tasks, versions and runs in SQL."""
