"""Routes for accounts, tokens and teams."""

from fastapi import APIRouter, Request

from trodden_platform.hub.api.bodies import GuardedRoute
from trodden_platform.hub.api.context import AccountPath, Caller, Hub, IdPath, Paging, address_of, rate_limit
from trodden_platform.hub.users import accounts, teams
from trodden_taskgraph.api.accounts import IssuedToken, NewTeam, NewToken, Profile, SignUp, Team, Token
from trodden_taskgraph.api.base import Paged

router = APIRouter(tags=["accounts"], route_class=GuardedRoute)


@router.post("/accounts", status_code=201)
def sign_up(request: Request, hub: Hub, body: SignUp) -> IssuedToken:
    """Needs an invitation, unless the operator has opened sign-up."""
    rate_limit(hub.sign_ups, address_of(request))
    with hub.database.transaction(write=True) as connection:
        return accounts.sign_up(connection, hub.settings, body)


@router.get("/account")
def get_account(caller: Caller) -> Profile:
    return Profile(name=caller.name, trusted=caller.trusted)


@router.get("/account/tokens")
def list_tokens(hub: Hub, caller: Caller, paging: Paging) -> Paged[Token]:
    with hub.database.transaction() as connection:
        return accounts.tokens_of(connection, caller, paging)


@router.post("/account/tokens", status_code=201)
def issue_token(hub: Hub, caller: Caller, body: NewToken) -> IssuedToken:
    with hub.database.transaction(write=True) as connection:
        return accounts.issue_token(connection, caller, body.label)


@router.delete("/account/tokens/{token}", status_code=204)
def revoke_token(hub: Hub, caller: Caller, token: IdPath) -> None:
    with hub.database.transaction(write=True) as connection:
        accounts.revoke_token(connection, caller, token)


@router.get("/teams")
def list_teams(hub: Hub, caller: Caller, paging: Paging) -> Paged[Team]:
    with hub.database.transaction() as connection:
        return teams.of(connection, caller, paging)


@router.post("/teams", status_code=201)
def create_team(hub: Hub, caller: Caller, body: NewTeam) -> Team:
    with hub.database.transaction(write=True) as connection:
        return teams.create(connection, caller, body.name)


@router.put("/teams/{team}/members/{member}")
def add_member(hub: Hub, caller: Caller, team: AccountPath, member: AccountPath) -> Team:
    with hub.database.transaction(write=True) as connection:
        return teams.add(connection, caller, team, member)


@router.delete("/teams/{team}/members/{member}", status_code=204)
def remove_member(hub: Hub, caller: Caller, team: AccountPath, member: AccountPath) -> None:
    with hub.database.transaction(write=True) as connection:
        teams.remove(connection, caller, team, member)
