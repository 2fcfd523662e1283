"""The demo's bundled site, hub and simulated person."""
