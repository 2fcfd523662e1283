"""Reaching a hub through a proxy."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest

from bench.server import Reply, Server
from tests.proxies import set_proxy, socks_proxy
from trodden_runner.hub.transport import Address, Transport
from trodden_taskgraph.errors import HubError


class Hub(Server):
    def answer(self, request):
        return Reply("[]")


def call(url, token=""):
    async def work():
        transport = Transport(Address(url, token))
        try:
            return await transport.call("GET", "/tasks")
        finally:
            await transport.close()

    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, work()).result()


def test_a_hub_is_reached_through_a_socks_proxy(monkeypatch):
    with Hub() as hub, socks_proxy(hub.port) as (proxy, asked):
        set_proxy(monkeypatch, proxy)
        assert (call(hub.url), len(asked)) == (b"[]", 1)


def test_a_broken_proxy_is_a_hub_that_cannot_be_reached(monkeypatch):
    with Hub() as hub, socks_proxy(hub.port, greeting=b"HTTP/1.1 400\r\n\r\n") as (proxy, _):
        set_proxy(monkeypatch, proxy)
        with pytest.raises(HubError, match="cannot be reached"):
            call(hub.url)
        set_proxy(monkeypatch, proxy.replace("socks5://", "socks4://me:hunter2@"))
        with pytest.raises(HubError, match="ALL_PROXY") as raised:
            call(hub.url)
    assert "hunter2" not in str(raised.value) and not hub.requests


def test_a_token_goes_to_another_machine_in_clear_only_if_the_user_says_so(monkeypatch):
    with Hub() as hub, socks_proxy(hub.port) as (proxy, asked):
        set_proxy(monkeypatch, proxy)
        with pytest.raises(HubError, match="TRODDEN_HUB_PLAIN_HTTP"):
            call("http://hub.example", "token")
        assert not asked
        monkeypatch.setenv("TRODDEN_HUB_PLAIN_HTTP", "on")
        assert call("http://hub.example", "token") == b"[]"
