"""Queues and runs background jobs of any type. Each feature defines its own `JobType` and passes it in."""

import logging
import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import Connection

from trodden_platform.hub import broker, jobs
from trodden_platform.hub.settings import Settings
from trodden_taskgraph.errors import StoreError
from trodden_taskgraph.store.database import Database, after_commit

log = logging.getLogger("trodden.hub.jobs")


@dataclass(frozen=True)
class JobType:
    kind: jobs.Kind
    function: Callable[[Database, Settings, Sequence[str]], None]  # takes the jobs' subjects, and must be idempotent
    batch: int = 1
    hold: timedelta = timedelta(seconds=15)  # after this, the worker is presumed dead and the job is due again
    every: timedelta | None = None  # for a recurring job


def enqueue(connection: Connection, settings: Settings, job_type: JobType, subjects: Collection[object]) -> None:
    """Adds a job for each subject. After the commit, a worker runs them or, without Redis, this process does."""

    def start(database: Database) -> None:
        if settings.redis:
            broker.waker(settings.redis).request_wake()
        else:
            for first in range(0, len(added), job_type.batch):
                run(database, settings, job_type, added[first : first + job_type.batch])

    if added := jobs.add(connection, job_type.kind, subjects):
        after_commit(connection, start)


def run(database: Database, settings: Settings, job_type: JobType, batch: Sequence[jobs.Job]) -> None:
    """Runs a batch of jobs. It never raises, since their cause is committed: a failed job stays queued for a retry."""
    began, kind = time.monotonic(), job_type.kind
    try:
        job_type.function(database, settings, [job.subject for job in batch])
        with database.transaction(write=True) as connection:
            jobs.finish(connection, batch)
    except Exception as error:
        if len(batch) > 1 and (not isinstance(error, StoreError) or database.answers()):
            for half in (batch[: len(batch) // 2], batch[len(batch) // 2 :]):
                run(database, settings, job_type, half)
        else:
            fields = {"kind": kind, "subject": batch[0].subject, "jobs": len(batch)}
            log.error("A %s job failed, and will be tried again.", kind, exc_info=True, extra={"fields": fields})
    else:
        if job_type.every is None:
            spent = round((time.monotonic() - began) * 1000, 1)
            log.info("Jobs done.", extra={"fields": {"kind": kind, "jobs": len(batch), "ms": spent}})
