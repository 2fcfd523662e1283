"""Everything that a window sends, and the gate that it passes first.

requests.py feeds it with page loads and scripted requests, and channels.py with socket messages.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress

from playwright.async_api import CDPSession

from trodden_runner.browser.exchange import Exchange

# Why a request is held back, or None to let it leave. If the verdict takes time, the request waits.
Verdict = str | Awaitable[str | None] | None
CLOSED = "the window was closed"


class Traffic:
    def __init__(self, session: CDPSession) -> None:
        self.exchanges: list[Exchange] = []
        self.gate: Callable[[Exchange], Verdict] = lambda _: None
        self._session = session
        self._activity = asyncio.Event()
        self._verdicts: set[asyncio.Future[str | None]] = set()
        self._closed = False

    def wake(self) -> None:
        self._activity.set()

    async def until(self, condition: Callable[[], object], seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        while not condition():
            if (left := deadline - time.monotonic()) <= 0:
                return False
            self._activity.clear()
            # Conditions also depend on the age of requests.
            with suppress(TimeoutError):
                await asyncio.wait_for(self._activity.wait(), min(left, 0.1))
        return True

    async def loads_tab(self, exchange: Exchange) -> bool:
        """Whether a page load is for a tab, be it a new one, rather than for a frame."""
        tabs = (await self._session.send("Target.getTargets", {"filter": [{"type": "page"}]}))["targetInfos"]
        return any(one["targetId"] == exchange.frame for one in tabs)

    def admit(self, exchange: Exchange) -> bool | Awaitable[bool]:
        """Records an exchange and puts it to the gate. The result says whether it may leave."""
        self.exchanges.append(exchange)
        try:
            verdict = self.gate(exchange)
        except Exception as error:  # a guard that cannot decide must not let the request through
            verdict = f"the guard failed ({type(error).__name__})"
        if verdict is None or isinstance(verdict, str):
            return self._decided(exchange, verdict)
        exchange.waiting = True
        self._verdicts.add(deciding := asyncio.ensure_future(verdict))
        deciding.add_done_callback(self._verdicts.discard)
        if self._closed:
            deciding.cancel()
        self.wake()
        return self._awaited(exchange, deciding)

    def close(self) -> None:
        """Refuses whatever still waits for its verdict, which may be a person's."""
        self._closed = True
        for deciding in self._verdicts:
            deciding.cancel()

    async def _awaited(self, exchange: Exchange, deciding: asyncio.Future[str | None]) -> bool:
        await asyncio.wait([deciding])
        if deciding.cancelled():
            reason: str | None = CLOSED
        elif error := deciding.exception():
            reason = f"the guard failed ({type(error).__name__})"
        else:
            reason = deciding.result()
        exchange.waiting = False
        exchange.started = time.monotonic()  # or nothing would wait for its reply
        return self._decided(exchange, reason)

    def _decided(self, exchange: Exchange, reason: str | None) -> bool:
        exchange.blocked = reason or ""
        if exchange.blocked:
            exchange.ends = exchange.started
        self.wake()
        return not exchange.blocked
