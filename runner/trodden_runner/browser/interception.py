"""Connects a window's `Traffic` to all its sources, and disconnects them when the window closes."""

import asyncio
from contextlib import suppress
from typing import Any

from playwright.async_api import BrowserContext, CDPSession, Error

from trodden_runner.browser.attached_tabs import AttachedTabs
from trodden_runner.browser.channels import Channels
from trodden_runner.browser.requests import Requests
from trodden_runner.browser.traffic import Traffic
from trodden_runner.browser.workers import Workers

UNLOAD_SECONDS = 0.3  # a tab's last beacons may come after the tab has gone
FINISH_SECONDS = 3
_detaching: set[asyncio.Future[None]] = set()


class Interception:
    def __init__(self, session: CDPSession, attached: AttachedTabs | None) -> None:
        self._session, self._attached = session, attached
        self.traffic = Traffic(session)
        self._channels = Channels(self.traffic, attached is not None)
        self._workers = Workers(session, self._channels, attached)
        self._requests = Requests(session, self.traffic, self._channels, self._workers, attached)

    async def start(self, context: BrowserContext, init_script: str) -> None:
        """Call it before the first tab opens. Each page also gets `init_script`."""
        await asyncio.gather(self._requests.start(), self._workers.start(), self._prepare_pages(context, init_script))

    async def watch(self, everything: bool) -> None:
        await self._requests.watch(everything)

    async def close(self) -> None:
        self.traffic.close()
        if self._attached:
            await asyncio.sleep(UNLOAD_SECONDS)
            await self._workers.release()
        await self._requests.finish(FINISH_SECONDS)
        # A browser that is clearing a window away is slow to answer. If it is ours, that need not be waited for.
        _detaching.add(detaching := asyncio.ensure_future(self._detach()))
        detaching.add_done_callback(_detaching.discard)
        await (detaching if self._attached else asyncio.sleep(0))

    async def _prepare_pages(self, context: BrowserContext, init_script: str) -> None:
        await context.expose_binding(self._channels.binding, self._hear)
        await context.add_init_script(f"{init_script}\n{self._channels.script('page')}")

    async def _hear(self, source: dict[str, Any], text: str) -> bool:
        if text:
            return await self._channels.hear(text)
        return self._attached is None or await self._attached.owns_page(source["page"])

    async def _detach(self) -> None:
        with suppress(Error):
            await self._session.detach()
