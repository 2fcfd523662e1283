"""What the watcher last found of each task, and the alerts that it has yet to deliver."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from typing import Literal

from sqlalchemy import Connection, delete, insert, select

from trodden_taskgraph.store import health
from trodden_taskgraph.store.database import Repository
from trodden_taskgraph.store.tables import alerts, checks, tasks

State = Literal["ok", "repaired", "broken", "down", "needs-person"]
MOST_ALERTS = 1_000  # bounds the queue when a channel is gone for good


@dataclass(frozen=True)
class Check:
    state: State
    detail: str
    at: datetime
    due: datetime
    failures: int = 0  # in a row


@dataclass(frozen=True)
class Alert:
    channel: str  # a hash of its address, which may hold a token
    kind: str
    title: str
    body: str


def condition_of(state: State) -> health.Told:
    return "healthy" if state == "ok" or state == "repaired" else state


def queue(connection: Connection, news: Sequence[Alert]) -> None:
    if news:
        connection.execute(insert(alerts), list(map(asdict, news)))
        old = select(alerts.c.id).order_by(alerts.c.id.desc()).offset(MOST_ALERTS)
        connection.execute(delete(alerts).where(alerts.c.id.in_(old)))


class Checks(Repository):
    def last(self, task_id: int) -> Check | None:
        row = self._row(select(checks).filter_by(task_id=task_id))
        if row is None:
            return None
        return Check(row.state, row.detail, row.at.replace(tzinfo=UTC), row.due.replace(tzinfo=UTC), row.failures)

    def record(self, task_id: int, check: Check, news: Sequence[Alert] = ()) -> None:
        """Stores a check and its alerts atomically, so that a change alerts once even if the watcher is stopped."""
        with self._database.transaction(write=True) as connection:
            if connection.execute(select(tasks).filter_by(id=task_id)).first():
                connection.execute(delete(checks).filter_by(task_id=task_id))
                connection.execute(insert(checks).values(task_id=task_id, **asdict(check)))
                health.tell(connection, task_id, condition_of(check.state), check.detail)
            queue(connection, news)

    def waiting(self, channel: str) -> list[tuple[int, Alert]]:
        rows = self._rows(select(alerts).filter_by(channel=channel).order_by(alerts.c.id))
        return [(row.id, Alert(row.channel, row.kind, row.title, row.body)) for row in rows]

    def delivered(self, alert_id: int) -> None:
        self._write(delete(alerts).filter_by(id=alert_id))
