"""Commands that teach and compose tasks."""
