"""Serves an app."""

import gc
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn
from fastapi import FastAPI

from trodden_taskgraph.errors import BadInput


def listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        reason = (error.strerror or str(error)).partition(" (")[0]
        raise BadInput(f"Trodden cannot listen on {host}:{port}: {reason}. Choose another --port.") from None
    # asyncio sets this only on sockets that it made. Without it, a body waits for the headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _server(app: FastAPI) -> uvicorn.Server:
    # No access log: it would tie addresses to the tasks that people run.
    config = uvicorn.Config(app, log_config=None, log_level="warning", access_log=False, server_header=False)
    app.state.server = server = uvicorn.Server(config)
    return server


def serve(app: FastAPI, listener: socket.socket) -> None:
    gc.freeze()  # or each full garbage collection would scan every imported module, in the middle of a request
    _server(app).run([listener])


@contextmanager
def in_background(app: FastAPI, port: int = 0) -> Iterator[str]:
    """Serves the app on loopback in a thread, and yields its URL."""
    server = _server(app)
    with listen("127.0.0.1", port) as listener:
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        url = address(listener)
        thread.start()
        try:
            yield url
        finally:
            server.should_exit = True
            thread.join()
