"""The repair ladder, a file for each rung."""
