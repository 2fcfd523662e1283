"""Accounts, teams and the audit trail."""
