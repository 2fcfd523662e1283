"""The runner's side of sharing. It trusts a hub no more than it trusts a stranger."""
