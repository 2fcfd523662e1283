"""Decides which requests may leave the browser."""
