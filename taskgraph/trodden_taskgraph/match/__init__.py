"""Finds the element that means what a taught one meant."""
