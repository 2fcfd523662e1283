"""A loopback web server that keeps what it was sent. Benchmarks and tests build their sites on it."""

import base64
import hashlib
import ssl
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from io import BufferedIOBase
from typing import Self
from urllib.parse import parse_qsl, urlsplit

SOCKET_KEY_SUFFIX = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"  # RFC 6455, like the opcodes
TEXT, BINARY, CLOSE = 1, 2, 8


@dataclass(frozen=True)
class Request:
    method: str
    target: str
    body: str
    cookie: str = ""
    headers: Mapping[str, str] = field(default_factory=dict, compare=False, repr=False)  # by their lower-case names

    @property
    def path(self) -> str:
        return urlsplit(self.target).path


@dataclass(frozen=True)
class Reply:
    body: str = ""
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)
    more: Iterable[str] | None = None  # sent after the body, part by part, in a reply of unknown length


HANG_UP = Reply(status=0)  # closes the connection without a reply


def _socket_messages(stream: BufferedIOBase) -> Iterator[tuple[int, bytes]]:
    opcode, message = 0, b""
    while len(head := stream.read(2)) == 2:
        size = head[1] & 127
        if size > 125:
            size = int.from_bytes(stream.read(2 if size == 126 else 8))
        mask = stream.read(4)
        opcode = head[0] & 15 or opcode
        message += bytes(byte ^ mask[place % 4] for place, byte in enumerate(stream.read(size)))
        if head[0] & 128:
            yield opcode, message
            message = b""


def _socket_frame(opcode: int, data: bytes) -> bytes:
    size = len(data)
    length = bytes([size]) if size < 126 else b"\x7e" + size.to_bytes(2) if size < 2**16 else b"\x7f" + size.to_bytes(8)
    return bytes([128 | opcode]) + length + data


class Server:
    """Any path accepts a WebSocket. Its messages are kept as requests with the method WS."""

    def __init__(self, keep_alive: bool = False, tls: ssl.SSLContext | None = None) -> None:
        self.requests: list[Request] = []
        server = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1" if keep_alive else "HTTP/1.0"
            disable_nagle_algorithm = True

            def handle(self) -> None:
                with suppress(ConnectionError, ssl.SSLError):
                    super().handle()

            def do_GET(self) -> None:
                if self.headers.get("Upgrade", "").lower() == "websocket":
                    self._serve_socket()
                    return
                body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode(errors="replace")
                headers = {name.lower(): value for name, value in self.headers.items()}
                request = Request(self.command, self.path, body, headers.get("cookie", ""), headers)
                server.requests.append(request)
                reply = server.answer(request)
                if reply is HANG_UP:
                    self.close_connection = True
                    return
                data = reply.body.encode()
                usual = {"Content-Type": "text/html; charset=utf-8", "Cache-Control": "no-store"}
                length = {"Content-Length": str(len(data))} if reply.more is None else {"Connection": "close"}
                self.send_response(reply.status)
                for name, value in (usual | reply.headers | length).items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(data)
                for part in reply.more or ():
                    self.wfile.write(part.encode())

            do_POST = do_PUT = do_PATCH = do_DELETE = do_PROPFIND = do_GET

            def _serve_socket(self) -> None:
                self.protocol_version = "HTTP/1.1"
                self.send_response(101)
                key = hashlib.sha1((self.headers["Sec-WebSocket-Key"] + SOCKET_KEY_SUFFIX).encode()).digest()
                self.send_header("Upgrade", "websocket")
                self.send_header("Connection", "Upgrade")
                self.send_header("Sec-WebSocket-Accept", base64.b64encode(key).decode())
                if offered := self.headers.get("Sec-WebSocket-Protocol"):
                    self.send_header("Sec-WebSocket-Protocol", offered.partition(",")[0])
                self.end_headers()
                self.close_connection = True
                for opcode, data in _socket_messages(self.rfile):
                    if opcode == CLOSE:
                        self.wfile.write(_socket_frame(CLOSE, data))
                        return
                    if opcode in (TEXT, BINARY):
                        text = data.decode(errors="replace")
                        server.requests.append(Request("WS", self.path, text, self.headers.get("Cookie", "")))
                        for reply in server.socket_answer(text):
                            self.wfile.write(_socket_frame(TEXT, reply.encode()))

            def log_message(self, format: str, *args: object) -> None:
                pass

        self._http = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.port = self._http.server_port
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.port}"
        if tls:
            self._http.socket = tls.wrap_socket(self._http.socket, server_side=True, do_handshake_on_connect=False)

    def answer(self, request: Request) -> Reply:
        raise NotImplementedError

    def socket_answer(self, text: str) -> list[str]:
        """The messages to send back for one that came over a WebSocket."""
        return []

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
