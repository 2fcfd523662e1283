"""Judges a run by the application's database, and by nothing that the run says of itself but that it succeeded."""

import hashlib
import sqlite3
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import closing
from pathlib import Path
from typing import Literal

from bench.fleet.plan import App, Job, Values

Verdict = Literal["right", "stopped", "wrong"]
State = dict[str, Counter[tuple[object, ...]]]
SALT = "s" * 22


def verdict(succeeded: bool, before: State, wanted: State, after: State) -> Verdict:
    if after != wanted and (succeeded or after != before):
        return "wrong"
    return "right" if succeeded else "stopped"


def _django_hash(password: str) -> str:
    return f"md5${SALT}${hashlib.md5((SALT + password).encode()).hexdigest()}"


class Database:
    """Every run starts from the same data."""

    def __init__(self, app: App, file: Path, accounts: Iterable[Values]) -> None:
        self._app, self._file, self._fresh = app, file, sqlite3.connect(":memory:")
        with self._open() as database:
            database.create_function("django_hash", 1, _django_hash)
            if app.enrol:
                database.executemany(app.enrol, accounts)
            database.backup(self._fresh)

    def _open(self) -> closing[sqlite3.Connection]:
        return closing(sqlite3.connect(self._file, timeout=30, isolation_level=None))

    def _state(self, changes: Sequence[str] = (), values: Values | None = None) -> State:
        with self._open() as database:
            for table, query in self._app.state.items():
                database.execute(f"create temporary table {table} as {query}")
            for change in changes:
                database.execute(change, values or {})
            return {table: Counter(database.execute(f"select * from temp.{table}")) for table in self._app.state}

    def begin(self, job: Job, values: Values) -> None:
        with self._open() as database:
            self._fresh.backup(database)
        self._before, self._wanted = self._state(), self._state(job.does, values)
        assert self._before != self._wanted, f"{job.name} would change nothing with {values}"

    def judge(self, succeeded: bool) -> tuple[Verdict, str]:
        """With the rows that are missing or should not be there."""
        after = self._state()
        said = verdict(succeeded, self._before, self._wanted, after)
        rows = (f"{sign}{list(one[table] - other[table])}" for table in after if after[table] != self._wanted[table]
                for sign, one, other in (("lacks ", self._wanted, after), ("has ", after, self._wanted)))  # fmt: skip
        return said, "; ".join(rows) if said == "wrong" else ""

    def is_untouched(self) -> bool:
        return self._state() == self._before
