"""The locks that serialize writers on PostgreSQL. SQLite has one writer at a time, and needs none of them.

To avoid deadlocks, a transaction takes its locks in this order, and several of a kind in ascending order:
its account, `copies`, `owners`, rows of `tasks` and `checks`. Code that would break the order must skip locked rows.
"""

from collections.abc import Iterable

from sqlalchemy import Connection, func, select

from trodden_platform.hub.db.tables import accounts

_COPIES, _OWNERS = 7_470_001, 7_470_002
OWNER_LOCKS = 1024  # owners share these, since PostgreSQL has room for only a few thousand locks


def account(connection: Connection, account_id: int) -> None:
    """Locks an account, for code that counts or looks up the account's rows before it adds one."""
    connection.execute(select(accounts.c.id).filter_by(id=account_id).with_for_update(key_share=True))


def copies(connection: Connection, shared: bool = False) -> None:
    """Locks the copying of versions: shared to fork, exclusive to erase, so that no fork keeps an erased version."""
    if connection.dialect.name == "postgresql":
        lock = func.pg_advisory_xact_lock_shared if shared else func.pg_advisory_xact_lock
        connection.execute(select(lock(_COPIES, 0)))


def owners(connection: Connection, owner_ids: Iterable[int]) -> None:
    """Locks the versions, edges, repairs and votes of these accounts' tasks."""
    if connection.dialect.name == "postgresql":
        for key in sorted({owner_id % OWNER_LOCKS for owner_id in owner_ids}):
            connection.execute(select(func.pg_advisory_xact_lock(_OWNERS, key)))
