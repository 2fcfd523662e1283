"""Importers read recordings and scripts as data, and never execute them. `sources.py` lists them."""
