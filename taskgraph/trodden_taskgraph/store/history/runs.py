"""The record of runs and of each attempt at a step."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import takewhile
from typing import Any, Literal

from sqlalchemy import Row, exists, func, insert, select, update

from trodden_taskgraph.store import health, waiting
from trodden_taskgraph.store.database import Repository, now
from trodden_taskgraph.store.library.tasks import Task
from trodden_taskgraph.store.tables import attempts, runs, versions

RUNS_LOOKED_AT = 50
NOT_ACCEPTED = ("site-refused", "not-sent")
ROUND_DONE = "round-done"  # marks a finished loop iteration or call; recorded at step 0, which does not exist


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


def _run(row: Row[Any]) -> Run:
    times = {name: at and at.replace(tzinfo=UTC) for name, at in row._mapping.items() if name.endswith("_at")}
    return Run(**{name: item for name, item in row._mapping.items() if name not in ("job", "counted")} | times)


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


@dataclass(frozen=True)
class UnresolvedCommit:
    """A commit that an earlier run of the same job sent, without going on to finish the job."""

    step: int
    at: datetime


@dataclass(frozen=True)
class Rounds:
    """The loop iterations and calls of an unfinished job that have committed."""

    finished: dict[str, dict[str, Any]] = field(default_factory=dict)  # each with its outputs
    begun: frozenset[str] = frozenset()


def _sent(made: Sequence[Attempt]) -> list[Attempt]:
    """Returns the commits that the site may have accepted."""
    sent: list[Attempt] = []
    for one in made:
        if one.result == "sending":
            sent.append(one)
        elif sent and sent[-1].step == one.step and one.result in NOT_ACCEPTED and "unsent" not in one.evidence:
            sent.pop()
    return sent


class Runs(Repository):
    def start(self, run_id: str, task: Task, job: str, dry_run: bool, checking: bool = False) -> None:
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
            return {row.step: _attempt(row) for row in rows if row.step}

    def ids(self, task: Task) -> list[str]:
        return self._values(select(runs.c.id).filter_by(task_id=task.id))

    def fate(self, run_id: str | None) -> Literal["done", "unsent", "unknown"]:
        """Says whether an ended or killed run succeeded, sent nothing, or may have sent a commit."""
        run, made = (run_id and self.get(run_id)) or (None, [])
        if run and run.status == "done":
            return "done"
        return "unknown" if _sent(made) else "unsent"

    def rounds(self, task: Task, job: str) -> Rounds:
        query = select(runs.c.id, runs.c.status).filter_by(task_id=task.id, job=job, dry_run=False)
        with self._database.transaction() as connection:
            latest = connection.execute(query.order_by(runs.c.started_at.desc()))
            ids = [row.id for row in takewhile(lambda row: row.status != "done", latest)]
            latest.close()
            by_run = (select(attempts).filter_by(run_id=one).order_by(attempts.c.id) for one in ids)
            made = [list(map(_attempt, connection.execute(one))) for one in by_run]
        finished = {
            one.evidence["round"]: one.evidence["outputs"] for run in made for one in run if one.result == ROUND_DONE
        }
        begun = frozenset(key for run in made for one in _sent(run) if (key := one.evidence.get("round")))
        return Rounds(finished, begun)

    def doubt(self, task: Task, job: str, alive: Callable[[str], bool]) -> UnresolvedCommit | None:
        """Returns the job's last commit if the user may not know its result, so that a rerun could repeat it."""
        sent = exists().where(attempts.c.run_id == runs.c.id, attempts.c.result == "sending")
        query = select(runs).filter_by(task_id=task.id, job=job).where(sent).order_by(runs.c.started_at.desc())
        with self._database.transaction() as connection:
            run = connection.execute(query.limit(1)).first()
            if run is None or run.status == "done" or (run.status is None and alive(run.id)):
                return None
            made = connection.execute(select(attempts).filter_by(run_id=run.id).order_by(attempts.c.id)).all()
        last = [attempt for attempt in made if attempt.result == "sending"][-1]
        after = [attempt.result for attempt in made if attempt.id > last.id and attempt.step == last.step]
        # A run that ended has told its user about a commit that went through; one that was killed has not.
        # A loop iteration or call has a record of its own either way.
        told = run.status is not None or ("round" in last.evidence and not last.evidence.get("decisive"))
        settled = set(NOT_ACCEPTED) | ({"done"} if told else set())
        return None if settled.intersection(after) else UnresolvedCommit(last.step, last.at.replace(tzinfo=UTC))
