"""Accounts, tokens and invitations."""

import base64
import hashlib
import hmac
import re
import secrets
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from sqlalchemy import Connection, Row, delete, func, insert, select

from trodden_platform.hub.db import locks
from trodden_platform.hub.db.store import PageRange, insert_new
from trodden_platform.hub.db.tables import accounts, events, invitations, sessions, tokens
from trodden_platform.hub.errors import Conflict, Forbidden, Missing, Refused, Unidentified
from trodden_platform.hub.settings import Settings
from trodden_platform.hub.users import audit
from trodden_taskgraph.api.accounts import IssuedToken, SignUp, Token
from trodden_taskgraph.api.base import ACCOUNT_NAME, Paged
from trodden_taskgraph.store.database import now

MOST_TOKENS = 100
MOST_SESSIONS = 20  # for one token
SESSION = timedelta(days=14)
REPEAT = timedelta(minutes=10)  # how long a form that is sent again shows the token that it made
HUB_ACCOUNT_ID = -1  # no sequence generates this id


@dataclass(frozen=True)
class Account:
    id: int
    name: str
    trusted: bool


def _account(row: Row[Any]) -> Account:
    return Account(row.id, row.name, row.trusted)


def _hash(token: str) -> str:
    """Hashes a token. It has 256 random bits, so a slow or salted hash would add nothing."""
    return hashlib.sha256(token.encode()).hexdigest()


def token_for(key: str, request: str) -> str:
    """Derives a token from a browser's secret and its request, so that sending the request twice makes one token."""
    derived = hmac.digest(key.encode(), f"token {request}".encode(), "sha256")
    return f"trodden_{base64.urlsafe_b64encode(derived).decode().rstrip('=')}"


def just_issued(connection: Connection, secret: str) -> IssuedToken | None:
    query = select(tokens).filter_by(hash=_hash(secret)).where(tokens.c.created_at > now() - REPEAT)
    row = connection.execute(query).first()
    return IssuedToken(**row._mapping, token=secret) if row else None


def named(connection: Connection, name: str) -> Account:
    if row := connection.execute(select(accounts).filter_by(name=name)).first():
        return _account(row)
    raise Missing(f"There is no account named '{name}'. Check the spelling.")


def everyone(connection: Connection) -> list[Row[Any]]:
    return list(connection.execute(select(accounts).order_by(accounts.c.name)))


def create(connection: Connection, name: str, trusted: bool, actor: str) -> Account:
    if not re.fullmatch(ACCOUNT_NAME, name):
        raise Refused(f"'{name}' cannot name an account. Use up to 39 lower-case letters, digits, '-' and '_'.")
    if not insert_new(connection, accounts, name=name, trusted=trusted, suspended=False, created_at=now()):
        raise Conflict(f"There is an account named '{name}' already. Choose another name, or have its token reset.")
    audit.record(connection, actor, "account-added", name + " (trusted)" * trusted)
    return named(connection, name)


def hub_account(connection: Connection) -> Account:
    """Returns the account that hosted validation reports as. Its name is random, so that nobody can take it first."""
    row = {"id": HUB_ACCOUNT_ID, "name": f"hub-{secrets.token_hex(4)}", "trusted": True, "suspended": False}
    if insert_new(connection, accounts, **row, created_at=now()):
        audit.record(connection, audit.OPERATOR, "account-added", f"{row['name']} (the hub's own)")
    return _account(connection.execute(select(accounts).filter_by(id=HUB_ACCOUNT_ID)).one())


def invite(connection: Connection, trusted: bool, lasts: timedelta) -> str:
    code = f"invite_{secrets.token_urlsafe(32)}"
    connection.execute(insert(invitations).values(hash=_hash(code), trusted=trusted, expires_at=now() + lasts))
    audit.record(connection, audit.OPERATOR, "invited", "trusted" * trusted)
    return code


