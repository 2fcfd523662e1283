"""The parking-permit site of Much Dawdling, a fictional town, before and after a redesign."""

from trodden.demo.town.records import ACCOUNTS, Account, Permit, Renewal
from trodden.demo.town.server import Town

__all__ = ["ACCOUNTS", "Account", "Permit", "Renewal", "Town"]
