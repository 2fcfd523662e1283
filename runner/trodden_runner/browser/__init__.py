"""The only code that imports Playwright."""
