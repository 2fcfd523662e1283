"""Opens a database, brings its schema up to date, and translates its errors."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from filelock import FileLock
from sqlalchemy import URL, Connection, create_engine, event, text
from sqlalchemy.exc import DBAPIError

from trodden_taskgraph.errors import StoreError
from trodden_taskgraph.store.tables import REVISION

BUSY_SECONDS = 30


@dataclass(frozen=True)
class Schema:
    migrations: Path
    revision: str


HOME_SCHEMA = Schema(Path(__file__).with_name("migrations"), REVISION)


def now() -> datetime:
    return datetime.now(UTC)


def _configure(connection: Any, _: object) -> None:
    # The driver's own transactions leave DDL and reads outside; `transaction` begins them instead.
    connection.isolation_level = None
    for pragma in ("foreign_keys = ON", "synchronous = FULL", "secure_delete = ON"):
        connection.execute(f"PRAGMA {pragma}")


class Database:
    def __init__(self, path: Path, schema: Schema = HOME_SCHEMA) -> None:
        self._path, self._schema = path, schema
        self._engine = create_engine(URL.create("sqlite", database=str(path)), connect_args={"timeout": BUSY_SECONDS})
        event.listen(self._engine, "connect", _configure)
        if self._revision() != schema.revision:
            with FileLock(path.with_suffix(".lock")):
                self._migrate()

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def transaction(self, write: bool = False) -> Iterator[Connection]:
        """A writer takes the lock at once: two that each began by reading would deadlock."""
        try:
            with self._engine.begin() as connection:
                connection.exec_driver_sql("BEGIN IMMEDIATE" if write else "BEGIN")
                yield connection
        except DBAPIError as error:
            raise StoreError(
                f"The store at {self._path} cannot be used: {error.orig}. Check the disk and the folder's "
                "permissions, restore the file from a copy, or set TRODDEN_HOME to another folder."
            ) from None

    def _revision(self) -> str | None:
        with self.transaction() as connection:
            if not connection.dialect.has_table(connection, "alembic_version"):
                return None
            return connection.scalar(text("SELECT version_num FROM alembic_version"))  # type: ignore[no-any-return]

    def _migrate(self) -> None:
        from alembic import command
        from alembic.config import Config

        if (self._revision() or "") > self._schema.revision:
            raise StoreError(f"The store at {self._path} was written by a newer Trodden. Upgrade Trodden.")
        config = Config()
        config.set_main_option("script_location", str(self._schema.migrations).replace("%", "%%"))
        with self.transaction(write=True) as connection:
            config.attributes["connection"] = connection
            command.upgrade(config, "head")
