"""A pool of running browsers. Each is lent to one run at a time, since its traffic guard serves one window."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Self

from trodden_runner.browser.chromium import Chromium

MOST_USES = 100  # then the browser is restarted, to free whatever it has accumulated


class Browsers:
    def __init__(self, most: int, make: Callable[[], Chromium] = Chromium) -> None:
        self._make = make
        self._places = asyncio.Semaphore(most)
        self._idle: list[tuple[Chromium, int]] = []

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        while self._idle:
            await self._idle.pop()[0].__aexit__()

    async def _take(self) -> tuple[Chromium, int]:
        while self._idle:
            chromium, uses = self._idle.pop()
            if await chromium.is_alive():
                return chromium, uses
            await chromium.__aexit__()
        return await self._make().__aenter__(), 0

    @asynccontextmanager
    async def lend(self) -> AsyncIterator[Chromium]:
        async with self._places:
            chromium, uses = await self._take()
            try:
                yield chromium
            except BaseException:
                await chromium.__aexit__()
                raise
            if uses + 1 < MOST_USES:
                self._idle.append((chromium, uses + 1))
            else:
                await chromium.__aexit__()
