"""Repair strategies, one file each. Each proposes a way to a step's target; `finder.py` lists the order."""
