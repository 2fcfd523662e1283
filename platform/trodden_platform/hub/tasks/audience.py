"""Whom a task, a version or a repair is for. Each of their tables has `visibility`, `team_id` and `owner_id`."""

from dataclasses import asdict, dataclass
from typing import Any, Self

from sqlalchemy import ColumnElement, FromClause, Row, ScalarSelect, Table, or_, select

from trodden_platform.hub.db.tables import members, teams
from trodden_platform.hub.users.accounts import Account


@dataclass(frozen=True)
class Audience:
    visibility: str
    team_id: int | None = None

    @classmethod
    def of(cls, row: Row[Any]) -> Self:
        return cls(row.visibility, row.team_id)

    @property
    def columns(self) -> dict[str, Any]:
        return asdict(self)

    def covers(self, other: "Audience") -> bool:
        """Whether everyone in the other audience is in this one."""
        return self.visibility == "public" or other.visibility == "private" or self == other

    def within(self, other: "Audience") -> "Audience":
        """Returns the widest audience that both cover."""
        return self if other.covers(self) else other if self.covers(other) else Audience("private")


def admits(table: Table, viewer: Account | None) -> ColumnElement[bool]:
    """Selects the rows whose audience the viewer is in."""
    public = table.c.visibility == "public"
    if viewer is None:
        return public
    joined = select(members.c.team_id).where(members.c.account_id == viewer.id)
    return or_(public, table.c.owner_id == viewer.id, table.c.team_id.in_(joined))


def covers(wider: FromClause, other: FromClause) -> ColumnElement[bool]:
    """Returns `Audience.covers` as an SQL expression."""
    same_team = wider.c.team_id.is_not(None) & wider.c.team_id.is_not_distinct_from(other.c.team_id)
    return or_(wider.c.visibility == "public", other.c.visibility == "private", same_team)


def team_name(table: Table) -> ScalarSelect[str]:
    return select(teams.c.name).where(teams.c.id == table.c.team_id).scalar_subquery()
