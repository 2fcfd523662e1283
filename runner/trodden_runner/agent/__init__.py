"""Teaching by approving the steps that a language model proposes."""
