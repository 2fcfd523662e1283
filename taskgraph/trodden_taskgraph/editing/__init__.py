"""Changes to a version, each of which returns a new one."""
