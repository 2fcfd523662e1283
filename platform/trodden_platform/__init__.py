"""The web apps: the hub that people share tasks through, and the dashboard of `trodden ui`."""
