"""Tries steps in a disposable copy of the session, with every write held back, to find a way to the contract."""
