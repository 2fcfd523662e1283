"""The record of runs and of each attempt at a step."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Row, func, insert, select, update

from trodden_taskgraph.store import health, waiting
from trodden_taskgraph.store.database import Repository, now
from trodden_taskgraph.store.history import journal
from trodden_taskgraph.store.library.tasks import Task
from trodden_taskgraph.store.tables import attempts, runs, versions

RUNS_LOOKED_AT = 50


@dataclass(frozen=True)
class Attempt:
    step: int
    result: str  # "done", "skipped", "by-person" and the like, or a stop's kind
    variant_id: str | None = None
    evidence: dict[str, Any] = field(default_factory=dict)
    at: datetime = field(default_factory=now)


@dataclass(frozen=True)
class Run:
    id: str
    task_id: int
    version: int
    started_at: datetime
    finished_at: datetime | None
    status: str | None  # None while it runs, or if it was killed
    error: dict[str, Any] | None
    dry_run: bool
    checking: bool
    repaired: int
    broke: bool
    counted: bool  # towards the success rate


def _run(row: Row[Any]) -> Run:
    times = {name: at and at.replace(tzinfo=UTC) for name, at in row._mapping.items() if name.endswith("_at")}
    return Run(**{name: item for name, item in row._mapping.items() if name not in ("job", "chain")} | times)


def _attempt(row: Row[Any]) -> Attempt:
    return Attempt(row.step, row.result, row.variant_id, row.evidence, row.at.replace(tzinfo=UTC))


@dataclass(frozen=True)
class Findings:
    """What a finished run shows about its task's health."""

    repaired: int = 0
    broke: bool = False
    condition: health.Told | None = None  # None if it says nothing, as when the site refused its values
    detail: str = ""
    counts: bool = True  # towards the success rate. A check that could not log in does not
    given: dict[str, Any] | None = None  # to start it again with, if it waits for a person


NOTHING = Findings()


class Runs(Repository):
    def start(self, run_id: str, task: Task, job: str, dry_run: bool, checking: bool = False) -> None:
        """For a run that sends no commit. Any other is started by `CommitJournal.claim`."""
        row = {"task_id": task.id, "version": task.number, "job": job, "dry_run": dry_run, "checking": checking}
        self._write(insert(runs).values(id=run_id, started_at=now(), **row))

    def record(
        self,
        run_id: str,
        made: Sequence[Attempt],
        status: str | None = None,
        error: Any = None,
        found: Findings = NOTHING,
    ) -> None:
        """Appends attempts; with a status, ends the run too."""
        ending = {"status": status, "error": error, "repaired": found.repaired, "broke": found.broke}
        ending["counted"] = bool(status) and found.counts
        change = update(runs).filter_by(id=run_id).values(**ending, finished_at=status and now())
        with self._database.transaction(write=True) as connection:
            if (run := connection.execute(change.returning(runs)).first()) is None:
                return  # the task was deleted meanwhile
            if made:
                connection.execute(insert(attempts), [{"run_id": run_id, **vars(attempt)} for attempt in made])
            if status == "done" and run.chain:
                journal.finish(connection, run.chain)
            if run.counted:
                health.count(connection, run.task_id, status == "done")
            if found.condition:
                health.tell(connection, run.task_id, found.condition, found.detail)
            if status and not run.dry_run:
                waiting.leave(connection, run.task_id, run.job, run_id, found.given)

    def latest(self, task: Task) -> Run | None:
        return next(iter(self.newest(task.id, 1)), None)

    def newest(self, task_id: int, most: int, start: int = 0) -> list[Run]:
        query = select(runs).filter_by(task_id=task_id).order_by(runs.c.started_at.desc())
        return list(map(_run, self._rows(query.offset(start).limit(most))))

    def get(self, run_id: str) -> tuple[Run, list[Attempt]] | None:
        with self._database.transaction() as connection:
            row = connection.execute(select(runs).filter_by(id=run_id)).first()
            made = connection.execute(select(attempts).filter_by(run_id=run_id).order_by(attempts.c.at, attempts.c.id))
            return (_run(row), list(map(_attempt, made))) if row else None

    def last_attempts(self, task: Task) -> dict[int, Attempt]:
        """Returns each step's last attempt in recent runs of the same steps. Dry runs stop at the first commit."""
        steps = [node.step.digest() for node in task.version.body]
        with self._database.transaction() as connection:
            documents = connection.execute(select(versions.c.number, versions.c.document).filter_by(task_id=task.id))
            alike = [number for number, document in documents if [one["step"] for one in document["body"]] == steps]
            theirs = select(runs.c.id).filter_by(task_id=task.id).where(runs.c.version.in_(alike))
            kinds = (theirs.filter_by(dry_run=dry).order_by(runs.c.started_at.desc()) for dry in (False, True))
            ids = [one for kind in kinds for one in connection.scalars(kind.limit(RUNS_LOOKED_AT))]
            last = select(func.max(attempts.c.id)).where(attempts.c.run_id.in_(ids)).group_by(attempts.c.step)
            rows = connection.execute(select(attempts).where(attempts.c.id.in_(last)))
            return {row.step: _attempt(row) for row in rows}

    def ids(self, task: Task) -> list[str]:
        return self._values(select(runs.c.id).filter_by(task_id=task.id))
