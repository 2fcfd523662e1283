"""A loopback web server that keeps what it was sent. Benchmarks and tests build their sites on it."""

import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Self
from urllib.parse import parse_qsl, urlsplit


@dataclass(frozen=True)
class Request:
    method: str
    target: str
    body: str
    cookie: str = ""

    @property
    def path(self) -> str:
        return urlsplit(self.target).path


@dataclass(frozen=True)
class Reply:
    body: str = ""
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)


class Server:
    def __init__(self) -> None:
        self.requests: list[Request] = []
        server = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self) -> None:
                body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode(errors="replace")
                request = Request(self.command, self.path, body, self.headers.get("Cookie", ""))
                server.requests.append(request)
                reply = server.answer(request)
                data = reply.body.encode()
                usual = {"Content-Type": "text/html; charset=utf-8", "Cache-Control": "no-store"}
                with suppress(ConnectionError):
                    self.send_response(reply.status)
                    for name, value in (usual | reply.headers | {"Content-Length": str(len(data))}).items():
                        self.send_header(name, value)
                    self.end_headers()
                    self.wfile.write(data)

            do_POST = do_PUT = do_DELETE = do_GET

            def log_message(self, format: str, *args: object) -> None:
                pass

        self._http = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.port = self._http.server_port
        self.url = f"http://127.0.0.1:{self.port}"

    def answer(self, request: Request) -> Reply:
        raise NotImplementedError

    @property
    def posts(self) -> list[dict[str, str]]:
        writes = (request for request in self.requests if request.method != "GET")
        return [{"path": request.target, **dict(parse_qsl(request.body))} for request in writes]

    def __enter__(self) -> Self:
        threading.Thread(target=self._http.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._http.shutdown()
        self._http.server_close()
