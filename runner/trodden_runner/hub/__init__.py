"""A runner's side of sharing. It trusts a hub no more than a stranger."""
