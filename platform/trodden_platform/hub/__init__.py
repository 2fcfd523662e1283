"""The hub. `api/` holds thin routes; the rules are in the modules beside it, as functions of a connection."""
