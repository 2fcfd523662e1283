"""The dependencies of the API's routes: the hub's services, the caller, the task's name and pagination."""

from dataclasses import dataclass, field
from typing import Annotated, cast

from fastapi import Depends, HTTPException, Path, Query, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from trodden_platform.hub.api.rates import Rate
from trodden_platform.hub.db.store import PageRange
from trodden_platform.hub.errors import Refused, Unidentified
from trodden_platform.hub.fleet.metrics import Metrics
from trodden_platform.hub.settings import Settings
from trodden_platform.hub.tasks.nearest import Nearest
from trodden_platform.hub.users import accounts
from trodden_platform.hub.users.accounts import Account
from trodden_taskgraph import limits
from trodden_taskgraph.api.base import ACCOUNT_NAME, SHARED_NAME
from trodden_taskgraph.store.database import Database

DEEPEST_START = 100_000


@dataclass(frozen=True)
class Services:
    settings: Settings
    database: Database
    requests: Rate
    sign_ups: Rate
    metrics: Metrics
    nearest: Nearest = field(default_factory=Nearest)


async def _services(request: Request) -> Services:
    return request.app.state.services  # type: ignore[no-any-return]


Hub = Annotated[Services, Depends(_services)]
_bearer = HTTPBearer(auto_error=False, description="An account's token. Public tasks can be read without one.")


def address_of(request: Request) -> str:
    return request.client.host if request.client else ""


def rate_limit(rate: Rate, key: str) -> None:
    if wait := rate.take(key):
        raise HTTPException(429, f"Too many requests. Try again in {wait} s.", {"Retry-After": str(wait)})


def _viewer(
    request: Request, hub: Hub, given: Annotated[HTTPAuthorizationCredentials | None, Depends(_bearer)]
) -> Account | None:
    """Identifies and rate-limits the caller: by account if there is one, since a whole office may share an address."""
    if caller := getattr(request.state, "caller", None):
        return cast(Account, caller)
    account = None
    try:
        if given:
            with hub.database.transaction() as connection:
                account = accounts.identify(connection, given.credentials)
    except Refused:
        rate_limit(hub.requests, address_of(request))
        raise
    rate_limit(hub.requests, f"account {account.id}" if account else address_of(request))
    return account


Viewer = Annotated[Account | None, Depends(_viewer)]


async def _caller(viewer: Viewer) -> Account:
    if viewer is None:
        raise Unidentified("This needs an account. Set TRODDEN_TOKEN to your token; `trodden account join` gets one.")
    return viewer


async def authenticate(request: Request) -> None:
    """Refuses a request that has no account, ahead of its route's dependencies, which then reuse the answer."""
    viewer = await run_in_threadpool(_viewer, request, await _services(request), await _bearer(request))
    request.state.caller = await _caller(viewer)


Caller = Annotated[Account, Depends(_caller)]
AccountPath = Annotated[str, Path(pattern=f"^{ACCOUNT_NAME}$")]
IdPath = Annotated[str, Path(pattern="^[0-9a-f]{32}$")]
NumberPath = Annotated[int, Path(ge=1, le=1_000_000)]


async def _name(owner: AccountPath, name: Annotated[str, Path(pattern=f"^{SHARED_NAME}$")]) -> str:
    return f"{owner}/{name}"


async def _paging(
    start: Annotated[int, Query(ge=0, le=DEEPEST_START, description="The `next` of the page before.")] = 0,
    limit: Annotated[int, Query(ge=1, le=limits.PAGE_ITEMS)] = 50,
) -> PageRange:
    return PageRange(start, limit)


TaskName = Annotated[str, Depends(_name)]
Paging = Annotated[PageRange, Depends(_paging)]
