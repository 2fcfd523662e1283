"""Deletes old rows. Health and repair statuses are computed from sightings and votes, which are kept."""

from datetime import datetime, timedelta

from sqlalchemy import Column, Connection, delete, select, tuple_

from trodden_platform.hub.db.tables import events, invitations, leases, reports, sessions, sites, tallies
from trodden_platform.hub.settings import OLDEST_REPORT, Settings
from trodden_taskgraph.store.database import now

BATCH = 5_000
CLOCKS_DIFFER = timedelta(days=1)
LAPSE_REMEMBERED = timedelta(days=7)


def _delete(connection: Connection, column: Column[datetime], before: datetime) -> int:
    key = list(column.table.primary_key)
    old = select(*key).where(column < before).order_by(column).limit(BATCH).with_for_update(skip_locked=True)
    return connection.execute(delete(column.table).where(tuple_(*key).in_(old.correlate(None)))).rowcount


def prune(connection: Connection, settings: Settings) -> bool:
    """Deletes one batch of old rows from each table, and returns whether there may be more."""
    # A report's row is what marks it a duplicate, so it stays until the report would be refused as too old.
    keep_reports = max(settings.keep_reports, OLDEST_REPORT + CLOCKS_DIFFER)
    removed = [
        _delete(connection, reports.c.kept_from, now() - keep_reports),
        _delete(connection, events.c.at, now() - settings.keep_events),
        _delete(connection, tallies.c.day, now() - keep_reports),
        _delete(connection, sessions.c.expires_at, now()),
        _delete(connection, invitations.c.expires_at, now()),
        _delete(connection, leases.c.expires_at, now() - LAPSE_REMEMBERED),
        _delete(connection, sites.c.full_at, now()),
    ]
    return BATCH in removed
