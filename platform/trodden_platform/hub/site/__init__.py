"""The hub's own pages. They take no credentials for any other site, and drive no browser."""
