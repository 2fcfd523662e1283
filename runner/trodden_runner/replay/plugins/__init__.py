"""Features that follow a replay through the hooks of `Plugin`. The step loop does not know them."""
