"""How each task is doing, summed up as its runs and checks end."""

from collections import Counter
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from typing import Any, Literal, TypeVar

from sqlalchemy import ColumnElement, Connection, Row, Select, case, func, insert, or_, select, update

from trodden_taskgraph.format.taskfile import WORKFLOW
from trodden_taskgraph.store.database import Repository, now
from trodden_taskgraph.store.tables import commits, descriptions, health, repairs, runs, tallies, tasks

Told = Literal["broken", "needs-person", "down", "healthy"]  # what one run can find
Condition = Literal[Told, "drifting", "stale", "new"]
WORST_FIRST: tuple[Condition, ...] = ("broken", "needs-person", "down", "drifting", "stale", "new", "healthy")
STALE_AFTER = timedelta(days=14)

Query = TypeVar("Query", bound=Select[*tuple[Any, ...]])


@dataclass(frozen=True)
class Health:
    task_id: int
    name: str
    origin: str
    condition: Condition
    detail: str
    seen_at: datetime | None
    runs: int
    done: int


def begin(connection: Connection, task_id: int, origin: str) -> None:
    """Resets the health of a task that was taught or changed, since earlier findings no longer apply."""
    fresh = {"origin": origin, "condition": None, "detail": "", "seen_at": now()}
    if not connection.execute(update(health).filter_by(task_id=task_id).values(fresh)).rowcount:
        connection.execute(insert(health).values(task_id=task_id, **fresh))


def tell(connection: Connection, task_id: int, condition: Told, detail: str) -> None:
    found = {"condition": condition, "detail": detail, "seen_at": now()}
    connection.execute(update(health).filter_by(task_id=task_id).values(found))


def count(connection: Connection, task_id: int, done: bool) -> None:
    sums = {"runs": health.c.runs + 1, "done": health.c.done + int(done)}
    connection.execute(update(health).filter_by(task_id=task_id).values(sums))
    today = update(tallies).filter_by(day=date.today())
    if not connection.execute(today.values(runs=tallies.c.runs + 1, done=tallies.c.done + int(done))).rowcount:
        connection.execute(insert(tallies).values(day=date.today(), runs=1, done=int(done)))


def uncount(connection: Connection, task_id: int) -> None:
    """Subtracts a task's runs from the daily totals."""
    ended = select(runs.c.finished_at, runs.c.status).filter_by(task_id=task_id, counted=True)
    made = Counter((at.replace(tzinfo=UTC).astimezone().date(), status) for at, status in connection.execute(ended))
    for (day, status), many in made.items():
        less = {"runs": tallies.c.runs - many, "done": tallies.c.done - many * (status == "done")}
        # A change of time zone can have moved a run to a day that did not count it.
        connection.execute(update(tallies).filter_by(day=day).where(*(one >= 0 for one in less.values())).values(less))


def _condition() -> ColumnElement[str]:
    """Computes a task's condition in SQL. A task is drifting while it has a repair that nobody has reviewed."""
    in_doubt = select(commits.c.task_id).filter_by(state="open", result="unknown")
    return case(
        (health.c.task_id.in_(in_doubt), "needs-person"),  # no later run, check or edit hides that
        (health.c.condition != "healthy", health.c.condition),
        (health.c.task_id.in_(select(repairs.c.task_id).filter_by(verdict=None)), "drifting"),
        (health.c.seen_at < now() - STALE_AFTER, "stale"),
        else_=func.coalesce(health.c.condition, "new"),
    )


def _chosen(query: Query, text: str, origin: str) -> Query:
    workflow = tasks.c.name.bool_op("GLOB")(f"{WORKFLOW}*") | tasks.c.name.bool_op("GLOB")(f"*/{WORKFLOW}*")
    query = query.select_from(health.join(tasks)).where(~workflow)
    for word in text.split()[:12]:
        described = descriptions.c.document["description"].as_string().icontains(word, autoescape=True)
        named = (column.icontains(word, autoescape=True) for column in (tasks.c.name, health.c.origin))
        query = query.where(or_(*named, tasks.c.id.in_(select(descriptions.c.task_id).where(described))))
    return query.where(health.c.origin == origin) if origin else query


def _rows() -> Select[Any]:
    return select(health, tasks.c.name, _condition().label("verdict"))


def _health(row: Row[Any]) -> Health:
    seen = row.seen_at.replace(tzinfo=UTC) if row.condition else None
    return Health(row.task_id, row.name, row.origin, row.verdict, row.detail, seen, row.runs, row.done)


class HealthRecords(Repository):
    def of(self, task_id: int) -> Health | None:
        row = self._row(_rows().join(tasks).where(tasks.c.id == task_id))
        return _health(row) if row else None

    def tell(self, task_id: int, condition: Told, detail: str) -> None:
        with self._database.transaction(write=True) as connection:
            tell(connection, task_id, condition, detail)

    def counts(self, text: str = "", origin: str = "") -> dict[str, int]:
        query = _chosen(select(_condition().label("verdict"), func.count()), text, origin).group_by("verdict")
        return {row.verdict: row[1] for row in self._rows(query)}

    def worst_first(
        self, text: str = "", origin: str = "", conditions: tuple[str, ...] = (), start: int = 0, most: int = 50
    ) -> list[Health]:
        """Returns a page of tasks, the least healthy first. Workflows are left out."""
        query = _chosen(_rows(), text, origin).where(*[_condition().in_(conditions)] * bool(conditions))
        rank = case({name: place for place, name in enumerate(WORST_FIRST)}, value=_condition())
        return list(map(_health, self._rows(query.order_by(rank, tasks.c.name).offset(start).limit(most))))

    def by_site(self) -> list[tuple[str, str, int]]:
        """Counts the tasks of each site in each condition."""
        query = _chosen(select(health.c.origin, _condition().label("verdict"), func.count()), "", "")
        return [(row.origin, row.verdict, row[2]) for row in self._rows(query.group_by(health.c.origin, "verdict"))]

    def days(self, since: date) -> dict[date, tuple[int, int]]:
        """Returns, for each day, the number of runs and how many of them succeeded."""
        rows = self._rows(select(tallies).where(tallies.c.day >= since))
        return {row.day: (row.runs, row.done) for row in rows}
