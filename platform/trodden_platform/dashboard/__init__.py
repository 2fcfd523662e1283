"""`trodden ui`: one person's dashboard and approval page, on loopback."""
