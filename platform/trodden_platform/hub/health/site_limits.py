"""Limits how often leases send browsers to one site. The state is in the database, so that all processes share it.

A library's limiter keeps its state apart, and so could not spend an allowance in the lease's own transaction.
"""

from collections.abc import Iterable
from datetime import datetime, timedelta

from sqlalchemy import Connection, update

from trodden_platform.hub.db.statements import inserting
from trodden_platform.hub.db.tables import sites
from trodden_platform.hub.settings import Settings

MINUTE = timedelta(minutes=1)

Site = tuple[str, bool]  # an origin, and whether the allowance is the trusted accounts' or everyone else's


class SiteLimits:
    """A token bucket for each site that holds a minute's checks. The rows stay locked until the transaction ends."""

    def __init__(self, connection: Connection, settings: Settings, wanted: Iterable[Site], moment: datetime) -> None:
        self._connection, self._each = connection, MINUTE / settings.site_checks_per_minute
        self._full_at: dict[Site, datetime] = {}
        if rows := [{"origin": origin, "trusted": trusted, "full_at": moment} for origin, trusted in sorted({*wanted})]:
            lock = inserting(connection, sites).values(rows)
            lock = lock.on_conflict_do_update(index_elements=["origin", "trusted"], set_={"full_at": sites.c.full_at})
            for row in connection.execute(lock.returning(sites)):
                self._full_at[row.origin, row.trusted] = max(row.full_at, moment)

    def next_at(self, site: Site) -> datetime:
        return self._full_at[site] + self._each - MINUTE

    def spend(self, site: Site) -> None:
        self._full_at[site] += self._each
        row = update(sites).filter_by(origin=site[0], trusted=site[1])
        self._connection.execute(row.values(full_at=self._full_at[site]))
