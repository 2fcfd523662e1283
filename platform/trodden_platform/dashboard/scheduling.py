"""Runs the schedules inside the dashboard, for a user who keeps no scheduler going."""

import asyncio
import logging

from trodden_runner.schedule.scheduler import Scheduler
from trodden_taskgraph import settings
from trodden_taskgraph.errors import TroddenError
from trodden_taskgraph.store.home import Home

log = logging.getLogger("trodden.ui")


class OwnScheduler:
    def __init__(self) -> None:
        self._job: asyncio.Task[None] | None = None

    @property
    def is_running(self) -> bool:
        return self._job is not None and not self._job.done()

    def start(self, home: Home) -> None:
        async def serve() -> None:
            try:
                await Scheduler(home, settings.get("alerts").split()).forever(lambda _: None)
            except TroddenError as error:
                log.error("The schedules are no longer run: %s", error)

        if not self.is_running:
            self._job = asyncio.ensure_future(serve())

    async def stop(self) -> None:
        if self._job:
            self._job.cancel()
            await asyncio.wait([self._job])
