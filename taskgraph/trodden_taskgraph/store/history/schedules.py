"""Schedules, and each occurrence that has fallen due."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, Literal

from sqlalchemy import Row, delete, insert, select, update

from trodden_taskgraph.errors import BadInput
from trodden_taskgraph.store.database import Repository
from trodden_taskgraph.store.history.checks import Alert, queue
from trodden_taskgraph.store.tables import occurrences, schedules, tasks

Status = Literal["due", "running", "done", "failed", "needs-person", "merged"]


@dataclass(frozen=True)
class Schedule:
    name: str
    task: str
    cron: str
    zone: str
    orders: dict[str, Any]
    since: datetime
    paused: bool = False


@dataclass(frozen=True)
class Occurrence:
    schedule: str
    due: datetime
    status: Status = "due"
    run_id: str | None = None
    tries: int = 0
    not_before: datetime | None = None
    lines: list[str] = field(default_factory=list)  # for the summary
    told: bool = True


def _occurrence(row: Row[Any]) -> Occurrence:
    times = {key: at and at.replace(tzinfo=UTC) for key, at in (("due", row.due), ("not_before", row.not_before))}
    return Occurrence(**row._asdict() | times)


class Schedules(Repository):
    def add(self, schedule: Schedule, task_id: int) -> None:
        row = {key: value for key, value in vars(schedule).items() if key != "task"}
        row |= {"task_id": task_id, "since": schedule.since.astimezone(UTC)}
        with self._database.transaction(write=True) as connection:
            if connection.scalar(select(schedules.c.name).filter_by(name=schedule.name)):
                raise BadInput(
                    f"There is a schedule named '{schedule.name}' already. Give this one another with --name, "
                    f"or first `trodden schedule remove {schedule.name}`."
                )
            connection.execute(insert(schedules).values(row))

    def all(self) -> list[Schedule]:
        query = select(schedules, tasks.c.name.label("task")).join(tasks).order_by(schedules.c.name)
        return [
            Schedule(row.name, row.task, row.cron, row.zone, row.orders, row.since.replace(tzinfo=UTC), row.paused)
            for row in self._rows(query)
        ]

    def get(self, name: str) -> Schedule:
        if found := next((one for one in self.all() if one.name == name), None):
            return found
        raise BadInput(f"There is no schedule named '{name}'. `trodden schedule list` shows those that you have.")

    def pause(self, name: str) -> None:
        """What is due and has not begun is dropped too."""
        with self._database.transaction(write=True) as connection:
            connection.execute(update(schedules).filter_by(name=name).values(paused=True))
            connection.execute(delete(occurrences).filter_by(schedule=name, status="due"))

    def resume(self, name: str, now: datetime) -> None:
        """What would have fallen due during the pause is not caught up."""
        self._write(update(schedules).filter_by(name=name, paused=True).values(paused=False, since=now))

    def rename_values(self, task_id: int, names: Mapping[str, str]) -> None:
        with self._database.transaction(write=True) as connection:
            for row in connection.execute(select(schedules).filter_by(task_id=task_id)).all():
                run = row.orders["run"]
                params = {names.get(name, name): value for name, value in run["params"].items()}
                columns = {header: names.get(name, name) for header, name in run["columns"].items()}
                orders = row.orders | {"run": run | {"params": params, "columns": columns}}
                connection.execute(update(schedules).filter_by(name=row.name).values(orders=orders))

    def remove(self, name: str) -> None:
        self._write(delete(schedules).filter_by(name=name))

    def fall_due(self, schedule: Schedule, made: Sequence[Occurrence], until: datetime) -> None:
        """Adds due occurrences and advances the schedule. If two schedulers race, only one adds them."""
        advance = update(schedules).filter_by(name=schedule.name, since=schedule.since).values(since=until)
        with self._database.transaction(write=True) as connection:
            if connection.execute(advance).rowcount and made:
                connection.execute(insert(occurrences), [vars(one) for one in made])

    def set(self, one: Occurrence) -> None:
        self._write(update(occurrences).filter_by(schedule=one.schedule, due=one.due).values(vars(one)))

    def tell(self, told: Sequence[Occurrence], news: Sequence[Alert]) -> None:
        """Marks occurrences as reported and queues their alerts atomically, so that each is in one summary."""
        with self._database.transaction(write=True) as connection:
            for one in told:
                connection.execute(update(occurrences).filter_by(schedule=one.schedule, due=one.due).values(told=True))
            queue(connection, news)

    def occurrences(self, *statuses: Status, most: int | None = None, **same: object) -> list[Occurrence]:
        """Returns the latest occurrences, oldest first."""
        query = select(occurrences).filter_by(**same).order_by(occurrences.c.due.desc(), occurrences.c.schedule.desc())
        query = query.where(occurrences.c.status.in_(statuses)) if statuses else query
        return list(map(_occurrence, self._rows(query.limit(most))))[::-1]
