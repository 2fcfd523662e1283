"""Plain text: templates, dates, amounts, and the words of labels."""
