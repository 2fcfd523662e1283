"""The encoder model: one small network over a screenshot, the recent actions and the page's tree."""
