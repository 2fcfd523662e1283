"""The stages of a stored step, in the order in which `stored_step.py` gives them to the executor."""
