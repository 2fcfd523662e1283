"""The tasks of Celery's workers. A pool's process that is spawned, as on macOS, starts afresh by importing this."""

import time
from functools import cache
from typing import Any

from celery import Task, shared_task  # type: ignore[import-untyped]
from celery.signals import setup_logging  # type: ignore[import-untyped]

from trodden_platform.hub import broker, jobs
from trodden_platform.hub.db.store import open_database
from trodden_platform.hub.fleet import job_types, logs
from trodden_platform.hub.health import leases
from trodden_platform.hub.settings import Settings

WORK_SECONDS = 2  # then a worker returns to the queue, where a sweep or a shutdown may be waiting

# Each of the pool's processes has its own, from the environment that it inherits.
_database = cache(open_database)
_settings = cache(Settings.from_environment)


def _configure_logging(**_: Any) -> None:
    logs.configure()


def _work(task: Task, browsers: bool) -> None:
    end = time.monotonic() + WORK_SECONDS
    with logs.logging_store_errors():
        while job_types.run_due(_database(), _settings(), browsers):
            if time.monotonic() > end:
                broker.wake(task.app, browsers, workers=2)
                return


def _sweep(task: Task) -> None:
    with logs.logging_store_errors():
        job_types.add_recurring(_database())
        with _database().transaction() as connection:
            validations = jobs.any_due(connection, "validation")
        if validations:
            broker.wake(task.app, browsers=True)
        _work(task, browsers=False)


setup_logging.connect(_configure_logging)  # with a listener, Celery does not set up logging in its own way
work = shared_task(name=broker.WORK, bind=True, time_limit=leases.DURATION.total_seconds())(_work)
sweep = shared_task(name=broker.SWEEP, bind=True, time_limit=leases.DURATION.total_seconds())(_sweep)
