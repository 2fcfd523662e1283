"""Learns when a step needs a person."""
