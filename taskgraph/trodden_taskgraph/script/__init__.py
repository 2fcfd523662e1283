"""Compiles a version to a Playwright script."""
