"""The hub. `api/` and `site/` hold thin routes; the feature folders hold the rules, as functions of a connection."""
