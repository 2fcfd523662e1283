"""The statements that SQLite and PostgreSQL spell differently."""

import json
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC
from typing import Any

from sqlalchemy import (
    ARRAY,
    ColumnElement,
    Connection,
    CursorResult,
    Row,
    Table,
    any_,
    bindparam,
    insert,
    literal,
    update,
)
from sqlalchemy.dialects import postgresql, sqlite

Rows = Sequence[Mapping[str, Any]]


def inserting(connection: Connection, table: Table) -> postgresql.Insert | sqlite.Insert:
    return postgresql.insert(table) if connection.dialect.name == "postgresql" else sqlite.insert(table)


def among(connection: Connection, column: ColumnElement[Any], values: Iterable[Any]) -> ColumnElement[bool]:
    """Returns an `IN` condition for hundreds of values, which PostgreSQL takes far more cheaply as one array."""
    if connection.dialect.name == "postgresql":
        return column == any_(literal(list(values), ARRAY(column.type)))
    return column.in_(list(values))


def _in_bulk(connection: Connection, table: Table, statement: str, rows: Rows) -> CursorResult[Any]:
    """Sends the rows to PostgreSQL as one JSON document, `given`: binding each value costs more than storing it."""
    given = f"json_populate_recordset(NULL::{table.name}, %s::json) AS given"
    document = json.dumps(rows, default=lambda moment: moment.astimezone(UTC).isoformat())
    return connection.exec_driver_sql(statement.format(table=table.name, given=given), (document,))


def _insertion(rows: Rows) -> str:
    names = ", ".join(rows[0])
    return f"INSERT INTO {{table}} ({names}) SELECT {names} FROM {{given}}"


def insert_all(connection: Connection, table: Table, rows: Rows, *returning: str) -> Sequence[Row[Any]]:
    if not rows:
        return ()
    if connection.dialect.name == "postgresql":
        tail = f" RETURNING {', '.join(returning)}" if returning else ""
        result = _in_bulk(connection, table, _insertion(rows) + tail, rows)
    else:
        result = connection.execute(insert(table).returning(*table.c[returning]) if returning else insert(table), rows)
    return result.all() if returning else ()


def upsert(connection: Connection, table: Table, rows: Rows) -> None:
    if not rows:
        return
    keys = [column.name for column in table.primary_key]
    rest = [name for name in rows[0] if name not in keys]
    if connection.dialect.name == "postgresql":
        changes = ", ".join(f"{name} = excluded.{name}" for name in rest)
        _in_bulk(connection, table, f"{_insertion(rows)} ON CONFLICT ({', '.join(keys)}) DO UPDATE SET {changes}", rows)
    else:
        new = sqlite.insert(table)
        connection.execute(new.on_conflict_do_update(keys, set_={name: new.excluded[name] for name in rest}), rows)


def update_all(connection: Connection, table: Table, rows: Rows) -> None:
    """Updates many rows, each found by its `id`."""
    if not rows:
        return
    if connection.dialect.name == "postgresql":
        changes = ", ".join(f"{name} = given.{name}" for name in rows[0] if name != "id")
        _in_bulk(
            connection, table, f"UPDATE {{table}} SET {changes} FROM {{given}} WHERE {{table}}.id = given.id", rows
        )
    else:
        keyed = [{"key" if name == "id" else name: value for name, value in row.items()} for row in rows]
        connection.execute(update(table).where(table.c.id == bindparam("key")), keyed)
