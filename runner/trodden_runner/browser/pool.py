"""A pool of running browsers. Each is lent to one run at a time, since its traffic guard serves one window."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from typing import TYPE_CHECKING, Self

from trodden_runner.browser.chromium import Chromium
from trodden_taskgraph.errors import BrowserError

if TYPE_CHECKING:
    from trodden_runner.browser.reuse import KeptWindow

MOST_USES = 100  # then the browser is restarted, to free whatever it has accumulated


class Browsers:
    def __init__(self, most: int, make: Callable[[], Chromium] = Chromium) -> None:
        self._make = make
        self._places = asyncio.Semaphore(most)
        self._idle: list[tuple[Chromium, int]] = []
        self._windows: dict[Chromium, KeptWindow] = {}

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        while self._idle:
            await self._close(self._idle.pop()[0])

    async def start_one(self) -> None:
        """Has a browser start in the background, ahead of its first use."""
        self._idle.append((await self._make().__aenter__(), 0))

    def window_of(self, chromium: Chromium) -> "KeptWindow":
        """The window that a lent browser keeps between runs. Whoever uses it must open no other in that browser."""
        from trodden_runner.browser.reuse import KeptWindow  # the pool itself loads quickly, to start a browser early

        return self._windows.setdefault(chromium, KeptWindow(chromium))

    async def _close(self, chromium: Chromium) -> None:
        try:
            if window := self._windows.pop(chromium, None):
                await window.close()
        finally:
            await chromium.__aexit__()

    async def _take(self) -> tuple[Chromium, int]:
        while self._idle:
            chromium, uses = self._idle.pop()
            with suppress(BrowserError):  # it did not start, which the next one's run will report
                if await chromium.is_alive():
                    return chromium, uses
            await self._close(chromium)
        return await self._make().__aenter__(), 0

    @asynccontextmanager
    async def lend(self) -> AsyncIterator[Chromium]:
        async with self._places:
            chromium, uses = await self._take()
            try:
                yield chromium
            except BaseException:
                await self._close(chromium)
                raise
            if uses + 1 < MOST_USES:
                self._idle.append((chromium, uses + 1))
            else:
                await self._close(chromium)
