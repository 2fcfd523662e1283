"""Teaches a task from a goal: a language model proposes each step, and a person approves it."""
