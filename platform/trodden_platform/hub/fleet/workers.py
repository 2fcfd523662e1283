"""Runs the background jobs: with Celery's workers and beat or, without Redis, in threads of the hub itself."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from trodden_platform.hub import broker
from trodden_platform.hub.db.store import open_database
from trodden_platform.hub.fleet import job_types, logs
from trodden_platform.hub.settings import Settings
from trodden_taskgraph.errors import BadInput
from trodden_taskgraph.store.database import Database


def _worker_app(settings: Settings) -> Any:
    if not settings.redis:
        raise BadInput(
            "TRODDEN_HUB_REDIS is not set. Set it to an address such as redis://localhost:6379/0; "
            "without it, `trodden hub serve` runs the jobs itself."
        )
    app = broker.celery_app(settings.redis)
    app.conf.imports = [f"{__package__}.celery_tasks"]
    return app


def work(settings: Settings, browsers: bool, concurrency: int) -> int:
    """Runs a Celery worker until it is told to stop, and returns its exit status."""
    app = _worker_app(settings)
    if browsers and not settings.hosted:
        raise BadInput("Hosted validation is off, so this worker would check nothing. Set TRODDEN_HUB_HOSTED=1.")
    open_database().close()
    logs.announce(f"The worker takes {'only' if browsers else 'all jobs but'} hosted validations.")
    alone = {"without_gossip": True, "without_mingle": True, "without_heartbeat": True}
    queues = [broker.BROWSERS if browsers else broker.JOBS]
    worker = app.Worker(queues=queues, concurrency=concurrency, quiet=True, redirect_stdouts=False, **alone)
    worker.start()
    return worker.exitcode or 0


def beat(settings: Settings) -> None:
    app, every = _worker_app(settings), job_types.SWEEP_SECONDS
    app.conf.beat_schedule = {"sweep": {"task": broker.SWEEP, "schedule": every, "options": {"expires": 6 * every}}}
    logs.announce(f"Beat has the workers look for jobs every {every} s.")
    # The default scheduler keeps its state in a file, which is not needed here.
    app.Beat(scheduler="celery.beat:Scheduler", quiet=True, redirect_stdouts=False).run()


@contextmanager
def in_process(database: Database, settings: Settings) -> Iterator[None]:
    """Runs the recurring jobs, and those that a crash or a failure left behind, unless workers do."""
    stop = threading.Event()

    def sweep(browsers: bool) -> None:
        while not stop.is_set():
            with logs.logging_store_errors():
                if not browsers:
                    job_types.add_recurring(database)
                while not stop.is_set() and job_types.run_due(database, settings, browsers):
                    pass
            stop.wait(job_types.SWEEP_SECONDS)

    if settings.redis:
        broker.waker(settings.redis).request_wake()
    else:
        for browsers in {False, settings.hosted}:
            threading.Thread(target=sweep, args=[browsers], daemon=True).start()
    try:
        yield
    finally:
        stop.set()
