"""The record of a task's batches: which run each row was given to."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import delete, insert, select, update

from trodden_taskgraph.store.database import Repository, now
from trodden_taskgraph.store.tables import batch_rows


@dataclass(frozen=True)
class Entry:
    run_id: str
    marks: dict[str, str]
    at: datetime = field(default_factory=now)
    outputs: dict[str, Any] | None = None  # None until it is known to be done


class Batches(Repository):
    def entries(self, task_id: int, batch: str) -> list[Entry]:
        """Returns the batch's recorded rows, oldest first."""
        query = select(batch_rows).filter_by(task_id=task_id, batch=batch).order_by(batch_rows.c.run_id)
        rows = self._rows(query)
        return [Entry(row.run_id, row.marks, row.at.replace(tzinfo=UTC), row.outputs) for row in rows]

    def enter(self, task_id: int, batch: str, entry: Entry) -> None:
        """A run stands for one row at most, so this does nothing if the run has a row already."""
        with self._database.transaction(write=True) as connection:
            if not connection.scalar(select(batch_rows.c.run_id).filter_by(run_id=entry.run_id)):
                connection.execute(insert(batch_rows).values(task_id=task_id, batch=batch, **vars(entry)))

    def keep_outputs(self, run_id: str, outputs: dict[str, Any]) -> None:
        self._write(update(batch_rows).filter_by(run_id=run_id).values(outputs=outputs))

    def rename(self, task_id: int, names: Mapping[str, str]) -> None:
        """Records the parameters' new names. The old names stay too, for a rollback to find."""
        with self._database.transaction(write=True) as connection:
            for row in connection.execute(select(batch_rows).filter_by(task_id=task_id)).all():
                marks = row.marks | {new: row.marks[old] for old, new in names.items() if old in row.marks}
                connection.execute(update(batch_rows).filter_by(run_id=row.run_id).values(marks=marks))

    def forget(self, run_ids: Collection[str]) -> None:
        with self._database.transaction(write=True) as connection:
            for run_id in run_ids:
                connection.execute(delete(batch_rows).filter_by(run_id=run_id))
