"""Shared repairs, and the votes on them."""
