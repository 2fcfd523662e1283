"""The data, perturbations and fitting behind bench/relocate.py."""
