"""Sees, and can hold back, every page load and scripted request of the browser.

It uses the DevTools Fetch domain at the browser's level, not Playwright's routing. That keeps the HTTP cache on,
leaves images and scripts alone, and shows redirects. The price is one window at a time in a browser.
"""

import asyncio
import re
import time
from collections.abc import Awaitable
from contextlib import suppress
from typing import Any

from playwright.async_api import CDPSession, Error

from trodden_runner.browser import bodies
from trodden_runner.browser.attached_tabs import AttachedTabs
from trodden_runner.browser.channels import REPLY_HEADER, Channels
from trodden_runner.browser.exchange import Exchange
from trodden_runner.browser.resends import EXPECTATION_FAILED, Resends
from trodden_runner.browser.traffic import Traffic
from trodden_runner.browser.workers import Workers

WATCHED = ("Document", "XHR", "Fetch", "Ping")
WORKER_SCRIPT = "Other"  # the resource type that DevTools gives it
REDIRECT_SECONDS = 1.0  # how long a redirect counts as unfinished before its next hop is seen

Event = dict[str, Any]
Command = tuple[str, dict[str, Any]]
CONTINUE: Command = ("Fetch.continueRequest", {})


class Requests:
    def __init__(
        self, session: CDPSession, traffic: Traffic, channels: Channels, workers: Workers, attached: AttachedTabs | None
    ) -> None:
        self._session, self._traffic, self._attached = session, traffic, attached
        self._channels, self._workers = channels, workers
        self._by_id: dict[str, Exchange] = {}
        self._resends = Resends()
        self._expecting: set[str] = set()  # requests that asked for an interim reply
        self._repeating: dict[str, Exchange] = {}  # those that were refused for asking
        self._answering: set[asyncio.Future[None]] = set()
        self._everything = False

    async def start(self) -> None:
        self._session.on("Fetch.requestPaused", self._paused)
        await self.watch(everything=False)

    async def watch(self, everything: bool) -> None:
        """With `everything`, images, scripts and event streams are put to the gate too."""
        self._everything = everything
        patterns = [{"urlPattern": "*"}] if everything else [{"resourceType": one} for one in (*WATCHED, WORKER_SCRIPT)]
        await self._session.send("Fetch.enable", {"patterns": patterns})

    async def finish(self, seconds: float) -> None:
        """Answers the requests that are paused. The browser sends any that is still paused when DevTools leaves."""
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while self._answering:
                    await asyncio.wait(self._answering)
        for answering in self._answering:
            answering.cancel()

    def _paused(self, event: Event) -> None:
        command: Command | Awaitable[Command]
        if "responseStatusCode" in event or "responseErrorReason" in event:
            command = self._response(event)
        elif event["resourceType"] == WORKER_SCRIPT and event["request"]["method"] == "GET":
            command = self._worker_script(self._request(event) if self._everything else CONTINUE)
        else:
            command = self._if_ours(event, self._attached) if self._attached else self._request(event)
        self._answering.add(answering := asyncio.ensure_future(self._answer(event["requestId"], command)))
        answering.add_done_callback(self._answering.discard)
        self._traffic.wake()

    async def _answer(self, request: str, command: Command | Awaitable[Command]) -> None:
        with suppress(Exception):  # the page gave the request up, or the browser has gone
            method, details = command if isinstance(command, tuple) else await command
            await self._session.send(method, {"requestId": request, **details})

    async def _worker_script(self, command: Command | Awaitable[Command]) -> Command:
        await self._workers.prepared()
        return command if isinstance(command, tuple) else await command

    async def _if_ours(self, event: Event, attached: AttachedTabs) -> Command:
        if not await attached.owns(event.get("frameId", "")):
            return CONTINUE
        if event["resourceType"] == "Document":
            await attached.visit(event["request"]["url"])
        command = self._request(event)
        return command if isinstance(command, tuple) else await command

    def _request(self, event: Event) -> Command | Awaitable[Command]:
        request = event["request"]
        if repeated := self._repeating.pop(event.get("redirectedRequestId", ""), None):
            return self._decided(event, repeated, allowed=True)
        before = self._by_id.pop(event.get("redirectedRequestId", ""), None)
        body, binary = bodies.request_body(request)
        exchange = Exchange(
            request["method"], request["url"], event["resourceType"], body, request["headers"],
            event.get("frameId", ""), redirected=before, binary=binary,
        )  # fmt: skip
        # A redirect ends its first hop. A new page abandons what the old one was still fetching.
        for key, other in list(self._by_id.items()):
            if exchange.is_document and other.frame == exchange.frame and not other.is_write:
                self._by_id.pop(key).ends = exchange.started
        if before:
            before.ends = exchange.started
        allowed = self._traffic.admit(exchange)
        if isinstance(allowed, bool):
            return self._decided(event, exchange, allowed)
        return self._awaited(event, exchange, allowed)

    async def _awaited(self, event: Event, exchange: Exchange, allowed: Awaitable[bool]) -> Command:
        return self._decided(event, exchange, await allowed)

    def _decided(self, event: Event, exchange: Exchange, allowed: bool) -> Command:
        if allowed:
            self._by_id[event["requestId"]] = exchange
            if headers := self._resends.headers_for(exchange):
                self._expecting.add(event["requestId"])
                return "Fetch.continueRequest", {"interceptResponse": True, "headers": headers}
            return "Fetch.continueRequest", {"interceptResponse": True}
        if exchange.is_document:
            return "Fetch.fulfillRequest", {"responseCode": 204}  # no content: the page stays as it is
        return "Fetch.failRequest", {"errorReason": "BlockedByClient"}

    def _response(self, event: Event) -> Command | Awaitable[Command]:
        if not (exchange := self._by_id.get(event["requestId"])):
            return CONTINUE
        if event["requestId"] in self._expecting:
            if event.get("responseStatusCode") == EXPECTATION_FAILED:
                return self._repeat(event)
            # When the connection closes after the interim reply, Chromium makes up an empty 200 with no headers.
            if event.get("responseStatusCode") == 200 and not event.get("responseHeaders"):
                del self._by_id[event["requestId"]]
                exchange.failure, exchange.ends = "ConnectionClosed", time.monotonic()
                return "Fetch.failRequest", {"errorReason": exchange.failure}
        exchange.status, exchange.failure = event.get("responseStatusCode", 0), event.get("responseErrorReason", "")
        headers = {one["name"].lower(): one["value"] for one in event.get("responseHeaders", ())}
        bodies.note_headers(exchange, headers)
        self._resends.note_server(exchange, headers.get("server", ""))
        if exchange.status in bodies.REDIRECTS:
            exchange.ends = time.monotonic() + REDIRECT_SECONDS
            return CONTINUE
        del self._by_id[event["requestId"]]
        kind, disposition = (headers.get(f"content-{name}", "") for name in ("type", "disposition"))
        is_inline_pdf = kind.lower().startswith("application/pdf") and not disposition.lower().startswith("attachment")
        if exchange.is_document and exchange.status == 200 and is_inline_pdf:
            exchange.ends = time.monotonic()
            return self._as_download(event, exchange, disposition)
        if not bodies.wants_reply(exchange, headers):
            exchange.ends = time.monotonic()
            return CONTINUE
        if bodies.reply_length(headers) is None:
            return self._copy_in_page(event, exchange)
        return self._read_reply(event, exchange, headers)

    def _repeat(self, event: Event) -> Command:
        """The server has not acted on the request, and says that it must come without the Expect header."""
        self._repeating[event["requestId"]] = exchange = self._by_id.pop(event["requestId"])
        self._resends.note_refusal(exchange)
        origin = exchange.headers.get("Origin", "*")
        headers = {"Location": exchange.url, "Access-Control-Allow-Origin": origin}
        headers["Access-Control-Allow-Credentials"] = "true"
        entries = [{"name": name, "value": value} for name, value in headers.items()]
        return "Fetch.fulfillRequest", {"responseCode": 307, "responseHeaders": entries, "body": ""}

    async def _read_reply(self, event: Event, exchange: Exchange, headers: dict[str, str]) -> Command:
        with suppress(Error):
            body = await self._session.send("Fetch.getResponseBody", {"requestId": event["requestId"]})
            exchange.reply = bodies.reply_text(body, headers)
        exchange.ends = time.monotonic()
        self._traffic.wake()
        return CONTINUE

    def _copy_in_page(self, event: Event, exchange: Exchange) -> Command:
        """DevTools reads a body only by keeping all of it from the page, and this one may never end."""
        marks = [
            {"name": REPLY_HEADER, "value": self._channels.expect_reply(exchange)},
            {"name": "Access-Control-Expose-Headers", "value": REPLY_HEADER},
        ]
        return _with_headers(event, [*event["responseHeaders"], *marks])

    async def _as_download(self, event: Event, exchange: Exchange, disposition: str) -> Command:
        """A PDF that would fill a tab is downloaded, since no step can work Chromium's viewer. One in a frame stays."""
        if not await self._traffic.loads_tab(exchange):
            return CONTINUE
        others = [one for one in event["responseHeaders"] if one["name"].lower() != "content-disposition"]
        attachment = "attachment; " + re.sub(r"(?i)^\s*inline\s*;?", "", disposition)
        return _with_headers(event, [*others, {"name": "Content-Disposition", "value": attachment}])


def _with_headers(event: Event, headers: list[dict[str, str]]) -> Command:
    phrase = {"responsePhrase": text} if (text := event.get("responseStatusText")) else {}
    return "Fetch.continueResponse", {"responseCode": event["responseStatusCode"], "responseHeaders": headers, **phrase}
