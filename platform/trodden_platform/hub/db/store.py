"""Opens a hub's database, and holds the helpers that its queries share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from sqlalchemy import (
    URL,
    Connection,
    Row,
    Select,
    Table,
    make_url,
)
from sqlalchemy.exc import ArgumentError

from trodden_platform.hub.db.statements import inserting
from trodden_platform.hub.db.tables import REVISION
from trodden_platform.hub.settings import text_of
from trodden_taskgraph import extras
from trodden_taskgraph.api.base import Paged
from trodden_taskgraph.errors import BadInput, StoreError
from trodden_taskgraph.settings import home_path
from trodden_taskgraph.store.database import Database, Schema

SCHEMA = Schema(Path(__file__).with_name("migrations"), REVISION)

T = TypeVar("T")


def open_postgresql(address: str) -> Database:
    url: URL | None
    try:
        url = make_url(address)
    except (ArgumentError, ValueError):
        url = None
    # After an unescaped @, the rest of a password would be taken for the host and be shown in messages.
    if not url or url.get_backend_name() not in ("postgresql", "postgres") or "@" in f"{url.host}{url.database}":
        raise BadInput(
            "TRODDEN_HUB_DATABASE is not a PostgreSQL address. Set it to postgresql://USER:PASSWORD@HOST:PORT/NAME, "
            "with the password percent-encoded, or unset it to use SQLite."
        )
    extras.require("TRODDEN_HUB_DATABASE", "server")
    return Database(url, SCHEMA)


def sqlite_file(folder: Path | None = None) -> Path:
    return (folder or home_path()).absolute() / "hub.db"


def open_database(folder: Path | None = None) -> Database:
    """Opens the SQLite database in `folder`, or without one the database that the environment names."""
    if folder is None and (address := text_of("DATABASE")):
        return open_postgresql(address)
    path = sqlite_file(folder)
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not path.exists():
            path.touch(mode=0o600)
    except OSError as error:
        raise StoreError(
            f"{path} cannot hold the hub: {error.strerror}. Set TRODDEN_HOME to a folder you can write."
        ) from None
    return Database(path, SCHEMA)


def insert_new(connection: Connection, table: Table, **row: Any) -> bool:
    """Inserts a row unless it exists, and returns whether it was inserted."""
    statement = inserting(connection, table).values(row).on_conflict_do_nothing()
    return connection.execute(statement.returning(*table.primary_key)).first() is not None


@dataclass(frozen=True)
class PageRange:
    """The offset and size of one page of a list."""

    start: int = 0
    limit: int = 50

    def of(self, items: Sequence[T]) -> Paged[T]:
        return self._page(items[self.start :])

    def read(self, connection: Connection, query: Select[Any], item: Callable[[Row[Any]], T]) -> Paged[T]:
        return self._page([item(row) for row in connection.execute(query.offset(self.start).limit(self.limit + 1))])

    def _page(self, items: Sequence[T]) -> Paged[T]:
        more = len(items) > self.limit
        return Paged(items=tuple(items[: self.limit]), next=self.start + self.limit if more else None)
