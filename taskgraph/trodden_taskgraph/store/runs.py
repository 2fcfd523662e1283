"""The record of runs and of each attempt at a step."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import exists, insert, select, update

from trodden_taskgraph.store.database import Database, now
from trodden_taskgraph.store.tables import attempts, runs
from trodden_taskgraph.store.tasks import Task


@dataclass(frozen=True)
class Attempt:
    step: int
    result: str  # "sending" before a commit; then "done", "skipped", "by-person", "not-sent" or a stop's kind
    variant_id: str | None = None
    evidence: dict[str, Any] = field(default_factory=dict)
    at: datetime = field(default_factory=now)


@dataclass(frozen=True)
class Run:
    id: str
    started_at: datetime
    status: str | None  # None while it runs, or if it was killed
    dry_run: bool


@dataclass(frozen=True)
class Doubt:
    """An earlier run of the same job sent a commit and did not see the job through."""

    step: int
    at: datetime


class Runs:
    def __init__(self, database: Database) -> None:
        self._database = database

    def start(self, run_id: str, task: Task, job: str, dry_run: bool) -> None:
        row = {
            "task_id": task.id,
            "version": task.number,
            "job": job,
            "dry_run": dry_run,
            "started_at": now(),
        }
        with self._database.transaction(write=True) as connection:
            connection.execute(insert(runs).values(id=run_id, **row))

    def record(self, run_id: str, made: Sequence[Attempt], status: str | None = None, error: Any = None) -> None:
        """Appends attempts; with a status, ends the run too."""
        with self._database.transaction(write=True) as connection:
            run = update(runs).filter_by(id=run_id).values(status=status, error=error, finished_at=status and now())
            # No row means that the task was deleted meanwhile.
            if connection.execute(run).rowcount and made:
                connection.execute(insert(attempts), [{"run_id": run_id, **asdict(attempt)} for attempt in made])

    def latest(self, task: Task) -> Run | None:
        with self._database.transaction() as connection:
            query = select(runs).filter_by(task_id=task.id).order_by(runs.c.started_at.desc()).limit(1)
            row = connection.execute(query).first()
        return Run(row.id, row.started_at.replace(tzinfo=UTC), row.status, row.dry_run) if row else None

    def ids(self, task: Task) -> list[str]:
        with self._database.transaction() as connection:
            return list(connection.scalars(select(runs.c.id).filter_by(task_id=task.id)))

    def doubt(self, task: Task, job: str, alive: Callable[[str], bool]) -> Doubt | None:
        sent = exists().where(attempts.c.run_id == runs.c.id, attempts.c.result == "sending")
        query = select(runs).filter_by(task_id=task.id, job=job).where(sent).order_by(runs.c.started_at.desc())
        with self._database.transaction() as connection:
            run = connection.execute(query.limit(1)).first()
            if run is None or run.status == "done" or (run.status is None and alive(run.id)):
                return None
            made = connection.execute(select(attempts).filter_by(run_id=run.id).order_by(attempts.c.id)).all()
        last = [attempt for attempt in made if attempt.result == "sending"][-1]
        after = [attempt.result for attempt in made if attempt.id > last.id and attempt.step == last.step]
        # A run that ended has told its user of a commit that went through; one that was killed has not.
        told = run.status is not None or not last.evidence.get("decisive")
        settled = {"site-refused", "not-sent"} | ({"done"} if told else set())
        return None if settled.intersection(after) else Doubt(last.step, last.at.replace(tzinfo=UTC))
