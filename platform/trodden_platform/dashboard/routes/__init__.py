"""A file for each part of the local pages."""
