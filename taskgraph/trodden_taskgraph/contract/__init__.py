"""Learns contracts from a step's traffic, and checks later writes and their replies against them."""
