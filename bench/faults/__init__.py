"""Injects faults between Trodden and an application, and judges each run by the database."""
