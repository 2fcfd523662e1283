"""Which files a task has fetched or written."""

from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from sqlalchemy import insert, select

from trodden_taskgraph.store.database import Repository, now
from trodden_taskgraph.store.tables import downloads, tasks

LOOKED_AT = 50


@dataclass(frozen=True)
class Saved:
    asked: str
    content: str
    path: Path
    at: datetime


class Downloads(Repository):
    def find(self, task_id: int, **same: str) -> list[Saved]:
        """Finds downloads by `asked`, `content` or `path`, newest first."""
        query = select(downloads).filter_by(task_id=task_id, **same).order_by(downloads.c.id.desc()).limit(LOOKED_AT)
        rows = self._rows(query)
        return [Saved(row.asked, row.content, Path(row.path), row.at.replace(tzinfo=UTC)) for row in rows]

    def add(self, task_id: int, asked: str, content: str, path: Path) -> None:
        row = {"task_id": task_id, "asked": asked, "content": content, "path": str(path), "at": now()}
        with self._database.transaction(write=True) as connection:
            if connection.scalar(select(tasks.c.id).filter_by(id=task_id)):
                connection.execute(insert(downloads).values(row))
