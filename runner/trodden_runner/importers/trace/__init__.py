"""Playwright's trace.zip: the calls that a test really made, whatever language, helpers and fixtures it has."""
