"""Sees, and can hold back, every page load and scripted request of the browser.

It uses the DevTools Fetch domain at the browser's level, not Playwright's routing. That keeps the HTTP cache on,
leaves images and scripts alone, and shows redirects. The price is one window at a time in a browser.
"""

import asyncio
import base64
import re
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Self
from urllib.parse import urlsplit

from playwright.async_api import Browser, CDPSession, Error

WATCHED = ("Document", "XHR", "Fetch", "Ping")
REDIRECT_SECONDS = 1.0  # how long a redirect counts as unfinished before its next hop is seen
_GRAPHQL_QUERY = re.compile(r'"query"\s*:\s*"(\s|\\n)*(query\b|\{)')


@dataclass
class Exchange:
    method: str
    url: str
    kind: str
    body: str = field(default="", repr=False)
    headers: dict[str, str] = field(default_factory=dict, repr=False)
    frame: str = ""
    redirected: "Exchange | None" = field(default=None, repr=False)  # the hop before this one
    started: float = field(default_factory=time.monotonic)
    ends: float | None = None
    status: int = 0
    failure: str = ""
    retry_after: str = ""
    blocked: str = ""  # why it was held back

    @property
    def path(self) -> str:
        return urlsplit(self.url).path

    @property
    def is_document(self) -> bool:
        return self.kind == "Document"

    @property
    def is_write(self) -> bool:
        reads = _GRAPHQL_QUERY.search(self.body) and "mutation" not in self.body
        return self.method not in ("GET", "HEAD", "OPTIONS") and not reads

    @property
    def pending(self) -> bool:
        return self.ends is None or self.ends > time.monotonic()


Gate = Callable[[Exchange], str | None]


def _body(request: dict[str, Any]) -> str:
    entries = request.get("postDataEntries") or ()
    raw = b"".join(base64.b64decode(entry.get("bytes", "")) for entry in entries)
    return raw.decode(errors="replace") or str(request.get("postData", ""))


class Traffic:
    def __init__(self, session: CDPSession) -> None:
        self.exchanges: list[Exchange] = []
        self.gate: Gate = lambda _: None
        self._session = session
        self._by_id: dict[str, Exchange] = {}
        self._news = asyncio.Event()
        self._replies: set[asyncio.Future[None]] = set()

    @classmethod
    async def watch(cls, browser: Browser) -> Self:
        traffic = cls(await browser.new_browser_cdp_session())
        traffic._session.on("Fetch.requestPaused", traffic._paused)
        await traffic._session.send("Fetch.enable", {"patterns": [{"resourceType": kind} for kind in WATCHED]})
        return traffic

    async def close(self) -> None:
        with suppress(Error):
            await self._session.detach()
        await asyncio.gather(*self._replies)

    async def until(self, condition: Callable[[], object], seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        while not condition():
            if (left := deadline - time.monotonic()) <= 0:
                return False
            self._news.clear()
            # Conditions also depend on the age of requests.
            with suppress(TimeoutError):
                await asyncio.wait_for(self._news.wait(), min(left, 0.1))
        return True

    def _paused(self, event: dict[str, Any]) -> None:
        answered = "responseStatusCode" in event or "responseErrorReason" in event
        method, details = self._response(event) if answered else self._request(event)
        reply = asyncio.ensure_future(self._reply(method, {"requestId": event["requestId"], **details}))
        self._replies.add(reply)
        reply.add_done_callback(self._replies.discard)
        self._news.set()

    async def _reply(self, method: str, details: dict[str, Any]) -> None:
        with suppress(Exception):  # the page gave the request up, or the browser has gone
            await self._session.send(method, details)

    def _request(self, event: dict[str, Any]) -> tuple[str, dict[str, Any]]:
        request = event["request"]
        before = self._by_id.pop(event.get("redirectedRequestId", ""), None)
        exchange = Exchange(
            request["method"], request["url"], event["resourceType"], _body(request), request["headers"],
            event.get("frameId", ""), before,
        )  # fmt: skip
        # A redirect ends its first hop. A new page abandons what the old one was still fetching.
        for key, other in list(self._by_id.items()):
            if exchange.is_document and other.frame == exchange.frame and not other.is_write:
                self._by_id.pop(key).ends = exchange.started
        if before:
            before.ends = exchange.started
        self.exchanges.append(exchange)
        try:
            exchange.blocked = self.gate(exchange) or ""
        except Exception as error:  # a guard that cannot decide must not let the request through
            exchange.blocked = f"the guard failed ({type(error).__name__})"
        if not exchange.blocked:
            self._by_id[event["requestId"]] = exchange
            return "Fetch.continueRequest", {"interceptResponse": True}
        exchange.ends = exchange.started
        if exchange.is_document:
            return "Fetch.fulfillRequest", {"responseCode": 204}  # no content: the page stays as it is
        return "Fetch.failRequest", {"errorReason": "BlockedByClient"}

    def _response(self, event: dict[str, Any]) -> tuple[str, dict[str, Any]]:
        if exchange := self._by_id.get(event["requestId"]):
            exchange.status, exchange.failure = event.get("responseStatusCode", 0), event.get("responseErrorReason", "")
            headers = event.get("responseHeaders", ()) if exchange.status in (429, 503) else ()
            exchange.retry_after = next((one["value"] for one in headers if one["name"].lower() == "retry-after"), "")
            redirects = exchange.status in (301, 302, 303, 307, 308)
            exchange.ends = time.monotonic() + REDIRECT_SECONDS * redirects
            if not redirects:
                del self._by_id[event["requestId"]]
        return "Fetch.continueRequest", {}
