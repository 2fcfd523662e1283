"""Sees, and can hold back, every page load and scripted request of the browser.

It uses the DevTools Fetch domain at the browser's level, not Playwright's routing. That keeps the HTTP cache on,
leaves images and scripts alone, and shows redirects. The price is one window at a time in a browser.
"""

import asyncio
import base64
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any, Self

from playwright.async_api import Browser, CDPSession, Error

from trodden_runner.browser.exchange import Exchange

WATCHED = ("Document", "XHR", "Fetch", "Ping")
REDIRECT_SECONDS = 1.0  # how long a redirect counts as unfinished before its next hop is seen
_detaching: set[asyncio.Future[None]] = set()


# Why a request is held back, or None to let it leave. If the verdict takes time, the request waits.
Verdict = str | Awaitable[str | None] | None
Reply = tuple[str, dict[str, Any]]


def _body(request: dict[str, Any]) -> str:
    entries = request.get("postDataEntries") or ()
    raw = b"".join(base64.b64decode(entry.get("bytes", "")) for entry in entries)
    return raw.decode(errors="replace") or str(request.get("postData", ""))


class Traffic:
    def __init__(self, session: CDPSession) -> None:
        self.exchanges: list[Exchange] = []
        self.gate: Callable[[Exchange], Verdict] = lambda _: None
        self.owns: Callable[[str], Awaitable[bool]] | None = None  # in the user's own Chrome: whether a frame is ours
        self._session = session
        self._by_id: dict[str, Exchange] = {}
        self._activity = asyncio.Event()
        self._replies: set[asyncio.Future[None]] = set()

    @classmethod
    async def watch(cls, browser: Browser, owns: Callable[[str], Awaitable[bool]] | None = None) -> Self:
        traffic = cls(await browser.new_browser_cdp_session())
        traffic.owns = owns
        traffic._session.on("Fetch.requestPaused", traffic._paused)
        await traffic._session.send("Fetch.enable", {"patterns": [{"resourceType": kind} for kind in WATCHED]})
        return traffic

    async def _detach(self) -> None:
        with suppress(Error):
            await self._session.detach()

    async def close(self, at_once: bool = False) -> None:
        """A browser that is clearing a window away is slow to answer. If it is ours, that need not be waited for."""
        _detaching.add(detaching := asyncio.ensure_future(self._detach()))
        detaching.add_done_callback(_detaching.discard)
        await (asyncio.sleep(0) if at_once else detaching)
        for reply in self._replies:
            reply.cancel()  # it may be waiting for a person
        await asyncio.gather(*self._replies, return_exceptions=True)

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
        targets = (await self._session.send("Target.getTargets"))["targetInfos"]
        return any(one["targetId"] == exchange.frame and one["type"] == "page" for one in targets)

    def _paused(self, event: dict[str, Any]) -> None:
        answered = "responseStatusCode" in event or "responseErrorReason" in event
        judge = self._response if answered else self._if_ours if self.owns else self._request
        sending = self._reply(event["requestId"], judge(event))
        reply = asyncio.ensure_future(sending)
        self._replies.add(reply)
        reply.add_done_callback(self._replies.discard)
        self._activity.set()

    async def _reply(self, request: str, reply: Reply | Awaitable[Reply]) -> None:
        with suppress(Exception):  # the page gave the request up, or the browser has gone
            method, details = reply if isinstance(reply, tuple) else await reply
            await self._session.send(method, {"requestId": request, **details})

    async def _if_ours(self, event: dict[str, Any]) -> Reply:
        if self.owns and not await self.owns(event.get("frameId", "")):
            return "Fetch.continueRequest", {}
        reply = self._request(event)
        self._activity.set()
        return reply if isinstance(reply, tuple) else await reply

    def _request(self, event: dict[str, Any]) -> Reply | Awaitable[Reply]:
        request = event["request"]
        before = self._by_id.pop(event.get("redirectedRequestId", ""), None)
        exchange = Exchange(
            request["method"], request["url"], event["resourceType"], _body(request), request["headers"],
            event.get("frameId", ""), redirected=before,
        )  # fmt: skip
        # A redirect ends its first hop. A new page abandons what the old one was still fetching.
        for key, other in list(self._by_id.items()):
            if exchange.is_document and other.frame == exchange.frame and not other.is_write:
                self._by_id.pop(key).ends = exchange.started
        if before:
            before.ends = exchange.started
        self.exchanges.append(exchange)
        try:
            verdict = self.gate(exchange)
        except Exception as error:  # a guard that cannot decide must not let the request through
            verdict = f"the guard failed ({type(error).__name__})"
        if verdict is None or isinstance(verdict, str):
            return self._decided(event, exchange, verdict)
        exchange.waiting = True
        return self._awaited(event, exchange, verdict)

    async def _awaited(self, event: dict[str, Any], exchange: Exchange, verdict: Awaitable[str | None]) -> Reply:
        try:
            reason = await verdict
        except Exception as error:
            reason = f"the guard failed ({type(error).__name__})"
        exchange.waiting = False
        exchange.started = time.monotonic()  # or it would be taken for a long poll
        return self._decided(event, exchange, reason)

    def _decided(self, event: dict[str, Any], exchange: Exchange, reason: str | None) -> Reply:
        exchange.blocked = reason or ""
        if not exchange.blocked:
            self._by_id[event["requestId"]] = exchange
            return "Fetch.continueRequest", {"interceptResponse": True}
        exchange.ends = exchange.started
        if exchange.is_document:
            return "Fetch.fulfillRequest", {"responseCode": 204}  # no content: the page stays as it is
        return "Fetch.failRequest", {"errorReason": "BlockedByClient"}

    def _response(self, event: dict[str, Any]) -> Reply:
        if exchange := self._by_id.get(event["requestId"]):
            exchange.status, exchange.failure = event.get("responseStatusCode", 0), event.get("responseErrorReason", "")
            headers = event.get("responseHeaders", ()) if exchange.status in (429, 503) else ()
            exchange.retry_after = next((one["value"] for one in headers if one["name"].lower() == "retry-after"), "")
            redirects = exchange.status in (301, 302, 303, 307, 308)
            exchange.ends = time.monotonic() + REDIRECT_SECONDS * redirects
            if not redirects:
                del self._by_id[event["requestId"]]
        return "Fetch.continueRequest", {}
