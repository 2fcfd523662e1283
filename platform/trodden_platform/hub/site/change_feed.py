"""Tells open pages that the hub has changed. A process polls its database once for all of them."""

import asyncio
import hashlib
import time
from collections.abc import AsyncIterator
from contextlib import suppress

from fastapi import Request
from sqlalchemy import func, select

from trodden_platform.hub.db.tables import events, jobs, reports
from trodden_platform.web import live
from trodden_taskgraph.errors import StoreError
from trodden_taskgraph.store.database import Database, now

POLL_SECONDS = 3
MOST_LISTENERS = 200


class ChangeFeed:
    def __init__(self, database: Database) -> None:
        self._database, self._read_at, self._listeners = database, -float(POLL_SECONDS), 0
        self.stamp = "unread"

    @property
    def is_full(self) -> bool:
        return self._listeners >= MOST_LISTENERS

    def _read(self) -> None:
        """Updates the stamp. A finished job changes it too, since a job updates health after the report is stored."""
        latest = (
            select(func.max(reports.c.kept_from)).where(reports.c.kept_from <= now()),
            select(func.max(events.c.id)),
            select(func.min(jobs.c.id)),
        )
        with suppress(StoreError), self._database.transaction() as connection:
            found = repr([connection.scalar(query) for query in latest])
            self.stamp = hashlib.sha256(found.encode()).hexdigest()[:12]

    async def _stamps(self) -> dict[str, str]:
        if time.monotonic() - self._read_at >= POLL_SECONDS:
            self._read_at = time.monotonic()
            await asyncio.to_thread(self._read)
        return {"changed": self.stamp}

    async def listen(self, request: Request) -> AsyncIterator[str]:
        self._listeners += 1
        try:
            async for line in live.events(request, self._stamps, 0.5):
                yield line
        finally:
            self._listeners -= 1
