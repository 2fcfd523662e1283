"""The table of all job types, the recurring jobs, and the loop that runs whichever jobs are due."""

import logging
from collections.abc import Sequence
from datetime import timedelta

from trodden_platform.hub import job_queue, jobs, predictor
from trodden_platform.hub.fleet import retention, scheduling
from trodden_platform.hub.health import recompute
from trodden_platform.hub.job_queue import JobType
from trodden_platform.hub.settings import Settings
from trodden_platform.hub.tasks import embeddings
from trodden_taskgraph.store.database import Database

SWEEP_SECONDS = 5

log = logging.getLogger("trodden.hub.jobs")


def _catch_up(database: Database, settings: Settings, _: Sequence[str]) -> None:
    if embeddings.embed_missing(database):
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


JOB_TYPES = (
    recompute.PROMOTION_JOB,
    recompute.HEALTH_JOB,
    embeddings.JOB,
    JobType("catch-up", _catch_up, hold=timedelta(minutes=1), every=timedelta(minutes=1)),
    JobType("scheduling", _schedule, every=timedelta(seconds=10)),
    JobType("retention", _retain, hold=timedelta(minutes=1), every=timedelta(minutes=10)),
    JobType("training", _train, hold=timedelta(minutes=5), every=timedelta(hours=6)),
    JobType("validation", _validate, hold=timedelta(minutes=10)),
)


def run_due(database: Database, settings: Settings, browsers: bool = False) -> bool:
    """Runs one batch of each type, so that no type starves another. Returns whether any job was due."""
    worked = False
    for job_type in JOB_TYPES:
        if (job_type.kind == "validation") != browsers:
            continue
        with database.transaction() as connection:
            if not jobs.any_due(connection, job_type.kind):
                continue
        with database.transaction(write=True) as connection:
            batch = jobs.take(connection, job_type.kind, job_type.batch, job_type.hold)
        if batch:
            job_queue.run(database, settings, job_type, batch)
            worked = True
    return worked


def add_recurring(database: Database) -> None:
    """Queues the next run of each recurring job. It waits in the table, so a restart neither skips nor repeats it."""
    with database.transaction(write=True) as connection:
        for job_type in JOB_TYPES:
            if job_type.every and not jobs.count(connection, job_type.kind):
                jobs.add(connection, job_type.kind, [""], wait=job_type.every)
