"""Downloading the embedding model, from a stand-in for Hugging Face. Each test has its own process and cache."""

import os
import subprocess
import sys
import threading

from bench.server import Reply, Server
from tests.proxies import set_proxy, socks_proxy
from trodden_taskgraph.match import embedding

LOAD = "from trodden_taskgraph.match import embedding as e; e.DOWNLOAD_SECONDS = {}; print(e.load())"


class Models(Server):
    def __init__(self, stalls):
        super().__init__()
        self.released = threading.Event()
        self._http.RequestHandlerClass.do_HEAD = self._http.RequestHandlerClass.do_GET
        if not stalls:
            self.released.set()

    def answer(self, request):
        self.released.wait()
        return Reply(status=404)


def load(server, cache, seconds):
    settings = {"HF_ENDPOINT": server.url, "HF_HUB_CACHE": str(cache), "HF_HUB_OFFLINE": "0", "TRODDEN_EMBEDDINGS": ""}
    patient = {"HF_HUB_ETAG_TIMEOUT": "600", "HF_HUB_DOWNLOAD_TIMEOUT": "600", "HF_HUB_DISABLE_IMPLICIT_TOKEN": "1"}
    words = [sys.executable, "-c", LOAD.format(seconds)]
    try:
        return subprocess.run(words, env=os.environ | settings | patient, capture_output=True, text=True, timeout=120)
    finally:
        server.released.set()


def test_a_stalled_download_holds_up_neither_matching_nor_the_exit(tmp_path):
    with Models(stalls=True) as server:
        done = load(server, tmp_path, seconds=1)
    assert (done.returncode, done.stdout) == (0, "None\n")
    assert "TimeoutError" in done.stderr and "hf download" in done.stderr


def test_the_pinned_revision_is_asked_for_through_a_socks_proxy(tmp_path, monkeypatch):
    with Models(stalls=False) as server, socks_proxy(server.port) as (proxy, asked):
        set_proxy(monkeypatch, proxy)
        assert load(server, tmp_path, seconds=60).stdout == "None\n"
    assert asked and f"/{embedding.REPOSITORY}/resolve/{embedding.REVISION}/tokenizer.json" in [
        one.path for one in server.requests
    ]
