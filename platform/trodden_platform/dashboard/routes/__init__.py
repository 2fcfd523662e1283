"""The dashboard's routes, in one module for each area."""
