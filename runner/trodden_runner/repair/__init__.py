"""Finds a step's target on the page, and repairs the step if the page has changed."""
