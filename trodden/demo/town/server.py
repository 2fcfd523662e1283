"""Serves the permit office on loopback."""

import sys
import threading
from http import HTTPStatus
from http.cookies import SimpleCookie
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Self
from urllib.parse import parse_qsl, urlsplit

from trodden.demo.town.office import SESSION_COOKIE, Office, Reply, Request
from trodden.demo.town.records import Renewal

RELEASES = (1, 2, 3)
LARGEST_FORM = 64 * 1024


class Town:
    """The running site: `with Town() as town`, then point a browser at `town.url`."""

    def __init__(self, port: int = 0) -> None:
        self._office, self._port = Office(), port

    def __enter__(self) -> Self:
        self._server = _Server(self._office, self._port)
        # The poll interval is how long leaving the block can take.
        self._thread = threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._server.shutdown()
        self._server.server_close()
        self._thread.join()

    @property
    def url(self) -> str:
        """The site's origin, with no trailing slash."""
        return self._server.origin

    @property
    def release(self) -> int:
        """1 is the old look, 2 the redesign, and 3 moves the permits. Setting it takes effect at once."""
        return self._office.release

    @release.setter
    def release(self, release: int) -> None:
        if release not in RELEASES:
            raise ValueError(f"The town has releases 1 to 3, not {release!r}.")
        self._office.release = release

    @property
    def renewals(self) -> list[Renewal]:
        """Every renewal that the town has received, oldest first."""
        return self._office.renewals


class _Server(ThreadingHTTPServer):
    def __init__(self, office: Office, port: int) -> None:
        super().__init__(("127.0.0.1", port), _Handler)
        self.office, self.origin = office, f"http://127.0.0.1:{self.server_port}"

    def handle_error(self, request: object, client_address: object) -> None:
        # A browser that closes in mid-request is no fault of the site's.
        if not isinstance(sys.exception(), ConnectionError):
            raise


class _Handler(BaseHTTPRequestHandler):
    server: _Server

    def do_GET(self) -> None:
        self._answer(urlsplit(self.path).query)

    def do_POST(self) -> None:
        length = self.headers.get("Content-Length", "0")
        if length.isdecimal() and int(length) <= LARGEST_FORM:
            self._answer(self.rfile.read(int(length)).decode(errors="replace"))
        else:
            self._send(Reply(HTTPStatus.BAD_REQUEST))

    def log_message(self, format: str, *args: object) -> None:
        """Logs nothing, so that the terminal shows only the demo's output."""

    def _answer(self, form: str) -> None:
        cookie = SimpleCookie(self.headers.get("Cookie", "")).get(SESSION_COOKIE)
        session = cookie.value if cookie else ""
        request = Request(self.command, urlsplit(self.path).path, dict(parse_qsl(form)), session, self.server.origin)
        self._send(self.server.office.answer(request))

    def _send(self, reply: Reply) -> None:
        body = reply.body.encode()
        self.send_response(reply.status)
        self.send_header("Content-Type", f"{reply.media_type}; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Cache-Control", "no-store")
        for name, value in reply.headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)
