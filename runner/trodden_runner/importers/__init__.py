"""Read recordings and scripts as data. Nothing in them is executed."""
