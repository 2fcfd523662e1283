"""Prometheus metrics. Counters are kept by each process; the job backlog is read from the database."""

from collections.abc import Iterator
from typing import get_args

from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from trodden_platform.hub import jobs
from trodden_taskgraph.errors import StoreError
from trodden_taskgraph.store.database import Database, now


class _Backlog(Collector):
    def __init__(self, database: Database) -> None:
        self._database = database

    def collect(self) -> Iterator[GaugeMetricFamily]:
        try:
            with self._database.transaction() as connection:
                found = jobs.backlog(connection)
        except StoreError:
            found = None
        yield GaugeMetricFamily("trodden_database_up", "Whether the database answers.", int(found is not None))
        if found is None:
            return
        waiting = GaugeMetricFamily("trodden_jobs_waiting", "Jobs that are not finished.", labels=["kind"])
        retried = GaugeMetricFamily("trodden_jobs_retried", "Those that were taken more than once.", labels=["kind"])
        age = GaugeMetricFamily("trodden_jobs_oldest_seconds", "How long the oldest has waited.", labels=["kind"])
        for kind in get_args(jobs.Kind):
            row = found.get(kind)
            waiting.add_metric([kind], row.waiting if row else 0)
            retried.add_metric([kind], row.retried if row else 0)
            age.add_metric([kind], (now() - row.oldest).total_seconds() if row else 0)
        yield from (waiting, retried, age)


class Metrics:
    def __init__(self, database: Database) -> None:
        self.registry = registry = CollectorRegistry()
        self.requests = Counter("trodden_requests", "Requests.", ["method", "route", "status"], registry=registry)
        self.seconds = Histogram("trodden_request_seconds", "Time to answer.", ["method", "route"], registry=registry)
        self.reports = Counter("trodden_reports", "Run reports, by their receipts.", ["result"], registry=registry)
        self.leases = Counter("trodden_leases", "Leases handed to watchers.", registry=registry)
        registry.register(_Backlog(database))
        ProcessCollector(registry=registry)
