"""A SOCKS 5 proxy on loopback. It takes every connection to one server, whatever name was asked for."""

import select
import socket
import socketserver
import threading
from contextlib import contextmanager, suppress

VARIABLES = ("all_proxy", "http_proxy", "https_proxy", "no_proxy")


def set_proxy(monkeypatch, url):
    for name in VARIABLES:
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)
    monkeypatch.setenv("ALL_PROXY", url)


@contextmanager
def socks_proxy(port, greeting=b"\x05\x00"):
    """Yields its address, and the list of the requests to connect that it got."""
    asked = []

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            client = self.request
            client.recv(512)
            client.sendall(greeting)
            if not (request := client.recv(512)):
                return
            asked.append(request)
            client.sendall(b"\x05\x00\x00\x01" + bytes(6))
            with suppress(ConnectionError), socket.create_connection(("127.0.0.1", port)) as server:
                while True:
                    source = select.select([client, server], [], [])[0][0]
                    if not (data := source.recv(65536)):
                        return
                    (server if source is client else client).sendall(data)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as proxy:
        proxy.daemon_threads = True
        threading.Thread(target=proxy.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"socks5://127.0.0.1:{proxy.server_address[1]}", asked
        finally:
            proxy.shutdown()
