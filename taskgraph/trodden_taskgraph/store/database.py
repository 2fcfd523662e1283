"""Opens a database, brings its schema up to date, and translates its errors."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from filelock import FileLock
from sqlalchemy import URL, Connection, Engine, Executable, Row, create_engine, event, func, select, text
from sqlalchemy.exc import DBAPIError
from sqlalchemy.exc import TimeoutError as PoolTimeout

from trodden_taskgraph.errors import StoreError
from trodden_taskgraph.store.tables import REVISION

BUSY_SECONDS = 30
CONNECTIONS = 10  # to PostgreSQL, for each process
MIGRATION_LOCK = int.from_bytes(b"trodden")
# Without these, a server that vanished would hold a request for a quarter of an hour. The URL can overrule them.
TIMEOUTS = {"connect_timeout": "5", "keepalives_idle": "30", "keepalives_interval": "10", "tcp_user_timeout": "60000"}


@dataclass(frozen=True)
class Schema:
    migrations: Path
    revision: str


HOME_SCHEMA = Schema(Path(__file__).with_name("migrations"), REVISION)


def now() -> datetime:
    return datetime.now(UTC)


def after_commit(connection: Connection, action: Callable[["Database"], None]) -> None:
    """Runs the action once the transaction has committed and given its connection back; after a rollback, never."""
    connection.get_execution_options()["after_commit"].append(action)


def _configure(connection: Any, _: object) -> None:
    # The driver's own transactions leave DDL and reads outside; `transaction` begins them instead.
    connection.isolation_level = None
    # The store uses SQLite's default rollback journal, where a transaction commits by deleting the journal file. Only
    # EXTRA syncs the folder after that; with FULL, a power cut could undo the entry of a commit that has been sent.
    # On macOS a sync reaches the disk itself only with fullfsync, which other systems ignore.
    for pragma in ("foreign_keys = ON", "synchronous = EXTRA", "fullfsync = ON", "secure_delete = ON"):
        connection.execute(f"PRAGMA {pragma}")


def _sqlite(path: Path) -> Engine:
    engine = create_engine(URL.create("sqlite", database=str(path)), connect_args={"timeout": BUSY_SECONDS})
    event.listen(engine, "connect", _configure)
    return engine


def _postgresql(url: URL) -> Engine:
    return create_engine(
        url.set(drivername="postgresql+psycopg", query={**TIMEOUTS, **url.query}),
        # A prepared statement would keep one plan for a rare word and a common one.
        connect_args={"prepare_threshold": None},
        isolation_level="READ COMMITTED",
        hide_parameters=True,
        pool_pre_ping=True,
        pool_size=CONNECTIONS,
        max_overflow=0,
        pool_timeout=BUSY_SECONDS,
    )


class Database:
    """A database in SQLite if given a path, and in PostgreSQL if given a URL."""

    def __init__(self, place: Path | URL, schema: Schema = HOME_SCHEMA) -> None:
        self.place, self._schema = place, schema
        self._grouped = threading.local()
        self._engine = _sqlite(place) if isinstance(place, Path) else _postgresql(place)
        try:
            if not self.is_current():
                self._migrate()
        except StoreError:
            self.close()
            raise

    def __str__(self) -> str:
        if isinstance(self.place, Path):
            return str(self.place)
        # Leave out the query too, since it can hold a password.
        return str(URL.create("postgresql", host=self.place.host, port=self.place.port, database=self.place.database))

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def transaction(self, write: bool = False) -> Iterator[Connection]:
        """Opens a transaction. A reader sees one snapshot; PostgreSQL's writers must lock the rows they depend on."""
        if shared := getattr(self._grouped, "connection", None):
            with shared.begin_nested() if write else nullcontext():
                yield shared
            return
        actions: list[Callable[[Database], None]] = []
        try:
            with self._engine.connect() as connection:
                connection.execution_options(after_commit=actions)
                if not write and isinstance(self.place, URL):
                    connection.execution_options(isolation_level="REPEATABLE READ")
                with connection.begin():
                    if isinstance(self.place, Path):
                        # A writer takes the lock at once: two that each began by reading would deadlock.
                        connection.exec_driver_sql("BEGIN IMMEDIATE" if write else "BEGIN")
                    yield connection
        except DBAPIError as error:
            # The lines after the first may quote a row.
            raise self._unusable(str(error.orig).partition("\n")[0]) from None
        except PoolTimeout:
            raise self._unusable(f"no connection came free in {BUSY_SECONDS} s") from None
        for action in actions:
            action(self)

    @contextmanager
    def together(self) -> Iterator[None]:
        """Makes this thread's transactions one, which waits for the disk only once. The block must not await."""
        with self.transaction(write=True) as connection:
            outer, self._grouped.connection = getattr(self._grouped, "connection", None), connection
            try:
                yield
            finally:
                self._grouped.connection = outer

    def _unusable(self, cause: str) -> StoreError:
        remedy = (
            "Check the disk and the folder's permissions, restore the file from a copy, or set TRODDEN_HOME to "
            "another folder."
            if isinstance(self.place, Path)
            else "Check that PostgreSQL is up, and that TRODDEN_HUB_DATABASE is right."
        )
        return StoreError(f"The store at {self} cannot be used: {cause}. {remedy}")

    def is_current(self) -> bool:
        with self.transaction() as connection:
            return _revision(connection) == self._schema.revision

    def answers(self) -> bool:
        try:
            self.is_current()
        except StoreError:
            return False
        return True

    def _migrate(self) -> None:
        from alembic import command
        from alembic.config import Config

        config = Config()
        config.set_main_option("script_location", str(self._schema.migrations).replace("%", "%%"))
        turn = FileLock(self.place.with_suffix(".lock")) if isinstance(self.place, Path) else nullcontext()
        with turn, self.transaction(write=True) as connection:
            if isinstance(self.place, URL):
                connection.execute(select(func.pg_advisory_xact_lock(MIGRATION_LOCK)))
            if (_revision(connection) or "") > self._schema.revision:
                raise StoreError(f"The store at {self} was written by a newer Trodden. Upgrade Trodden.")
            config.attributes["connection"] = connection
            command.upgrade(config, "head")


class Repository:
    """The base of the classes that own a group of tables. Each method here is a transaction of one statement."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def _rows(self, query: Executable) -> list[Row[*tuple[Any, ...]]]:
        with self._database.transaction() as connection:
            return list(connection.execute(query))

    def _row(self, query: Executable) -> Row[Any] | None:
        return next(iter(self._rows(query)), None)

    def _values(self, query: Executable) -> list[Any]:
        return [row[0] for row in self._rows(query)]

    def _value(self, query: Executable) -> Any | None:
        return next(iter(self._values(query)), None)

    def _write(self, statement: Executable) -> None:
        with self._database.transaction(write=True) as connection:
            connection.execute(statement)


def _revision(connection: Connection) -> str | None:
    if not connection.dialect.has_table(connection, "alembic_version"):
        return None
    return connection.scalar(text("SELECT version_num FROM alembic_version"))  # type: ignore[no-any-return]
