"""Keeps personal data out of what is written down."""