def sign_up(connection: Connection, settings: Settings, request: SignUp, secret: str | None = None) -> IssuedToken:
    trusted = False
    if request.invitation is not None:
        valid = (invitations.c.hash == _hash(request.invitation.strip())) & (invitations.c.expires_at > now())
        used = connection.execute(delete(invitations).where(valid).returning(invitations.c.trusted)).first()
        if used is None:
            raise Forbidden("That invitation is unknown, used or out of date. Ask the hub's operator for a new one.")
        trusted = used.trusted
    elif not settings.sign_up:
        raise Forbidden("This hub takes new accounts by invitation only. Ask its operator for one.")
    return issue_token(connection, create(connection, request.name, trusted, request.name), "first", secret)


def issue_token(connection: Connection, account: Account, label: str, secret: str | None = None) -> IssuedToken:
    """Issues a random token, or the one that `token_for` derived."""
    if account.id == HUB_ACCOUNT_ID:
        raise Forbidden("That is the hub's own account, which has no token. Add another with `trodden hub add-user`.")
    locks.account(connection, account.id)
    if secret and (again := just_issued(connection, secret)):
        return again
    held = connection.scalar(select(func.count()).where(tokens.c.account_id == account.id)) or 0
    if held >= MOST_TOKENS:
        raise Conflict(f"An account can have {MOST_TOKENS} tokens. Revoke one first.")
    secret = secret or f"trodden_{secrets.token_urlsafe(32)}"
    token = IssuedToken(id=_hash(f"id {secret}")[:32], label=label, created_at=now(), token=secret)
    row = token.model_dump(exclude={"token"})
    revoked = select(events.c.id).filter_by(task_id=None, what="token-revoked", detail=token.id)
    if connection.scalar(revoked) or not insert_new(
        connection, tokens, account_id=account.id, hash=_hash(secret), **row
    ):
        raise Conflict("That form has made its token already, which is not shown again. Make another.")
    return token


def tokens_of(connection: Connection, account: Account, paging: PageRange) -> Paged[Token]:
    query = select(tokens).filter_by(account_id=account.id).order_by(tokens.c.created_at)
    return paging.read(connection, query, lambda row: Token(**row._mapping))


def revoke_token(connection: Connection, account: Account, token_id: str) -> None:
    if not connection.execute(delete(tokens).filter_by(account_id=account.id, id=token_id)).rowcount:
        raise Missing("You have no token with that id. `trodden account tokens` lists yours.")
    audit.record(connection, account.name, "token-revoked", token_id)


def revoke_all(connection: Connection, account: Account) -> None:
    locks.account(connection, account.id)
    connection.execute(delete(tokens).filter_by(account_id=account.id))
    audit.record(connection, audit.OPERATOR, "tokens-revoked", account.name)


def identify(connection: Connection, token: str) -> Account:
    row = connection.execute(select(accounts).join(tokens).where(tokens.c.hash == _hash(token))).first()
    if row is None:
        raise Unidentified("This hub does not know that token, or it was revoked. Check TRODDEN_TOKEN.")
    if row.suspended:
        raise Forbidden("This account is suspended. Ask the hub's operator.")
    return _account(row)


def log_in(connection: Connection, token: str) -> str:
    """Returns the secret of a new session, so that a browser need not keep the token."""
    locks.account(connection, identify(connection, token).id)
    token_id, secret = connection.scalar(select(tokens.c.id).filter_by(hash=_hash(token))), secrets.token_urlsafe(32)
    connection.execute(insert(sessions).values(hash=_hash(secret), token_id=token_id, expires_at=now() + SESSION))
    old = select(sessions.c.hash).filter_by(token_id=token_id).order_by(sessions.c.expires_at.desc())
    connection.execute(delete(sessions).where(sessions.c.hash.in_(old.offset(MOST_SESSIONS))))
    return secret


def of_session(connection: Connection, secret: str) -> Account | None:
    query = (
        select(accounts)
        .select_from(accounts.join(tokens).join(sessions))
        .where(sessions.c.hash == _hash(secret), ~accounts.c.suspended)
    )
    row = connection.execute(query.where(sessions.c.expires_at > now())).first()
    return _account(row) if row else None


def log_out(connection: Connection, secret: str) -> None:
    connection.execute(delete(sessions).filter_by(hash=_hash(secret)))
