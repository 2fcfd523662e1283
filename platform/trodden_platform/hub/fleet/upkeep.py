"""The job functions, and how they are run: the same in the process that caused them as in a worker."""

import logging
import time
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import partial

from sqlalchemy import Connection

from trodden_platform.hub import broker, jobs, predictor
from trodden_platform.hub.fleet import retention, scheduling
from trodden_platform.hub.health import health
from trodden_platform.hub.jobs import Job, Kind
from trodden_platform.hub.repairs import standing
from trodden_platform.hub.settings import Settings
from trodden_platform.hub.tasks import meanings
from trodden_taskgraph.errors import StoreError
from trodden_taskgraph.store.database import Database, after_commit

SWEEP_SECONDS = 5

log = logging.getLogger("trodden.hub.jobs")


def follow_up(
    connection: Connection, settings: Settings, *, tasks: Iterable[int] = (), repairs: Iterable[str] = ()
) -> None:
    """Once the transaction commits, these repairs' standings are settled and these tasks' health is rolled up."""
    _ask(connection, settings, "promotion", set(repairs))
    _ask(connection, settings, "health", set(tasks))


def index(connection: Connection, settings: Settings, task_id: int) -> None:
    """Once the transaction commits, the task gets its vector."""
    _ask(connection, settings, "meaning", [task_id])


def _ask(connection: Connection, settings: Settings, kind: Kind, subjects: Collection[object]) -> None:
    if added := jobs.add(connection, kind, subjects):
        if settings.redis:
            after_commit(connection, lambda _: broker.nudger(settings.redis).nudge())
        else:
            after_commit(connection, partial(_run_all, settings=settings, kind=kind, added=added))


def _promote(database: Database, settings: Settings, repair_ids: Sequence[str]) -> None:
    for repair_id in repair_ids:
        with database.transaction(write=True) as connection:
            follow_up(connection, settings, tasks=standing.settle(connection, settings, repair_id))


def _roll_up(database: Database, settings: Settings, task_ids: Sequence[str]) -> None:
    with database.transaction(write=True) as connection:
        health.roll_up(connection, settings, list(map(int, task_ids)))


def _embed(database: Database, settings: Settings, task_ids: Sequence[str]) -> None:
    meanings.make(database, list(map(int, task_ids)))


def _catch_up(database: Database, settings: Settings, _: Sequence[str]) -> None:
    if meanings.catch_up(database):
        with database.transaction(write=True) as connection:
            jobs.add(connection, "catch-up", [""])


def _schedule(database: Database, settings: Settings, _: Sequence[str]) -> None:
    if settings.hosted:
        scheduling.schedule(database, settings)


def _retain(database: Database, settings: Settings, _: Sequence[str]) -> None:
    with database.transaction(write=True) as connection:
        if retention.prune(connection, settings):
            jobs.add(connection, "retention", [""])


def _train(database: Database, settings: Settings, _: Sequence[str]) -> None:
    if predictor.retrain(database):
        log.info("The predictor was replaced by a better one.")


def _validate(database: Database, settings: Settings, task_ids: Sequence[str]) -> None:
    for task_id in task_ids if settings.hosted else ():
        scheduling.check(database, settings, int(task_id))


@dataclass(frozen=True)
class Work:
    function: Callable[[Database, Settings, Sequence[str]], None]  # running it twice must do no harm
    batch: int = 1
    hold: timedelta = timedelta(seconds=15)  # after this, its worker is taken for dead
    every: timedelta | None = None


WORK: dict[Kind, Work] = {
    "promotion": Work(_promote, batch=50),
    "health": Work(_roll_up, batch=500),
    "meaning": Work(_embed, batch=50),
    "catch-up": Work(_catch_up, hold=timedelta(minutes=1), every=timedelta(minutes=1)),
    "scheduling": Work(_schedule, every=timedelta(seconds=10)),
    "retention": Work(_retain, hold=timedelta(minutes=1), every=timedelta(minutes=10)),
    "training": Work(_train, hold=timedelta(minutes=5), every=timedelta(hours=6)),
    "validation": Work(_validate, hold=timedelta(minutes=10)),
}


def _run(database: Database, settings: Settings, kind: Kind, batch: Sequence[Job]) -> None:
    """Never raises: what fails stays in the table, and the change that asked for it has been committed."""
    began = time.monotonic()
    try:
        WORK[kind].function(database, settings, [job.subject for job in batch])
        with database.transaction(write=True) as connection:
            jobs.finish(connection, batch)
    except Exception as error:
        if len(batch) > 1 and (not isinstance(error, StoreError) or database.answers()):
            for half in (batch[: len(batch) // 2], batch[len(batch) // 2 :]):
                _run(database, settings, kind, half)
        else:
            fields = {"kind": kind, "subject": batch[0].subject, "jobs": len(batch)}
            log.error("A %s job failed, and will be tried again.", kind, exc_info=True, extra={"fields": fields})
    else:
        if WORK[kind].every is None:
            spent = round((time.monotonic() - began) * 1000, 1)
            log.info("Jobs done.", extra={"fields": {"kind": kind, "jobs": len(batch), "ms": spent}})


def _run_all(database: Database, settings: Settings, kind: Kind, added: Sequence[Job]) -> None:
    for start in range(0, len(added), size := WORK[kind].batch):
        _run(database, settings, kind, added[start : start + size])


def work(database: Database, settings: Settings, browsers: bool = False) -> bool:
    """Runs one batch of each kind, so that no kind starves another. False if nothing was due."""
    worked = False
    for kind, how in WORK.items():
        if (kind == "validation") != browsers:
            continue
        with database.transaction() as connection:
            if not jobs.any_due(connection, kind):
                continue
        with database.transaction(write=True) as connection:
            batch = jobs.take(connection, kind, how.batch, how.hold)
        if batch:
            _run(database, settings, kind, batch)
            worked = True
    return worked


def plan(database: Database) -> None:
    """Recurring jobs wait in the table too, so that restarts neither skip nor repeat them."""
    with database.transaction(write=True) as connection:
        for kind, how in WORK.items():
            if how.every and not jobs.count(connection, kind):
                jobs.add(connection, kind, [""], wait=how.every)
