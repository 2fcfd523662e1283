"""A hub behind a proxy that records."""

import json
import os
import sqlite3
import subprocess
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from bench.serving import TRODDEN, serving
from trodden_runner.hub.transport import Address

UNSEARCHED = ("authorization", "content-length")


def _parsed(cell: Any) -> Any:
    text = cell.decode(errors="replace") if isinstance(cell, bytes) else cell
    with suppress(ValueError, TypeError):
        if isinstance(document := json.loads(text), dict | list):
            return document
    return text


@dataclass(frozen=True)
class Sent:
    """One request to the hub."""

    line: str
    headers: dict[str, str]
    body: Any


class Hub:
    def __init__(self, home: Path, port: int) -> None:
        self.home, self.wire = home, list[Sent]()
        wire = self.wire

        class Proxy(BaseHTTPRequestHandler):
            def do_GET(self) -> None:
                body, headers = self.rfile.read(int(self.headers.get("Content-Length", 0))), dict(self.headers)
                # The digits of the hub's own token, or of a length, could match by chance.
                kept = {name: value for name, value in headers.items() if name.lower() not in UNSEARCHED}
                wire.append(Sent(f"{self.command} {self.path}", kept, _parsed(body)))
                with closing(HTTPConnection("127.0.0.1", port, timeout=60)) as hub, suppress(ConnectionError):
                    hub.request(self.command, self.path, body, headers)
                    answer = hub.getresponse()
                    self.send_response_only(answer.status)
                    self.send_header("Content-Type", answer.getheader("Content-Type", ""))
                    self.end_headers()
                    self.wfile.write(answer.read())

            do_POST = do_PUT = do_PATCH = do_DELETE = do_GET

        self.proxy = ThreadingHTTPServer(("127.0.0.1", 0), Proxy)

    def add_user(self, name: str) -> Address:
        environment = os.environ | {"TRODDEN_HOME": str(self.home)}
        token = subprocess.check_output([*TRODDEN, "hub", "add-user", name], env=environment, text=True)
        return Address(f"http://127.0.0.1:{self.proxy.server_port}", token.strip())

    def tables(self) -> dict[str, list[dict[str, Any]]]:
        with closing(sqlite3.connect(self.home / "hub.db")) as database:
            database.row_factory = sqlite3.Row
            names = [row[0] for row in database.execute("select name from sqlite_master where type = 'table'")]
            rows = {name: database.execute(f'select * from "{name}"').fetchall() for name in names}
        return {name: [{key: _parsed(cell) for key, cell in dict(row).items()} for row in rows[name]] for name in rows}


@contextmanager
def recorded_hub(home: Path, port: int) -> Iterator[Hub]:
    with serving([*TRODDEN, "hub", "serve", "--port"], port, TRODDEN_HOME=str(home)):
        hub = Hub(home, port)
        threading.Thread(target=hub.proxy.serve_forever, daemon=True).start()
        try:
            yield hub
        finally:
            hub.proxy.shutdown()
            hub.proxy.server_close()
