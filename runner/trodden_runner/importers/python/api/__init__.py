"""Converts calls of Playwright's API to instructions."""
