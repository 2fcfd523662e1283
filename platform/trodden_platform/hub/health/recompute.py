"""The jobs that recompute repairs' statuses and tasks' health after reports or votes have changed."""

from collections.abc import Iterable, Sequence

from sqlalchemy import Connection

from trodden_platform.hub.health import health
from trodden_platform.hub.job_queue import JobType, enqueue
from trodden_platform.hub.repairs import promotion
from trodden_platform.hub.settings import Settings
from trodden_taskgraph.store.database import Database


def queue(
    connection: Connection, settings: Settings, *, tasks: Iterable[int] = (), repairs: Iterable[str] = ()
) -> None:
    """Has these repairs' statuses and these tasks' health recomputed once the transaction commits."""
    enqueue(connection, settings, PROMOTION_JOB, set(repairs))
    enqueue(connection, settings, HEALTH_JOB, set(tasks))


def _promote(database: Database, settings: Settings, repair_ids: Sequence[str]) -> None:
    for repair_id in repair_ids:
        with database.transaction(write=True) as connection:
            queue(connection, settings, tasks=promotion.update_status(connection, settings, repair_id))


def _roll_up(database: Database, settings: Settings, task_ids: Sequence[str]) -> None:
    with database.transaction(write=True) as connection:
        health.roll_up(connection, settings, list(map(int, task_ids)))


PROMOTION_JOB = JobType("promotion", _promote, batch=50)
HEALTH_JOB = JobType("health", _roll_up, batch=500)
