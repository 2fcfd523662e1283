"""Commands that talk to a hub."""
