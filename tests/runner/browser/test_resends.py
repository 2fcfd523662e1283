"""Sites on HTTPS, which offer HTTP/2. test_traffic.py has the rest of what concerns resending."""

import os

import pytest

from bench.server import HANG_UP
from tests.browsers import LOOP
from tests.certificates import Authority
from tests.lab import Site
from trodden_runner.browser.chromium import Chromium
from trodden_runner.browser.exchange import Exchange
from trodden_runner.browser.resends import HTTP_1_ONLY, Resends
from trodden_runner.browser.switches import switches
from trodden_runner.browser.window import Window


@pytest.fixture
def site(tmp_path, monkeypatch):
    """It prefers HTTP/2 in the handshake, but cannot speak it, so a browser that agrees gets no page."""
    monkeypatch.setenv("TRODDEN_BROWSER_ARGS", f"{os.environ['TRODDEN_BROWSER_ARGS']} --ignore-certificate-errors")
    tls = Authority(tmp_path).server()
    tls.set_alpn_protocols(["h2", "http/1.1"])
    with Site(keep_alive=True, tls=tls) as site:
        yield site


def test_a_commit_to_a_site_that_offers_http_2_arrives_once(site):
    site.pages |= {"/": "<h1>Shop</h1>", "POST /order": HANG_UP}
    post = "async (body) => { await fetch('/done'); await fetch('/order', {method: 'POST', body}).catch(() => {}) }"

    async def journey():
        async with Chromium() as chromium, Window.open(chromium, None) as window:
            window.traffic.gate = lambda exchange: setattr(exchange, "once", exchange.body == "commit")
            await window.page.goto(site.url)
            for body in ("plain", "commit"):
                await window.page.evaluate(post, body)
            return window.traffic.exchanges[-1]

    assert LOOP.run_until_complete(journey()).failure
    bodies = [one.body for one in site.requests]
    assert bodies.count("plain") > 1 and bodies.count("commit") == 1


@pytest.mark.parametrize(("setting", "prevents"), [("", True), ("off", False)])
def test_it_can_be_turned_off(monkeypatch, setting, prevents):
    monkeypatch.setenv("TRODDEN_PREVENT_RESENDS", setting)
    commit = Exchange("POST", "https://shop.example/order", "Fetch", once=True)
    assert [one in switches() for one in HTTP_1_ONLY] == [prevents] * 2
    assert bool(Resends().headers_for(commit)) == prevents


@pytest.mark.parametrize(
    ("server", "body", "asks"), [("nginx", "", True), ("waitress", "a=1", True), ("waitress", "", False)]
)
def test_a_server_that_would_wait_for_a_body_is_not_asked_without_one(server, body, asks):
    resends, commit = Resends(), Exchange("DELETE", "https://shop.example/order/7", "Fetch", body, once=True)
    resends.note_server(Exchange("GET", "https://shop.example/", "Document"), server)
    assert bool(resends.headers_for(commit)) == asks
