"""Edits a stored task, for `trodden edit` and the dashboard alike."""
