"""How writers take turns on PostgreSQL. SQLite has one writer at a time, and needs none of this.

So that none deadlocks, a transaction takes what it needs in this order, and several of a kind in ascending order:
its account, the copies, owners, rows of `tasks` and `checks`. Whoever would break the order skips what is locked.
"""

from collections.abc import Iterable

from sqlalchemy import Connection, func, select

from trodden_platform.hub.db.tables import accounts

_COPIES, _OWNERS = 7_470_001, 7_470_002
OWNER_LOCKS = 1024  # owners share them, as PostgreSQL has room for only some thousands


def account(connection: Connection, account_id: int) -> None:
    """For whatever counts, or looks for, the account's own rows before it adds one."""
    connection.execute(select(accounts.c.id).filter_by(id=account_id).with_for_update(key_share=True))


def copies(connection: Connection, shared: bool = False) -> None:
    """Forks share it and an erasure does not, or a fork made meanwhile would keep what was erased."""
    if connection.dialect.name == "postgresql":
        lock = func.pg_advisory_xact_lock_shared if shared else func.pg_advisory_xact_lock
        connection.execute(select(lock(_COPIES, 0)))


def owners(connection: Connection, owner_ids: Iterable[int]) -> None:
    """For changes to the versions, edges, repairs and votes of these accounts' tasks."""
    if connection.dialect.name == "postgresql":
        for key in sorted({owner_id % OWNER_LOCKS for owner_id in owner_ids}):
            connection.execute(select(func.pg_advisory_xact_lock(_OWNERS, key)))
