"""The record of a task's batches: which run each row was given to, and what each file held."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from datetime import UTC, date, datetime
from typing import Any

from sqlalchemy import bindparam, delete, insert, select, update

from trodden_taskgraph.store.database import Repository, now
from trodden_taskgraph.store.tables import batch_files, batch_rows, tasks


@dataclass(frozen=True)
class Entry:
    run_id: str
    marks: dict[str, str]
    at: datetime = field(default_factory=now)
    outputs: dict[str, Any] | None = None  # None until it is known to be done
    file: str = ""  # where the row was last seen
    scope: str = ""  # a hash of the options that it was sent with. Empty if they are not on record
    seen: int = 0  # the number of the last reading of that file in which the row was known to be this record
    former: Sequence[dict[str, str]] = ()  # the marks that the row had before it was edited
    skipped: bool = False  # the user chose not to send the row that it now stands for
    loose: dict[str, str] = field(default_factory=dict)  # a hash of each key value without what a spreadsheet rewrites

    @property
    def has_unsent_values(self) -> bool:
        """Whether its marks are those of an edit that was skipped."""
        return bool(self.former) and not self.former[0].items() <= self.marks.items()


@dataclass(frozen=True)
class BatchFile:
    """A file as it was when it was last run with one set of options."""

    file: str
    scope: str
    reading: int  # entries that were last seen before this one are no longer part of the file
    day: date
    at: datetime = field(default_factory=now)
    waiting: Sequence[str] = ()  # a hash of each row that was yet to be sent
    finished: bool = False


class Batches(Repository):
    def entries(self, task_id: int, batch: str) -> list[Entry]:
        """Returns the batch's recorded rows, oldest first."""
        query = select(batch_rows).filter_by(task_id=task_id, batch=batch).order_by(batch_rows.c.run_id)
        stored = (Entry(*(getattr(row, one.name) for one in fields(Entry))) for row in self._rows(query))
        return [replace(one, at=one.at.replace(tzinfo=UTC)) for one in stored]

    def files(self, task_id: int, batch: str) -> list[BatchFile]:
        return [
            BatchFile(row.file, row.scope, row.reading, row.day, row.at.replace(tzinfo=UTC), row.waiting, row.finished)
            for row in self._rows(select(batch_files).filter_by(task_id=task_id, batch=batch))
        ]

    def keep_file(self, task_id: int, batch: str, file: BatchFile, entries: Sequence[Entry] = ()) -> None:
        """Stores the file, and in the same transaction the new marks and places of these entries."""
        key = {"task_id": task_id, "batch": batch, "file": file.file, "scope": file.scope}
        changing = ("marks", "former", "file", "scope", "seen", "skipped", "loose")
        changes = [{"run": one.run_id, **{name: getattr(one, name) for name in changing}} for one in entries]
        with self._database.transaction(write=True) as connection:
            if not connection.scalar(select(tasks.c.id).filter_by(id=task_id)):
                return  # the task was deleted meanwhile
            connection.execute(delete(batch_files).filter_by(**key))
            connection.execute(insert(batch_files).values(vars(file) | key))
            if changes:
                connection.execute(update(batch_rows).where(batch_rows.c.run_id == bindparam("run")), changes)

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
                renamed = {
                    column: hashes | {new: hashes[old] for old, new in names.items() if old in hashes}
                    for column, hashes in (("marks", row.marks), ("loose", row.loose))
                }
                connection.execute(update(batch_rows).filter_by(run_id=row.run_id).values(renamed))

    def forget(self, run_ids: Collection[str]) -> None:
        if not run_ids:
            return
        with self._database.transaction(write=True) as connection:
            for run_id in run_ids:
                connection.execute(delete(batch_rows).filter_by(run_id=run_id))
