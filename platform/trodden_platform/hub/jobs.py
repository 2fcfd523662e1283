"""The jobs table. A job is written in the transaction that needs it, and is deleted only once it is done."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, Literal

from sqlalchemy import Connection, Row, Select, delete, func, select

from trodden_platform.hub.db.statements import among, insert_all
from trodden_platform.hub.db.tables import jobs
from trodden_taskgraph.store.database import now

Kind = Literal["promotion", "health", "meaning", "catch-up", "scheduling", "retention", "training", "validation"]

LONGEST_HOLD = timedelta(hours=1)
# A job that has been taken this often may be what kills its worker, so it no longer shares a batch.
SUSPECT_ATTEMPTS = 2


@dataclass(frozen=True)
class Job:
    id: int
    subject: str


def _insert(connection: Connection, rows: list[dict[str, Any]]) -> list[Job]:
    return [Job(row.id, row.subject) for row in insert_all(connection, jobs, rows, "id", "subject")]


def add(connection: Connection, kind: Kind, subjects: Collection[object], wait: timedelta = timedelta(0)) -> list[Job]:
    """Adds jobs even if equal ones exist: those may be running, and may have read too early to see this change."""
    row = {"kind": kind, "attempts": 0, "asked_at": now() + wait, "due_at": now() + wait}
    return _insert(connection, [row | {"subject": str(subject)} for subject in subjects])


def _unlocked(*columns: Any) -> Select[Any]:
    return select(*columns).with_for_update(skip_locked=True).correlate(None)


def take(connection: Connection, kind: Kind, most: int, hold: timedelta) -> list[Job]:
    """Claims due jobs, merging duplicates. One that is not finished within `hold` is due again, later each time."""
    due = _unlocked(jobs.c.subject, jobs.c.attempts).where(jobs.c.kind == kind, jobs.c.due_at <= now())
    first = connection.execute(due.order_by(jobs.c.due_at).limit(most)).all()
    if not first:
        return []
    alone = first[0].attempts >= SUSPECT_ATTEMPTS
    subjects = {first[0].subject} if alone else {row.subject for row in first if row.attempts < SUSPECT_ATTEMPTS}
    equal = _unlocked(jobs.c.id).where(jobs.c.kind == kind, among(connection, jobs.c.subject, subjects))
    merged: dict[str, tuple[int, datetime]] = {}
    for row in connection.execute(delete(jobs).where(jobs.c.id.in_(equal)).returning(jobs)):
        attempts, asked_at = merged.get(row.subject, (0, row.asked_at))
        merged[row.subject] = max(attempts, row.attempts), min(asked_at, row.asked_at)
    # The job gets a new id, so that a worker that claimed it earlier cannot finish what was merged into it.
    return _insert(
        connection,
        [
            {"kind": kind, "subject": subject, "attempts": attempts + 1, "asked_at": asked_at}
            | {"due_at": now() + min(hold * 2 ** min(attempts, 16), LONGEST_HOLD)}
            for subject, (attempts, asked_at) in merged.items()
        ],
    )


def finish(connection: Connection, done: Collection[Job]) -> None:
    # A locked job is being merged into another, which will then be run.
    own = _unlocked(jobs.c.id).where(among(connection, jobs.c.id, (job.id for job in done)))
    connection.execute(delete(jobs).where(jobs.c.id.in_(own)))


def count(connection: Connection, kind: Kind) -> int:
    return connection.scalar(select(func.count()).where(jobs.c.kind == kind)) or 0


def any_due(connection: Connection, kind: Kind) -> bool:
    due = select(jobs.c.id).where(jobs.c.kind == kind, jobs.c.due_at <= now())
    return connection.scalar(due.limit(1)) is not None


def backlog(connection: Connection) -> dict[str, Row[Any]]:
    """Returns, for each kind with unfinished jobs, how many are `waiting` and were `retried`, and the `oldest`."""
    retried = func.count().filter(jobs.c.attempts >= SUSPECT_ATTEMPTS).label("retried")
    query = select(jobs.c.kind, func.count().label("waiting"), retried, func.min(jobs.c.asked_at).label("oldest"))
    return {row.kind: row for row in connection.execute(query.where(jobs.c.asked_at <= now()).group_by(jobs.c.kind))}
