"""What the anonymizer must know of this user: the terms they have set, and the values they have typed."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Literal

from sqlalchemy import Connection, delete, insert, select, union

from trodden_taskgraph.store.database import Repository
from trodden_taskgraph.store.tables import defaults, terms, typed


@dataclass(frozen=True)
class Rules:
    remove: list[str]
    keep: list[str]


def remember(connection: Connection, task_id: int, values: Mapping[str, str]) -> None:
    """A stored page may echo the values that it was captured with, long after they have stopped being defaults."""
    old = set(map(tuple, connection.execute(select(typed.c.name, typed.c.value).filter_by(task_id=task_id))))
    if new := set(values.items()) - old:
        connection.execute(insert(typed), [{"task_id": task_id, "name": name, "value": value} for name, value in new])


def forget(connection: Connection, task_id: int, secrets: Collection[str]) -> None:
    """For parameters that have been made secrets, under whatever name they had."""
    theirs = (
        select(table.c.value).filter_by(task_id=task_id).where(table.c.name.in_(secrets)) for table in (typed, defaults)
    )
    connection.execute(delete(typed).filter_by(task_id=task_id).where(typed.c.value.in_(union(*theirs))))


class PrivacyRules(Repository):
    def all(self) -> Rules:
        rows = self._rows(select(terms).order_by(terms.c.term))
        return Rules(*([row.term for row in rows if row.rule == rule] for rule in ("remove", "keep")))

    def set(self, term: str, rule: Literal["remove", "keep"] | None) -> bool:
        """Returns whether it had a rule before."""
        with self._database.transaction(write=True) as connection:
            same = [one for one in connection.scalars(select(terms.c.term)) if one.casefold() == term.casefold()]
            connection.execute(delete(terms).where(terms.c.term.in_(same)))
            if rule:
                connection.execute(insert(terms).values(term=term, rule=rule))
        return bool(same)

    def typed(self) -> list[str]:
        return self._values(select(typed.c.value).union(select(defaults.c.value)))
