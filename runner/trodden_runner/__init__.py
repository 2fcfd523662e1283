"""All that touches a browser: teaching, replay and repair."""
