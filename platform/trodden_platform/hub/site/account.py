"""Logging in, joining, tokens and teams."""

import re
import secrets
from collections.abc import Callable
from typing import Any

from fastapi import APIRouter
from fastapi.responses import Response
from sqlalchemy import Connection

from trodden_platform.hub.api.context import AccountPath, IdPath, address_of, spend
from trodden_platform.hub.db.store import Window
from trodden_platform.hub.errors import Refused, Unidentified
from trodden_platform.hub.site.visit import Here, Sent, Visit, with_cookie
from trodden_platform.hub.users import accounts, teams
from trodden_platform.web import pages
from trodden_taskgraph.api.accounts import IssuedToken, SignUp
from trodden_taskgraph.api.base import ACCOUNT_NAME

LONGEST_LABEL = 100
EVERYTHING = Window(0, 500)

router = APIRouter(include_in_schema=False)


def _name(text: str) -> str:
    if not re.fullmatch(ACCOUNT_NAME, name := text.strip().lower()):
        raise Refused("A name has up to 39 letters, digits, '-' and '_'. Choose one like that.")
    return name


def _log_in_page(here: Visit, problem: str = "", name: str = "") -> Response:
    here.cookie = here.cookie or secrets.token_urlsafe(32)  # visitors get no cookie until they open this form
    is_open = here.hub.settings.sign_up
    return here.page("hub/log-in", 422 if problem else 200, False, problem=problem, name=name, is_open=is_open)


def _account_page(here: Visit, problem: str = "", issued: IssuedToken | None = None, team: str = "") -> Response:
    with here.hub.database.transaction() as connection:
        tokens = accounts.tokens_of(connection, here.caller, EVERYTHING).items
        joined = teams.of(connection, here.caller, EVERYTHING).items
    facts: dict[str, Any] = {"account": here.caller, "tokens": tokens, "teams": joined, "issued": issued}
    return here.page("hub/account", 422 if problem else 200, False, problem=problem, new_team=team, **facts)


def _change(here: Visit, change: Callable[[Connection, accounts.Account], object], team: str = "") -> Response:
    """Applies a change to the account. A new token is not stored, so it is shown here and not after a redirect."""
    caller = here.caller
    try:
        with here.hub.database.transaction(write=True) as connection:
            made = change(connection, caller)
    except Refused as refusal:
        return _account_page(here, str(refusal), team=team)
    return _account_page(here, issued=made) if isinstance(made, IssuedToken) else pages.see("/account")


@router.get("/log-in")
def log_in_form(here: Here) -> Response:
    return pages.see("/account") if here.viewer else _log_in_page(here)


@router.post("/log-in")
def log_in(here: Here, form: Sent) -> Response:
    try:
        with here.hub.database.transaction(write=True) as connection:
            secret = accounts.log_in(connection, form.get("token", "").strip())
    except Unidentified:
        return _log_in_page(here, "This hub does not know that token, or it was revoked. Paste the whole of it.")
    except Refused as refusal:
        return _log_in_page(here, str(refusal))
    return with_cookie(here.request, pages.see("/"), secret)


@router.post("/join")
def join(here: Here, form: Sent) -> Response:
    spend(here.hub.sign_ups, address_of(here.request))
    try:
        wanted = SignUp(name=_name(form.get("name", "")), invitation=form.get("invitation", "").strip()[:100] or None)
        with here.hub.database.transaction(write=True) as connection:
            issued = accounts.sign_up(connection, here.hub.settings, wanted)
            here.cookie, here.viewer = (
                accounts.log_in(connection, issued.token),
                accounts.named(connection, wanted.name),
            )
    except Refused as refusal:
        return _log_in_page(here, str(refusal), form.get("name", ""))
    return _account_page(here, issued=issued)


@router.post("/log-out")
def log_out(here: Here, _: Sent) -> Response:
    with here.hub.database.transaction(write=True) as connection:
        accounts.log_out(connection, here.cookie)
    return with_cookie(here.request, pages.see("/"), "")


@router.get("/account")
def account(here: Here) -> Response:
    return _account_page(here)


@router.post("/account/tokens")
def issue_token(here: Here, form: Sent) -> Response:
    label = form.get("label", "").strip()[:LONGEST_LABEL]
    return _change(here, lambda connection, caller: accounts.issue_token(connection, caller, label))


@router.post("/account/tokens/{token}/revoke")
def revoke_token(here: Here, _: Sent, token: IdPath) -> Response:
    return _change(here, lambda connection, caller: accounts.revoke_token(connection, caller, token))


@router.post("/account/teams")
def create_team(here: Here, form: Sent) -> Response:
    name = form.get("name", "")
    return _change(here, lambda connection, caller: teams.create(connection, caller, _name(name)), name)


@router.post("/account/teams/{team}")
def change_members(here: Here, form: Sent, team: AccountPath) -> Response:
    change = teams.remove if "remove" in form else teams.add
    return _change(here, lambda connection, caller: change(connection, caller, team, _name(form.get("member", ""))))
