"""Checks tasks around the clock, with validation runs that change nothing."""
