"""What follows from a change: standings are settled, and health is rolled up."""

from collections.abc import Iterable

from sqlalchemy import Connection

from trodden_platform.hub import health, standing
from trodden_platform.hub.settings import Settings


def follow_up(
    connection: Connection, settings: Settings, *, tasks: Iterable[int] = (), repairs: Iterable[str] = ()
) -> None:
    concerned = set(tasks)
    for repair_id in sorted(set(repairs)):
        concerned.update(standing.settle(connection, settings, repair_id))
    for task_id in sorted(concerned):
        health.roll_up(connection, settings, task_id)
