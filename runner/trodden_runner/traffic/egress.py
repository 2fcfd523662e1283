"""The only way out for a browser that runs strangers' tasks: a forward proxy on loopback.

A host name is resolved once, here, and the connection goes to the address that was checked, which defeats DNS
rebinding.
"""

import asyncio
import re
import socket
from asyncio import StreamReader, StreamWriter
from collections.abc import Awaitable, Callable, Collection, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from typing import Any, Self
from urllib.parse import urlsplit

from trodden_runner.browser.switches import users_own
from trodden_runner.traffic import addresses
from trodden_runner.traffic.addresses import Address
from trodden_taskgraph.errors import BadInput
from trodden_taskgraph.format.site import covers, origin_of

Resolver = Callable[[str], Awaitable[Sequence[str]]]

PROXY_NAME = "egress.invalid"
CHUNK = 65_536
MOST_ADDRESSES = 4  # how many are tried; all of them are checked
MOST_REFUSALS = 1_000  # how many are remembered
# Chromium prefers these to the switches of `Egress.arguments`, in any order. After "--" it reads no more switches.
_OVERRIDING = re.compile(r"--$|--?(no-proxy-server|proxy-pac-url|proxy-auto-detect|host-rules)(=|$)")
_REQUEST_LINE = re.compile(r"([A-Z-]{1,32}) ([!-~]+) HTTP/1\.[01]")
_HEADER = re.compile(r"([\w!#$%&'*+.^`|~-]+):[ \t]*([^\r\n\0]*)", re.ASCII)
_OWN_HEADERS = frozenset({"host", "connection", "keep-alive", "upgrade", "proxy-connection", "proxy-authorization"})


@dataclass(frozen=True)
class Bounds:
    head_bytes: int = 65_536
    connections: int = 128  # at once
    total_bytes: int = 200 * 2**20  # both ways, over all connections
    open_seconds: float = 15  # to send a request's head, and again to resolve and connect
    connection_seconds: float = 120


class _Refused(Exception):
    pass


@dataclass(frozen=True)
class _Request:
    origins: tuple[str, ...]  # a tunnel does not say which scheme it carries
    host: str
    port: int
    head: bytes | None = None  # the request line and headers to forward; a tunnel has none
    body_bytes: int = 0


async def system_resolver(host: str) -> list[str]:
    found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return [str(entry[4][0]) for entry in found]


def _parse(head: bytes) -> _Request:
    first, *lines = head.decode("latin-1").removesuffix("\r\n\r\n").split("\r\n")
    headers = [(found[1], found[2]) for line in lines if (found := _HEADER.fullmatch(line))]
    if not (start := _REQUEST_LINE.fullmatch(first)) or len(headers) < len(lines):
        raise ValueError("not HTTP")
    method, target = start.groups()
    if method == "CONNECT":
        if not (found := re.fullmatch(r"[^/?#@]+:(\d+)", target)) or not (origin := origin_of(f"https://{target}")):
            raise ValueError("not a host and a port")
        return _Request((origin, origin_of(f"http://{target}")), urlsplit(origin).hostname or "", int(found[1]))
    if not (found := re.fullmatch(r"http://[^/?#@]+(/.*)", target)) or not (origin := origin_of(target)):
        raise ValueError("not an address")
    lengths = [value for name, value in headers if name.lower() in ("content-length", "transfer-encoding")] or ["0"]
    if len(lengths) > 1 or not lengths[0].isdigit():
        raise ValueError("a body of no plain length")
    parts = urlsplit(origin)
    kept = (f"{name}: {value}" for name, value in headers if name.lower() not in _OWN_HEADERS)
    sent = "\r\n".join([f"{method} {found[1]} HTTP/1.1", f"Host: {parts.netloc}", *kept, "Connection: close", "", ""])
    return _Request((origin,), parts.hostname or "", parts.port or 80, sent.encode("latin-1"), int(lengths[0]))


