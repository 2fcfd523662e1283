"""How long runs take, and how much memory, beside plain Playwright."""
