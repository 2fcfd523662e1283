"""The runner's side of js/channels.js: WebSocket messages, channels that cannot be inspected, and copied replies."""

import json
import re
import secrets
import time
from collections import deque
from dataclasses import dataclass, field
from typing import Any

from trodden_runner.browser import scripts
from trodden_runner.browser.exchange import SOCKET, Exchange
from trodden_runner.browser.traffic import Traffic
from trodden_taskgraph import limits

REPLY_HEADER = "x-trodden-reply"
REPLY_SECONDS = 30  # how long a page goes on copying a reply that has not ended
REPORT_SECONDS = 3.0  # how long an exchange stays pending for a page's report, which is lost if the page goes
GONE_SECONDS = 10  # in the user's own Chrome, a runner that is silent for so long is taken to have gone
MOST_SOCKETS = 200  # then the one that has been idle longest is forgotten


@dataclass
class _Socket:
    leaving: Exchange | None = None
    recent: deque[Exchange] = field(default_factory=lambda: deque(maxlen=limits.SOCKET_REPLIES))


def _as_http(url: str) -> str:
    return re.sub("^ws", "http", url)


class Channels:
    def __init__(self, traffic: Traffic, attached: bool) -> None:
        self._traffic, self._attached = traffic, attached
        self.binding = f"__trodden_{secrets.token_hex(4)}"  # the user's own Chrome may still have an earlier run's
        self._sockets: dict[str, _Socket] = {}
        self._expected: dict[str, Exchange] = {}

    def script(self, place: str, unwatched_requests: bool = False) -> str:
        """For a "page" or a "worker". With `unwatched_requests`, its writes are put to the gate as opaque."""
        settings = {
            "binding": self.binding,
            "attached": self._attached,
            "unwatchedRequests": unwatched_requests,
            "goneSeconds": GONE_SECONDS,
            "replyHeader": REPLY_HEADER,
            "replyBytes": limits.REPLY_BYTES,
            "replySeconds": REPLY_SECONDS,
            "receivedMessages": limits.SOCKET_REPLIES,
            "receivedSeconds": limits.SOCKET_REPLY_SECONDS,
        }
        more = [scripts.source("channels_worker")] if place == "page" else []
        arguments = ", ".join([scripts.source("channels"), json.dumps(settings), *more])
        return f"({scripts.source(f'channels_{place}')})({arguments});"

    def expect_reply(self, exchange: Exchange) -> str:
        """Returns the mark by which the page will report the reply's body."""
        exchange.ends = time.monotonic() + REPORT_SECONDS
        self._expected[mark := secrets.token_hex(8)] = exchange
        return mark

    async def hear(self, text: str) -> bool:
        """Handles a message from a page or worker. If it asks for leave to send, returns whether it may."""
        message: dict[str, Any] = json.loads(text)
        match message:
            case {"type": "message", "socket": str(key), "url": str(url), "text": str(body), "binary": bool(binary)}:
                return await self._message(key, Exchange(SOCKET, _as_http(url), "WebSocket", body, binary=binary))
            case {"type": "opaque", "url": str(url)}:
                return await self._admit(Exchange(SOCKET, _as_http(url), "Opaque", binary=True), pending_seconds=0)
            case {"type": "sent", "socket": str(key), "left": bool(left)} if key in self._sockets:
                self._sent(self._sockets[key], left)
            case {"type": "received", "socket": str(key), "text": str(body)} if key in self._sockets:
                self._received(self._sockets[key], body)
            case {"type": "reply", "id": str(mark), "text": str(body)} if mark in self._expected:
                exchange = self._expected.pop(mark)
                exchange.reply, exchange.ends = body[: limits.REPLY_BYTES], time.monotonic()
        self._traffic.wake()
        return False

    async def _admit(self, exchange: Exchange, pending_seconds: float) -> bool:
        allowed = self._traffic.admit(exchange)
        if not (allowed if isinstance(allowed, bool) else await allowed):
            return False
        exchange.ends = time.monotonic() + pending_seconds
        return True

    async def _message(self, key: str, exchange: Exchange) -> bool:
        if not await self._admit(exchange, REPORT_SECONDS):
            return False
        self._sockets[key] = socket = self._sockets.pop(key, None) or _Socket()
        socket.leaving = exchange
        if len(self._sockets) > MOST_SOCKETS:
            del self._sockets[next(iter(self._sockets))]
        return True

    def _sent(self, socket: _Socket, left: bool) -> None:
        if exchange := socket.leaving:
            socket.leaving, exchange.ends = None, time.monotonic()
            if left:
                socket.recent.append(exchange)
            else:
                exchange.failure = "ConnectionClosed"

    def _received(self, socket: _Socket, text: str) -> None:
        since = time.monotonic() - limits.SOCKET_REPLY_SECONDS
        for exchange in socket.recent:
            if exchange.started > since and len(exchange.received) < limits.SOCKET_REPLIES:
                exchange.received.append(text[: limits.REPLY_BYTES])
