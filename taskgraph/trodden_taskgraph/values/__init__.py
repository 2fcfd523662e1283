"""The values of a run: their types, how fields show them, and the conditions on them."""
