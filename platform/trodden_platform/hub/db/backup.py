"""Backups that SQLite and PostgreSQL can both read: gzipped JSON lines of a header, batches of rows, and row counts."""

import base64
import gzip
import json
import os
import sqlite3
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from sqlalchemy import Connection, LargeBinary, Table, delete, func, insert, select
from sqlalchemy.exc import DataError, IntegrityError

from trodden_platform.hub.db import old_audiences
from trodden_platform.hub.db.statements import update_all
from trodden_platform.hub.db.store import SCHEMA
from trodden_platform.hub.db.tables import REVISION, UtcDateTime, jobs, metadata, tasks
from trodden_taskgraph.errors import BadInput
from trodden_taskgraph.store.database import Database

HEADER = {"backup": "trodden-hub", "format": 1, "revision": REVISION}
OLDER = ("0001", "0002", "0003", "0004")  # earlier schema revisions, whose rows lack only their audiences
BATCH = 500


@contextmanager
def _snapshot(database: Database, folder: Path) -> Iterator[Connection]:
    if not isinstance(database.place, Path):
        with database.transaction() as connection:
            yield connection
        return
    # On SQLite a reader blocks writers, so copy the database's pages quickly and read the rows from the copy.
    with database.transaction() as connection, closing(sqlite3.connect(folder / "copy.db")) as copy:
        connection.execute(select(jobs.c.id).limit(1)).all()
        connection.connection.backup(copy)
    with closing(Database(folder / "copy.db", SCHEMA)) as copied, copied.transaction() as connection:
        yield connection


def _records(connection: Connection) -> Iterator[dict[str, Any]]:
    yield HEADER
    counts = Counter[str]()
    for table in metadata.sorted_tables:
        for rows in connection.execute(select(table).execution_options(yield_per=BATCH)).partitions():
            counts[table.name] += len(rows)
            yield {"table": table.name, "columns": table.columns.keys(), "rows": list(map(tuple, rows))}
    yield {"counts": counts}


def _as_text(value: datetime | bytes) -> str:
    return value.isoformat() if isinstance(value, datetime) else base64.b64encode(value).decode()


def _header(file: gzip.GzipFile) -> dict[str, Any] | None:
    """Returns the first record, or None if the file is not a hub's backup."""
    try:
        header = json.loads(file.readline(1_000))
    except (gzip.BadGzipFile, ValueError):
        return None
    return header if isinstance(header, dict) and header.get("backup") == HEADER["backup"] else None


def _may_replace(path: Path) -> bool:
    """An earlier backup may be replaced, and so may an empty file, such as `mktemp` makes."""
    if not path.exists() or not path.stat().st_size:
        return True
    with suppress(EOFError, zlib.error), gzip.GzipFile(path) as file:
        return _header(file) is not None
    return False


def write(database: Database, path: Path) -> int:
    """Writes a backup atomically, and returns the number of rows in it."""
    if isinstance(database.place, Path) and path.exists() and path.samefile(database.place):
        raise BadInput(f"{path} is the hub's own database. Give the backup another name.")
    if not path.parent.is_dir() or (path.exists() and not path.is_file()):
        raise BadInput(f"A backup cannot be written to {path}. Name a plain file in a folder that exists.")
    if not _may_replace(path):
        raise BadInput(f"{path} is not a backup of a hub, so it was left as it is. Give the backup another name.")
    with TemporaryDirectory(prefix=".backup-", dir=path.parent) as folder, _snapshot(database, Path(folder)) as source:
        (partial := Path(folder, "partial")).touch(mode=0o600)
        with partial.open("wb") as file:
            with gzip.GzipFile("", "wb", compresslevel=3, fileobj=file) as packed:
                for record in _records(source):
                    packed.write(json.dumps(record, default=_as_text).encode() + b"\n")
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    return sum(record["counts"].values())


def _read_revision(path: Path, file: gzip.GzipFile) -> str:
    if (header := _header(file)) is None:
        raise BadInput(f"{path} is not a backup of a hub. Make one with `trodden hub backup`.")
    if header not in (HEADER | {"revision": one} for one in (*OLDER, REVISION)):
        raise BadInput(f"{path} was written by a newer Trodden. Upgrade Trodden, and restore it again.")
    return str(header["revision"])


def _check_empty(connection: Connection, database: Database) -> None:
    if connection.dialect.name == "postgresql":
        connection.exec_driver_sql(f"LOCK TABLE {', '.join(metadata.tables)} IN EXCLUSIVE MODE")
    # A hub that has only been started already has its recurring jobs, and still counts as empty.
    connection.execute(delete(jobs))
    if any(connection.execute(select(table).limit(1)).first() for table in metadata.sorted_tables):
        raise BadInput(f"The database at {database} is not empty, so nothing was restored. Restore into a new one.")


def _rows(table: Table, record: dict[str, Any]) -> list[dict[str, Any]]:
    rows = [dict(zip(record["columns"], row, strict=True)) for row in record["rows"]]
    for name in (column.name for column in table.columns if isinstance(column.type, UtcDateTime)):
        for row in rows:
            row[name] = row[name] and datetime.fromisoformat(row[name])
    for name in (column.name for column in table.columns if isinstance(column.type, LargeBinary)):
        for row in rows:
            row[name] = base64.b64decode(row[name], validate=True)
    return rows


def _load(connection: Connection, file: gzip.GzipFile) -> int:
    counts, forks, record = Counter[str](), list[dict[str, int]](), {}
    for record in map(json.loads, file):
        if "counts" not in record:
            rows = _rows(table := metadata.tables[record["table"]], record)
            # A fork's row can come before its upstream's, so that link is set at the end.
            for row in (row for row in rows if table is tasks and row["upstream_id"]):
                forks.append({"id": row["id"], "upstream_id": row["upstream_id"]})
                row["upstream_id"] = None
            connection.execute(insert(table), rows)
            counts[table.name] += len(rows)
    if record.get("counts") != counts:
        raise EOFError
    update_all(connection, tasks, forks)
    return counts.total()


def _reset_sequences(connection: Connection) -> None:
    """Moves PostgreSQL's sequences past the restored ids, and updates the query planner's statistics."""
    for table in metadata.sorted_tables:
        if (column := table.autoincrement_column) is not None:
            following = select(func.greatest(func.max(column), 0) + 1).scalar_subquery()
            connection.execute(select(func.setval(func.pg_get_serial_sequence(table.name, "id"), following, False)))
        connection.exec_driver_sql(f"ANALYZE {table.name}")


def restore(database: Database, path: Path) -> int:
    """Loads a backup into an empty database in one transaction, and returns the number of rows."""
    with gzip.GzipFile(path) as file, database.transaction(write=True) as connection:
        try:
            revision = _read_revision(path, file)
            _check_empty(connection, database)
            restored = _load(connection, file)
        except (EOFError, gzip.BadGzipFile, zlib.error, ValueError, LookupError, TypeError, DataError, IntegrityError):
            raise BadInput(f"{path} is cut short or damaged, so nothing was restored. Use another copy.") from None
        if revision in OLDER:
            old_audiences.fill(connection)
        if connection.dialect.name == "postgresql":
            _reset_sequences(connection)
    return restored
