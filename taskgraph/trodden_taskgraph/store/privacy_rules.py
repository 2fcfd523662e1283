"""What the anonymizer must know of this user: the words to always or never remove, and the values they have typed."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Literal

from sqlalchemy import Connection, delete, insert, select, union

from trodden_taskgraph.store.database import Repository
from trodden_taskgraph.store.tables import defaults, privacy_rules, typed


@dataclass(frozen=True)
class Rules:
    remove: list[str]
    keep: list[str]


def remember(connection: Connection, task_id: int, values: Mapping[str, str]) -> None:
    """Records typed values. A stored page may still show them long after they have stopped being defaults."""
    same = select(typed.c.name, typed.c.value).filter_by(task_id=task_id).where(typed.c.value.in_(values.values()))
    old = set(map(tuple, connection.execute(same)))
    if new := set(values.items()) - old:
        connection.execute(insert(typed), [{"task_id": task_id, "name": name, "value": value} for name, value in new])


def forget(connection: Connection, task_id: int, secrets: Collection[str]) -> None:
    """Deletes the recorded values of parameters that have become secrets, under whatever name they had."""
    theirs = (
        select(table.c.value).filter_by(task_id=task_id).where(table.c.name.in_(secrets)) for table in (typed, defaults)
    )
    connection.execute(delete(typed).filter_by(task_id=task_id).where(typed.c.value.in_(union(*theirs))))


class PrivacyRules(Repository):
    def all(self) -> Rules:
        rows = self._rows(select(privacy_rules).order_by(privacy_rules.c.term))
        return Rules(*([row.term for row in rows if row.rule == rule] for rule in ("remove", "keep")))

    def set(self, term: str, rule: Literal["remove", "keep"] | None) -> bool:
        """Sets or clears the rule for a word or phrase. Returns whether it had a rule before."""
        with self._database.transaction(write=True) as connection:
            same = [
                one for one in connection.scalars(select(privacy_rules.c.term)) if one.casefold() == term.casefold()
            ]
            connection.execute(delete(privacy_rules).where(privacy_rules.c.term.in_(same)))
            if rule:
                connection.execute(insert(privacy_rules).values(term=term, rule=rule))
        return bool(same)

    def remember(self, task_id: int, values: Mapping[str, str]) -> None:
        with self._database.transaction(write=True) as connection:
            remember(connection, task_id, values)

    def typed(self) -> list[str]:
        """Returns the defaults, and then every other value that went into any task, the latest first."""
        latest = self._values(select(typed.c.value).order_by(typed.c.id.desc()))
        return list(dict.fromkeys([*self._values(select(defaults.c.value)), *latest]))
