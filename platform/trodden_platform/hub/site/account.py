"""Logging in, joining, tokens and teams."""

import re
import secrets
from collections.abc import Callable
from typing import Any

from fastapi import APIRouter
from fastapi.responses import Response
from sqlalchemy import Connection

from trodden_platform.hub.api.context import AccountPath, IdPath, address_of, rate_limit
from trodden_platform.hub.db.store import PageRange
from trodden_platform.hub.errors import Refused, Unidentified
from trodden_platform.hub.site.context import (
    VISITOR_COOKIE,
    Context,
    PageContext,
    PostedForm,
    VisitorForm,
    cookie_of,
    with_cookie,
)
from trodden_platform.hub.users import accounts, teams
from trodden_platform.web import pages
from trodden_platform.web.pages import QueryText
from trodden_platform.web.security import Form
from trodden_taskgraph.api.accounts import IssuedToken, SignUp
from trodden_taskgraph.api.base import ACCOUNT_NAME

LONGEST_LABEL = 100
EVERYTHING = PageRange(0, 500)

router = APIRouter(include_in_schema=False)


def _name(text: str) -> str:
    if not re.fullmatch(ACCOUNT_NAME, name := text.strip().lower()):
        raise Refused("A name has up to 39 letters, digits, '-' and '_'. Choose one like that.")
    return name


def _destination(path: str) -> str:
    """Returns where a log-in leads: to a task's page that asked for it, and never to another site."""
    return path if re.fullmatch(r"/tasks/[\w./-]+", path, re.ASCII) else "/"


def _token_of(form: Form, key: str, subject: str) -> str:
    """Returns the token that this filled-in form makes, however often it is sent."""
    return accounts.token_for(key, f"{form.get('once') or secrets.token_hex(32)} {subject}")


def _log_in_page(ctx: PageContext, problem: str = "", name: str = "", destination: str = "/") -> Response:
    key = cookie_of(ctx.request, VISITOR_COOKIE) or secrets.token_urlsafe(32)  # no cookie until this form is opened
    variables = {"problem": problem, "name": name, "is_open": ctx.hub.settings.sign_up, "next": destination}
    page = ctx.render("hub/log-in", 422 if problem else 200, False, key, once=secrets.token_hex(32), **variables)
    return with_cookie(ctx.request, page, key, VISITOR_COOKIE)


def _account_page(ctx: PageContext, problem: str = "", issued: IssuedToken | None = None, team: str = "") -> Response:
    with ctx.hub.database.transaction() as connection:
        tokens = accounts.tokens_of(connection, ctx.caller, EVERYTHING).items
        joined = teams.of(connection, ctx.caller, EVERYTHING).items
    variables: dict[str, Any] = {"account": ctx.caller, "tokens": tokens, "teams": joined, "issued": issued}
    variables["once"] = secrets.token_hex(32)
    return ctx.render("hub/account", 422 if problem else 200, False, problem=problem, new_team=team, **variables)


def _change(ctx: PageContext, change: Callable[[Connection, accounts.Account], object], team: str = "") -> Response:
    """Applies a change to the account. A new token is not stored, so it is shown here and not after a redirect."""
    caller = ctx.caller
    try:
        with ctx.hub.database.transaction(write=True) as connection:
            made = change(connection, caller)
    except Refused as refusal:
        return _account_page(ctx, str(refusal), team=team)
    return _account_page(ctx, issued=made) if isinstance(made, IssuedToken) else pages.redirect("/account")


@router.get("/log-in")
def log_in_form(ctx: Context, next: QueryText = "") -> Response:
    return pages.redirect("/account") if ctx.viewer else _log_in_page(ctx, destination=_destination(next))


@router.post("/log-in")
def log_in(ctx: Context, form: VisitorForm) -> Response:
    destination = _destination(form.get("next", ""))
    try:
        with ctx.hub.database.transaction(write=True) as connection:
            secret = accounts.log_in(connection, form.get("token", "").strip())
    except Unidentified:
        problem = "This hub does not know that token, or it was revoked. Paste the whole of it."
        return _log_in_page(ctx, problem, destination=destination)
    except Refused as refusal:
        return _log_in_page(ctx, str(refusal), destination=destination)
    return with_cookie(ctx.request, pages.redirect(destination), secret)


def _sign_up(ctx: PageContext, form: Form) -> IssuedToken:
    wanted = SignUp(name=_name(form.get("name", "")), invitation=form.get("invitation", "").strip()[:100] or None)
    secret = _token_of(form, cookie_of(ctx.request, VISITOR_COOKIE), wanted.name)
    try:
        with ctx.hub.database.transaction(write=True) as connection:
            return accounts.sign_up(connection, ctx.hub.settings, wanted, secret)
    except Refused:
        # The name may be taken, and the invitation used, by the first press of the same button.
        with ctx.hub.database.transaction() as connection:
            if issued := accounts.just_issued(connection, secret):
                return issued
        raise


@router.post("/join")
def join(ctx: Context, form: VisitorForm) -> Response:
    rate_limit(ctx.hub.sign_ups, address_of(ctx.request))
    try:
        issued = _sign_up(ctx, form)
        with ctx.hub.database.transaction(write=True) as connection:
            ctx.cookie = accounts.log_in(connection, issued.token)
            ctx.viewer = accounts.identify(connection, issued.token)
    except Refused as refusal:
        return _log_in_page(ctx, str(refusal), form.get("name", "")[:LONGEST_LABEL])
    return _account_page(ctx, issued=issued)


@router.post("/log-out")
def log_out(ctx: Context, _: PostedForm) -> Response:
    with ctx.hub.database.transaction(write=True) as connection:
        accounts.log_out(connection, ctx.cookie)
    return with_cookie(ctx.request, with_cookie(ctx.request, pages.redirect("/"), ""), "", VISITOR_COOKIE)


@router.get("/account")
def account(ctx: Context) -> Response:
    return _account_page(ctx)


@router.post("/account/tokens")
def issue_token(ctx: Context, form: PostedForm) -> Response:
    label = form.get("label", "").strip()[:LONGEST_LABEL]
    secret = _token_of(form, ctx.cookie, label)
    return _change(ctx, lambda connection, caller: accounts.issue_token(connection, caller, label, secret))


@router.post("/account/tokens/{token}/revoke")
def revoke_token(ctx: Context, _: PostedForm, token: IdPath) -> Response:
    return _change(ctx, lambda connection, caller: accounts.revoke_token(connection, caller, token))


@router.post("/account/teams")
def create_team(ctx: Context, form: PostedForm) -> Response:
    name = form.get("name", "")
    return _change(ctx, lambda connection, caller: teams.create(connection, caller, _name(name)), name)


@router.post("/account/teams/{team}")
def change_members(ctx: Context, form: PostedForm, team: AccountPath) -> Response:
    change = teams.remove if "remove" in form else teams.add
    return _change(ctx, lambda connection, caller: change(connection, caller, team, _name(form.get("member", ""))))
