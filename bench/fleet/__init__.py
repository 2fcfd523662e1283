"""The fleet experiment: many runners do the same tasks while an application moves through its releases."""
