"""Celery over Redis. A message only wakes a worker: the jobs are in the table, so a lost one loses nothing."""

import logging
import threading
import time
from functools import cache
from typing import Any
from urllib.parse import parse_qsl, urlencode

from trodden_platform.hub.settings import REDIS_TLS
from trodden_taskgraph import extras

JOBS, BROWSERS = "trodden.jobs", "trodden.browsers"  # the queues
WORK, SWEEP = "trodden.work", "trodden.sweep"  # the tasks
MOST_QUEUED = 32  # more would wake nobody sooner, and would fill Redis while no worker runs
WAKE_INTERVAL_SECONDS = 0.25
RETRY_SECONDS = 5

log = logging.getLogger("trodden.hub.jobs")


def _verified(url: str) -> str:
    """Adds the checks of the certificate to a TLS address. Without them, Celery accepts any certificate."""
    address, _, query = url.partition("?")
    return f"{address}?{urlencode(dict(parse_qsl(query)) | REDIS_TLS)}" if url.startswith("rediss:") else url


def celery_app(url: str) -> Any:
    extras.require("TRODDEN_HUB_REDIS", "server")
    from celery import Celery  # type: ignore[import-untyped]

    app = Celery("trodden", broker=_verified(url))
    app.conf.update(
        task_default_queue=JOBS,
        task_ignore_result=True,
        task_publish_retry=False,
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        broker_transport_options={"socket_connect_timeout": 5, "socket_timeout": 30, "socket_keepalive": True},
        worker_prefetch_multiplier=1,
        worker_enable_remote_control=False,
    )
    return app


def wake(app: Any, browsers: bool = False, workers: int = 1) -> None:
    queue = BROWSERS if browsers else JOBS
    with app.producer_or_acquire() as producer:
        queued = producer.channel.queue_declare(queue=queue).message_count
        for _ in range(min(workers, MOST_QUEUED - queued)):
            app.send_task(WORK, args=[browsers], queue=queue, producer=producer)


class WorkerWaker:
    """Wakes workers from a thread of its own, so that no request waits for Redis."""

    def __init__(self, url: str) -> None:
        self._app, self._wanted = celery_app(url), threading.Event()
        threading.Thread(target=self._send, name="waker", daemon=True).start()

    def request_wake(self) -> None:
        self._wanted.set()

    def _send(self) -> None:
        while self._wanted.wait():
            self._wanted.clear()
            try:
                wake(self._app)
            except Exception as error:  # kombu and redis each have errors of their own
                log.warning("Redis cannot be reached (%s). Jobs wait in the database.", type(error).__name__)
                time.sleep(RETRY_SECONDS)
            time.sleep(WAKE_INTERVAL_SECONDS)


waker = cache(WorkerWaker)  # one for each process
