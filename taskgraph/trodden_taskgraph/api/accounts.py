"""Accounts, their tokens and their teams."""

from datetime import datetime
from typing import Annotated

from pydantic import Field

from trodden_taskgraph.api.base import AccountName, Answer, Body, Id


class SignUp(Body):
    name: AccountName
    invitation: Annotated[str, Field(max_length=100)] | None = None


class Profile(Answer):
    name: AccountName
    trusted: bool


class NewToken(Body):
    label: Annotated[str, Field(max_length=100)] = ""


class Token(Answer):
    id: Id
    label: str
    created_at: datetime


class IssuedToken(Token):
    """A new token with its secret, which the hub returns only this once."""

    token: str


class NewTeam(Body):
    name: AccountName


class Team(Answer):
    name: AccountName
    owner: AccountName
    members: tuple[AccountName, ...]
