"""Compares live pages with what was taught: pruning, diffing, and the checks before and after a commit."""
