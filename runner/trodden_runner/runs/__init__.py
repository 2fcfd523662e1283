"""A run of a stored task, from the request to the stored result."""