class Egress:
    """Lets a browser that is started with `arguments()` reach these origins, at global or allowed addresses."""

    def __init__(
        self,
        origins: Collection[str],
        private_networks: Collection[str] = (),
        resolver: Resolver = system_resolver,
        bounds: Bounds | None = None,
    ) -> None:
        self._origins = {origin_of(origin) for origin in origins} - {""}
        self._allowed = addresses.networks(private_networks)
        self._resolver, self._bounds = resolver, bounds or Bounds()
        self._lookups: dict[str, asyncio.Future[Sequence[str]]] = {}
        self._serving: set[asyncio.Task[None]] = set()
        self._bytes_left = self._bounds.total_bytes
        self.refused: dict[str, str] = {}  # why, by origin

    async def __aenter__(self) -> Self:
        self._server = await asyncio.start_server(self._accept, "127.0.0.1", 0, limit=self._bounds.head_bytes)
        self.port: int = self._server.sockets[0].getsockname()[1]
        return self

    async def __aexit__(self, *_: object) -> None:
        self._server.close()
        pending: list[asyncio.Future[Any]] = [*self._serving, *self._lookups.values()]
        for one in pending:
            one.cancel()
        await asyncio.gather(*pending, return_exceptions=True)

    def arguments(self) -> list[str]:
        """Returns Chromium's switches. Put them last, since Chromium takes the last of two values for a switch."""
        for given in users_own():
            if _OVERRIDING.match(given.strip()):
                raise BadInput(f"TRODDEN_BROWSER_ARGS has {given}, which a guarded browser cannot take. Remove it.")
        return [
            f"--proxy-server=http://{PROXY_NAME}:{self.port}",
            "--proxy-bypass-list=<-loopback>",  # or loopback and link-local addresses would go direct
            # The rules cover IP literals too, so if a policy turns the proxy off, the browser reaches nothing at all.
            f"--host-resolver-rules=MAP {PROXY_NAME} 127.0.0.1:{self.port}, MAP * ~NOTFOUND",
            "--disable-quic",
            "--webrtc-ip-handling-policy=disable_non_proxied_udp",
            "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",  # the headless shell's name for it
        ]

    def _accept(self, reader: StreamReader, writer: StreamWriter) -> None:
        if len(self._serving) >= self._bounds.connections:
            writer.transport.abort()
            return
        task = asyncio.create_task(self._serve(reader, writer))
        self._serving.add(task)
        task.add_done_callback(self._serving.discard)
        task.add_done_callback(lambda _: writer.close())

    async def _serve(self, reader: StreamReader, writer: StreamWriter) -> None:
        """Serves one connection. On any failure it just closes, since an error page could be taken for the site's."""
        with suppress(OSError, ValueError, EOFError, asyncio.LimitOverrunError):
            async with asyncio.timeout(self._bounds.open_seconds):
                request = _parse(await reader.readuntil(b"\r\n\r\n"))
            try:
                async with asyncio.timeout(self._bounds.open_seconds):
                    site_reader, site_writer = await self._connect(request)
                with closing(site_writer):
                    async with asyncio.timeout(self._bounds.connection_seconds):
                        await self._relay(request, (reader, writer), (site_reader, site_writer))
            except _Refused as refusal:
                if len(self.refused) < MOST_REFUSALS:
                    self.refused |= dict.fromkeys(request.origins, str(refusal))

    async def _resolve(self, host: str) -> list[Address]:
        if address := addresses.literal(host):
            return [address]
        if host not in self._lookups:
            self._lookups[host] = asyncio.ensure_future(self._resolver(host))
        answers = [addresses.literal(one) for one in await asyncio.shield(self._lookups[host])]
        return list(dict.fromkeys(filter(None, answers)))

    async def _connect(self, request: _Request) -> tuple[StreamReader, StreamWriter]:
        if not any(covers(own, origin) for own in self._origins for origin in request.origins):
            raise _Refused("it is not one of the task's sites")
        self._spend(0)
        found = await self._resolve(request.host)
        for address in found:
            if not addresses.is_reachable(address, self._allowed):
                raise _Refused(f"{address} is not a public address")
        tried = found[:MOST_ADDRESSES]
        for address in tried:
            with suppress(OSError):
                async with asyncio.timeout(self._bounds.open_seconds / len(tried)):
                    return await asyncio.open_connection(str(address), request.port, flags=socket.AI_NUMERICHOST)
        raise ConnectionError(request.host)

    async def _relay(
        self, request: _Request, browser: tuple[StreamReader, StreamWriter], site: tuple[StreamReader, StreamWriter]
    ) -> None:
        (from_browser, to_browser), (from_site, to_site) = browser, site

        async def up() -> None:
            if request.head is None:
                await self._copy(from_browser, to_site)
                return
            await self._send(to_site, request.head)
            await self._copy(from_browser, to_site, request.body_bytes)
            await from_browser.read(1)  # a second request has not been checked, so it ends the connection

        async def down() -> None:
            if request.head is None:
                to_browser.write(b"HTTP/1.1 200 Connection established\r\n\r\n")
            elif status := await from_site.readline():
                await self._send(to_browser, status + b"Connection: close\r\n")
            await self._copy(from_site, to_browser)

        ways = [asyncio.create_task(up()), asyncio.create_task(down())]
        try:
            await asyncio.wait(ways, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for way in ways:
                way.cancel()
            endings = await asyncio.gather(*ways, return_exceptions=True)
        for ending in endings:
            if isinstance(ending, Exception):
                raise ending

    async def _copy(self, reader: StreamReader, writer: StreamWriter, most: int | None = None) -> None:
        left = self._bounds.total_bytes + 1 if most is None else most
        while left and (data := await reader.read(min(left, CHUNK))):
            left -= len(data)
            await self._send(writer, data)

    async def _send(self, writer: StreamWriter, data: bytes) -> None:
        self._spend(len(data))
        writer.write(data)
        await writer.drain()

    def _spend(self, count: int) -> None:
        self._bytes_left -= count
        if self._bytes_left < 0:
            raise _Refused(f"the run has moved more than {self._bounds.total_bytes} bytes")
