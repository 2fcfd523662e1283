"""A reverse proxy on loopback. It keeps connections alive, as real servers do, and lets a hook answer each request."""

import http.client
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Self
from urllib.parse import urlsplit

Headers = tuple[tuple[str, str], ...]
NOT_PASSED_ON = {"connection", "keep-alive", "transfer-encoding", "content-length", "accept-encoding"}
ASSETS = (".js", ".css", ".svg", ".png", ".gif", ".ico", ".woff", ".woff2", ".ttf")


def header(headers: Headers, name: str) -> str:
    return next((value for key, value in headers if key.lower() == name), "")


def _passed_on(headers: list[tuple[str, str]]) -> Headers:
    return tuple((name, value) for name, value in headers if name.lower() not in NOT_PASSED_ON)


@dataclass(frozen=True)
class Request:
    method: str
    target: str
    headers: Headers = ()
    body: bytes = b""

    @property
    def path(self) -> str:
        return urlsplit(self.target).path

    @property
    def line(self) -> str:
        return f"{self.method} {self.path}"


@dataclass(frozen=True)
class Reply:
    status: int
    headers: Headers = ()
    body: bytes = b""

    def is_a(self, kind: str) -> bool:
        return kind in header(self.headers, "content-type")

    def saying(self, text: str) -> "Reply":
        return replace(self, body=text.encode())


Hook = Callable[[Request], Reply | None]  # None closes the connection without a reply


class Proxy:
    def __init__(self, upstream_port: int) -> None:
        self.hook: Hook = self.forward
        self._upstream_port = upstream_port
        self._assets: dict[str, Reply] = {}
        self._open_requests, self._idle = 0, threading.Condition()
        proxy = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def handle(self) -> None:
                with suppress(ConnectionError):
                    super().handle()

            def do_GET(self) -> None:
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                with proxy._busy():
                    reply = proxy._answer(Request(self.command, self.path, _passed_on(self.headers.items()), body))
                if reply is None:
                    self.close_connection = True
                    return
                self.send_response_only(reply.status)
                for name, value in (*reply.headers, ("Content-Length", str(len(reply.body)))):
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(reply.body)

            do_POST = do_PUT = do_PATCH = do_DELETE = do_GET

        class Listener(ThreadingHTTPServer):
            request_queue_size = 64

        self._http = Listener(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._http.server_port}"

    def forward(self, request: Request) -> Reply:
        with closing(http.client.HTTPConnection("127.0.0.1", self._upstream_port, timeout=60)) as upstream:
            upstream.request(request.method, request.target, request.body or None, dict(request.headers))
            reply = upstream.getresponse()
            return Reply(reply.status, _passed_on(reply.getheaders()), reply.read())

    def _answer(self, request: Request) -> Reply | None:
        if request.method != "GET" or not request.path.endswith(ASSETS):
            return self.hook(request)
        # Every run has an empty cache, and the applications' own servers are slow at files.
        reply = self._assets.get(request.target) or self.forward(request)
        if reply.status in (200, 404):
            self._assets[request.target] = reply
        return reply

    @contextmanager
    def _busy(self) -> Iterator[None]:
        with self._idle:
            self._open_requests += 1
        try:
            yield
        finally:
            with self._idle:
                self._open_requests -= 1
                self._idle.notify_all()

    def wait_until_idle(self) -> None:
        with self._idle:
            self._idle.wait_for(lambda: not self._open_requests)

    def __enter__(self) -> Self:
        threading.Thread(target=self._http.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._http.shutdown()
        self._http.server_close()
