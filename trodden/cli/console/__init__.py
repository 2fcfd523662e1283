"""Terminal output, and the questions that are put to a person."""
