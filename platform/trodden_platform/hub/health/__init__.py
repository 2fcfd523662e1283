"""Run reports, and what they say of each task's health."""
