"""Generated sites whose every label is replaced."""
