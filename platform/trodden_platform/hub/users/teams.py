"""Teams: who may see a team task."""

from typing import Any

from sqlalchemy import Connection, Row, Select, delete, func, select

from trodden_platform.hub.db import locks
from trodden_platform.hub.db.store import PageRange, insert_new
from trodden_platform.hub.db.tables import accounts, members, teams
from trodden_platform.hub.errors import Conflict, Forbidden, Missing
from trodden_platform.hub.users import accounts as people
from trodden_platform.hub.users import audit
from trodden_platform.hub.users.accounts import Account
from trodden_taskgraph.api.accounts import Team
from trodden_taskgraph.api.base import Paged

MOST_OWNED = 50
MOST_MEMBERS = 5_000


def _joined(account: Account) -> Select[Any]:
    return select(teams).join(members).where(members.c.account_id == account.id)


def find(connection: Connection, account: Account, name: str) -> Row[Any]:
    if row := connection.execute(_joined(account).where(teams.c.name == name)).first():
        return row
    raise Missing(f"You are in no team named '{name}'. `trodden team list` shows yours.")


def _team(connection: Connection, row: Row[Any]) -> Team:
    query = select(accounts).join(members).where(members.c.team_id == row.id).order_by(accounts.c.name)
    names = {member.id: member.name for member in connection.execute(query)}
    return Team(name=row.name, owner=names[row.owner_id], members=tuple(names.values()))


def of(connection: Connection, account: Account, paging: PageRange) -> Paged[Team]:
    return paging.read(connection, _joined(account).order_by(teams.c.name), lambda row: _team(connection, row))


def create(connection: Connection, account: Account, name: str) -> Team:
    locks.account(connection, account.id)
    if (connection.scalar(select(func.count()).where(teams.c.owner_id == account.id)) or 0) >= MOST_OWNED:
        raise Conflict(f"An account can own {MOST_OWNED} teams. Use one that you have.")
    if not insert_new(connection, teams, name=name, owner_id=account.id):
        raise Conflict(f"There is a team named '{name}' already. Choose another name.")
    row = connection.execute(select(teams).filter_by(name=name)).one()
    insert_new(connection, members, team_id=row.id, account_id=account.id)
    return _team(connection, row)


def add(connection: Connection, account: Account, name: str, member: str) -> Team:
    team = find(connection, account, name)
    if team.owner_id != account.id:
        raise Forbidden(f"Only the owner of '{name}' can add to it. Ask them.")
    locks.account(connection, account.id)
    if (connection.scalar(select(func.count()).where(members.c.team_id == team.id)) or 0) >= MOST_MEMBERS:
        raise Conflict(f"A team can have {MOST_MEMBERS:,} members. Remove one first.")
    if insert_new(connection, members, team_id=team.id, account_id=people.named(connection, member).id):
        audit.record(connection, account.name, "member-added", f"{member} to {name}")
    return _team(connection, team)


def remove(connection: Connection, account: Account, name: str, member: str) -> None:
    team = find(connection, account, name)
    if team.owner_id != account.id and member != account.name:
        raise Forbidden(f"Only the owner of '{name}' can remove others from it. Ask them.")
    leaving = people.named(connection, member)
    if leaving.id == team.owner_id:
        raise Conflict("A team's owner cannot leave it. Remove the other members instead.")
    if connection.execute(delete(members).filter_by(team_id=team.id, account_id=leaving.id)).rowcount:
        audit.record(connection, account.name, "member-removed", f"{member} from {name}")
