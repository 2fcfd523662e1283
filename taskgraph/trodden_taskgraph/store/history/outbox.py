"""Reports that have yet to reach their hub. A report is removed only when the hub has acknowledged it."""

from collections.abc import Collection
from typing import Any

from sqlalchemy import delete, func, insert, select

from trodden_taskgraph.store.database import Repository, now
from trodden_taskgraph.store.tables import outbox

MOST_WAITING = 10_000  # past this the oldest go: a hub has no use for them by then


class Outbox(Repository):
    def put(self, hub: str, task_id: int, report_id: str, document: dict[str, Any]) -> None:
        newest = select(outbox.c.id).order_by(outbox.c.created_at.desc()).offset(MOST_WAITING)
        with self._database.transaction(write=True) as connection:
            row = {"id": report_id, "hub": hub, "task_id": task_id, "document": document, "created_at": now()}
            connection.execute(insert(outbox).values(row))
            connection.execute(delete(outbox).where(outbox.c.id.in_(newest)))

    def waiting(self, hub: str, most: int) -> list[dict[str, Any]]:
        query = select(outbox.c.document).filter_by(hub=hub).order_by(outbox.c.created_at).limit(most)
        return self._values(query)

    def count(self) -> int:
        return self._value(select(func.count()).select_from(outbox)) or 0

    def remove(self, report_ids: Collection[str]) -> None:
        self._write(delete(outbox).where(outbox.c.id.in_(report_ids)))

    def discard(self, task_id: int) -> None:
        self._write(delete(outbox).filter_by(task_id=task_id))
