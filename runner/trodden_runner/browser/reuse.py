"""Keeps a browser's window from one run to the next, and wipes it in between.

A new window starts a process and fetches every script and style sheet again, which costs more than most tasks do.
A window is kept only if all that it can have stored is within reach: it has had one tab, on one origin.
"""

import asyncio
import json
from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

from playwright.async_api import CDPSession, Error

from trodden_runner.browser import scripts
from trodden_runner.browser.access import Access
from trodden_runner.browser.chromium import Chromium
from trodden_runner.browser.errors import Closed, translated
from trodden_runner.browser.window import Window
from trodden_taskgraph.format.site import origin_of
from trodden_taskgraph.store.profiles import State

READ_ITEMS = "() => { try { return [localStorage, sessionStorage].map(Object.entries) } catch { return [[], []] } }"
DATABASES = "indexeddb,cache_storage,service_workers,file_systems,websql,storage_buckets"


@dataclass(frozen=True)
class Storage:
    """All that a window has stored."""

    state: State = field(default_factory=lambda: {"cookies": [], "origins": []}, repr=False)
    session: Mapping[str, Mapping[str, str]] = field(default_factory=dict, repr=False)  # sessionStorage, by origin

    def beyond(self, origin: str) -> object:
        """The part that only a new window can be given."""
        return (
            [one for one in self.state["origins"] if one["origin"] != origin or one.get("indexedDB")],
            {key: items for key, items in self.session.items() if key != origin},
        )


async def storage_of(window: Window, whole: bool = True) -> Storage:
    """Without `whole`, it leaves out IndexedDB and other origins than the page's, which take time to read."""
    with translated():
        origin, rest = origin_of(window.page.url), window.state() if whole or window.is_disposable else None
        (local, session), state = await asyncio.gather(window.page.evaluate(READ_ITEMS), rest or _cookies(window))
    if rest is None:
        state["origins"] = [{"origin": origin, "localStorage": [{"name": k, "value": v} for k, v in local]}]
    return Storage(state, {origin: dict(session)} if session else {})


async def _cookies(window: Window) -> State:
    return {"cookies": [dict(one) for one in await window.context.cookies()]}


class KeptWindow:
    def __init__(self, chromium: Chromium) -> None:
        self._chromium = chromium
        self._window: Window | None = None
        self._closing = AsyncExitStack()
        self._devtools: CDPSession | None = None
        self._made_with: tuple[tuple[int, int] | None, Access, Storage] | None = None
        self._origin = ""  # that it was left on

    @asynccontextmanager
    async def open(self, viewport: tuple[int, int] | None, access: Access, storage: Storage) -> AsyncIterator[Window]:
        """A window that holds just this storage. It is closed afterwards, unless `keep` has been called."""
        try:
            if not (self._window and await self._wipe(self._window, viewport, access, storage)):
                await self.close()
                opening = Window.open(self._chromium, viewport, state=storage.state, access=access)
                self._window = await self._closing.enter_async_context(opening)
                self._made_with = viewport, access, storage
                for origin, items in storage.session.items():
                    await self._window.restore_session_storage(origin, json.dumps(items))
            self._origin = ""
            yield self._window
        finally:
            if not self._origin:
                await self.close()

    async def keep(self) -> None:
        """Ends the page while the run's guard still judges what it sends on the way out."""
        if (window := self._window) is None or window.is_disposable or len(window.opened) > 1:
            return
        with suppress(Error, Closed):
            page, exchanges = window.page, window.traffic.exchanges
            origins = {origin_of(one.url) for one in exchanges if one.is_document and not one.blocked}
            if origins != {origin := origin_of(page.url)} or any(one.may_be_cached for one in exchanges):
                return
            if await page.evaluate(scripts.source("storage"), {"origin": origin, "local": [], "session": []}) is True:
                self._origin = origin

    async def close(self) -> None:
        self._window = self._devtools = None
        await self._closing.aclose()

    async def _wipe(self, window: Window, viewport: tuple[int, int] | None, access: Access, storage: Storage) -> bool:
        """False if the window cannot be made like a new one with this storage."""
        assert self._made_with
        origin, (*options, first) = self._origin, self._made_with
        has_database = any(one["origin"] == origin and one.get("indexedDB") for one in storage.state["origins"])
        if has_database or options != [viewport, access] or first.beyond(origin) != storage.beyond(origin):
            return False
        if first.session and not storage.session:  # the window would put its first items back
            return False
        local = (item for one in storage.state["origins"] if one["origin"] == origin for item in one["localStorage"])
        items = {
            "origin": origin,
            "local": [(item["name"], item["value"]) for item in local],
            "session": list(storage.session.get(origin, {}).items()),
        }
        cookies: Any = storage.state["cookies"]
        with suppress(Error, Closed):
            context, page = window.context, window.page
            self._devtools = self._devtools or await context.new_cdp_session(page)
            is_wiped, *_ = await asyncio.gather(
                page.evaluate(scripts.source("storage"), items),
                self._devtools.send("Storage.clearDataForOrigin", {"origin": origin, "storageTypes": DATABASES}),
                context.clear_cookies(),
            )
            await context.add_cookies(cookies)
            window.forget_events()
            return is_wiped is True and len(window.opened) == 1
        return False
