"""Tasks as data: the format, page trees, diff, matching, scripts and the store. No browser here."""
