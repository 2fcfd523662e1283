"""The step executor, and the actions that it performs."""
