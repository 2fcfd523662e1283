import asyncio
import json
import threading
from contextlib import asynccontextmanager

import pytest

from bench.server import HANG_UP, Reply
from tests.browsers import LOOP
from tests.lab import Site
from trodden_runner.browser.chromium import Chromium
from trodden_runner.browser.window import Window
from trodden_taskgraph import limits
from trodden_taskgraph.format.site import origin_of

JSON, SCRIPT = {"Content-Type": "application/json"}, {"Content-Type": "text/javascript"}
STRICT = {"Content-Security-Policy": "default-src 'self'"}
CONNECT = """const socket = new WebSocket(`ws://${location.host}/live`, ['chat']);
    await new Promise((open) => (socket.onopen = open));"""
WORK = """(async () => {
    const socket = new WebSocket('ws://' + new URL(location.origin).host + '/live');
    socket.onopen = () => ['bad message', 'good message'].forEach((text) => socket.send(text));
    for (const body of ['bad request', 'good request'])
        await fetch(location.origin + '/api', {method: 'POST', body}).catch(() => {});
})()"""
WORKERS = {
    "dedicated": "new Worker('/work.js')",
    "blob": "new Worker(URL.createObjectURL(new Blob([work])))",
    "nested": "new Worker('/outer.js')",
    "shared": "new SharedWorker('/work.js')",
    "service": "navigator.serviceWorker.register('/work.js')",
}


@pytest.fixture
def site():
    with Site(keep_alive=True) as site:
        yield site


def refuse_bad(exchange):
    return "it is bad" if "bad" in exchange.body + exchange.path or exchange.kind == "Opaque" else None


@pytest.fixture(params=["shell", *(pytest.param(one, marks=pytest.mark.long) for one in ("full", "attached"))])
def visit(request, site):
    """Runs `journey(window)` on the site's front page, in each kind of browser, and returns the exchanges."""
    if request.param == "full":
        request.getfixturevalue("full_chromium")
    port = request.getfixturevalue("own_chrome") if request.param == "attached" else ""
    site.pages |= {"/": "<h1>Home</h1>", "POST /api": Reply("{}", headers=JSON)}

    async def run(journey):
        async with opened(site, port) as window:
            await asyncio.wait_for(journey(window), 20)
        return window.traffic.exchanges

    return lambda journey: LOOP.run_until_complete(run(journey))


@asynccontextmanager
async def opened(site, port=""):
    async with Chromium(cdp=port) as chromium, Window.open(chromium, None) as window:
        window.traffic.gate = refuse_bad
        await window.goto(site.url)
        await window.page.wait_for_load_state()
        yield window


def run_in(page, code, **values):
    return page.evaluate(f"async ({{{', '.join(values)}}}) => {{ {code} }}", values)


def written(site):
    return [one.body for one in site.requests if one.method not in ("GET", "OPTIONS") and one.path != "/draft"]


def last(window, path):
    return next(one for one in reversed(window.traffic.exchanges) if one.path == path)


def test_replies_are_kept_whether_or_not_their_length_is_known(site, visit):
    shared = {"Access-Control-Allow-Origin": "*", "Content-Type": "application/problem+json"}
    site.pages |= {
        "/sized": Reply('{"a": "é"}', headers=JSON),
        "/unsized": Reply('{"a":', 422, shared | {"Set-Cookie": "seen=1"}, more=['"é"}']),
        "/text": "Refused",
        "/big": Reply(json.dumps("x" * limits.REPLY_BYTES), headers=JSON),
        "/big-unsized": Reply(json.dumps("x" * limits.REPLY_BYTES), headers=JSON, more=[]),
        "/old": Reply("", 302, {"Location": "sized"}),
    }
    by_fetch = "return (await (await fetch(url)).text()).length"
    by_xhr = """const request = new XMLHttpRequest(); request.open('GET', url); request.send();
        await new Promise((done) => (request.onload = done)); return request.responseText.length"""

    async def journey(window):
        async def reply(path, code=by_fetch, origin=""):
            assert await run_in(window.page, code, url=origin + path)
            assert await window.traffic.until(lambda: not last(window, path).pending, 2)
            return last(window, path).reply

        for code in (by_fetch, by_xhr):
            assert await reply("/sized", code) == '{"a": "é"}'
            assert await reply("/unsized", code) == '{"a":"é"}'
            assert await reply("/unsized", code, f"http://localhost:{site.port}") == '{"a":"é"}'
            assert await reply("/big", code) == await reply("/big-unsized", code) == ""
        assert last(window, "/unsized").reply_type == "application/problem+json"
        assert "seen=1" in await window.page.evaluate("document.cookie")
        assert await reply("/old") == await reply("/text") == ""
        assert last(window, "/old").location == f"{site.url}/sized"
        site.pages["POST /text"] = site.pages["/text"]
        assert (await reply("/text", by_fetch.replace("url", "url, {method: 'POST'}"))).endswith("Refused")
        await run_in(window.page, "await (await fetch('/unsized')).json(); location = '/done'")
        await window.page.wait_for_url("**/done")
        assert await window.traffic.until(lambda: last(window, "/unsized").reply, 2)

    visit(journey)


def test_a_reply_that_does_not_end_reaches_the_page_at_once(site, visit):
    over = threading.Event()

    def endless():
        over.wait(30)
        yield ""

    async def journey(window):
        for kind in ("application/json", "application/x-ndjson", "text/event-stream"):
            site.pages["POST /feed"] = Reply("[1,", headers={"Content-Type": kind}, more=endless())
            first = "return (await (await fetch('/feed', {method: 'POST'})).body.getReader().read()).value.length"
            assert await run_in(window.page, first) == 3

    try:
        visit(journey)
    finally:
        over.set()


def test_bodies_are_whole_or_marked_as_binary(site, visit, tmp_path):
    (file := tmp_path / "scan.png").write_bytes(b"\x89PNG\xff")
    site.pages["/"] = """<form method=post action=/form enctype=multipart/form-data>
        <input name=a value=first><input type=file name=f><input name=z value=last><button>Go</button></form>"""

    async def journey(window):
        await window.page.set_input_files("[type=file]", file)
        sending = """const post = (url, body, more) => fetch(url, {method: 'POST', body, ...more}).catch(() => {});
            const data = new FormData(document.forms[0]); data.append('b', new Blob(['x']), 'note.txt');
            navigator.sendBeacon('/beacon', new Blob(['said'])); navigator.sendBeacon('/beacon-data', data);
            await post('/data', data); await post('/blob', new Blob(['said'])); await post('/empty', '');
            await post('/bytes', new Uint8Array([255, 1])); await post('/file', data.get('f'));
            await post('/bad-stream', new Blob(['said']).stream(), {duplex: 'half'})"""
        await run_in(window.page, sending)
        await window.page.click("button")
        await window.page.wait_for_url("**/done")

    sent = {one.path: one for one in visit(journey)}
    for path in ("/form", "/data", "/beacon-data"):
        assert all(part in sent[path].body for part in ("first", "scan.png", "last")) and not sent[path].binary
    assert [sent[path].body for path in ("/beacon", "/blob", "/empty")] == ["said", "said", ""]
    assert not any(sent[path].binary for path in ("/beacon", "/blob", "/empty", "/"))
    assert sent["/bytes"].binary and sent["/file"].binary
    assert sent["/bad-stream"].binary or sent["/bad-stream"].body == "said"


def test_socket_messages_pass_the_gate_in_order_and_get_their_replies(site, visit):
    site.pages["/"] = Reply("<h1>Home</h1>", headers=STRICT | {"Set-Cookie": "who=ada"})
    site.socket_answer = lambda text: [f"got {text}"]

    async def journey(window):
        decided = asyncio.get_running_loop().create_future()
        window.traffic.gate = lambda exchange: decided if exchange.body == "slow" else refuse_bad(exchange)
        sending = """const bytes = new Uint8Array([65]); globalThis.socket = socket;
            for (const data of ['slow', 'bad', bytes, new Blob(['B']), 'last']) socket.send(data);
            bytes[0] = 0; return socket.protocol"""
        assert await run_in(window.page, CONNECT + sending) == "chat"
        assert await window.traffic.until(lambda: window.traffic.exchanges[-1].waiting, 5)
        assert not written(site)
        decided.set_result(None)
        assert await window.traffic.until(lambda: "got last" in window.traffic.exchanges[-1].received, 5)
        closing = """socket.send('bye'); socket.close(4001); const state = socket.readyState; socket.send('late');
            return [state, await new Promise((closed) => (socket.onclose = (event) => closed(event.code)))]"""
        assert await run_in(window.page, closing) == [2, 4001]

    sent = [one for one in visit(journey) if one.kind == "WebSocket"]
    assert written(site) == ["slow", "A", "B", "last", "bye"]
    assert {one.cookie for one in site.requests if one.method == "WS"} == {"who=ada"}
    assert [one.body for one in sent if one.binary] == ["A", "B"]
    assert [one.body for one in sent if one.blocked] == ["bad"] and not sent[1].received
    assert sent[0].received[:4] == ["got slow", "got A", "got B", "got last"]
    assert {(one.method, one.url, one.pending) for one in sent} == {("WS", f"{site.url}/live", False)}


def test_frames_and_pop_ups_are_guarded(site, visit):
    site.pages["/"] = "<iframe src=@OTHER/inner></iframe><a href=/inner target=_blank>Open</a>"
    site.pages["/inner"] = f"<script>{WORK}</script>"

    async def journey(window):
        await window.page.click("a")
        assert await window.traffic.until(lambda: len(written(site)) >= 4, 10)

    visit(journey)
    assert sorted(written(site)) == ["good message"] * 2 + ["good request"] * 2


def test_every_kind_of_worker_is_guarded(site, visit):
    site.pages["/work.js"] = Reply(WORK, headers=SCRIPT)
    site.pages["/outer.js"] = Reply("new Worker('/work.js')", headers=SCRIPT)

    async def journey(window):
        for kind, start in WORKERS.items():
            site.requests.clear()
            await run_in(window.page, f"globalThis.{kind} = {start}", work=WORK)
            await window.traffic.until(lambda: {"good message", "good request"} <= {*written(site)}, 5)
            assert sorted(written(site)) == ["good message", "good request"], kind

    assert sum(bool(one.blocked) for one in visit(journey)) == 2 * len(WORKERS)


RELAY = Reply("onactivate = () => clients.claim(); onfetch = (e) => e.respondWith(fetch(e.request))", headers=SCRIPT)
REGISTER = """navigator.serviceWorker.register('/relay.js');
    await new Promise((taken) => (navigator.serviceWorker.oncontrollerchange = taken));"""
POST_BOTH = "for (const body of ['bad', 'good']) await fetch('/api', {method: 'POST', body}).catch(() => {});"


def test_a_request_that_a_service_worker_handles_is_seen_once(site, visit):
    site.pages["/relay.js"] = RELAY
    exchanges = visit(lambda window: run_in(window.page, REGISTER + POST_BOTH))
    assert [(one.body, one.reply) for one in exchanges if one.path == "/api"] == [("bad", ""), ("good", "{}")]
    assert written(site) == ["good"]


def test_a_channel_that_cannot_be_inspected_needs_the_gates_leave(site, visit):
    stream = """const { writable } = await new WebSocketStream(`ws://${location.host}/stream`).opened;
        await writable.getWriter().write('streamed')"""
    # Without candidates the peers never connect, so this sends nothing anywhere.
    channel = "new RTCPeerConnection().createDataChannel('moves')"

    async def journey(window):
        for code in (stream, "await new WebTransport(`https://${location.host}/transport`).ready"):
            assert "did not let" in await run_in(window.page, f"try {{ {code} }} catch (e) {{ return e.message }}")
        await run_in(window.page, channel)
        assert await window.traffic.until(lambda: window.traffic.exchanges[-1].url.endswith("#moves"), 5)
        window.traffic.gate = lambda _: None
        await run_in(window.page, stream)
        assert await window.traffic.until(lambda: written(site), 5)

    opaque = [(one.path, bool(one.blocked)) for one in visit(journey) if one.kind == "Opaque" and one.binary]
    assert opaque == [("/stream", True), ("/transport", True), ("/", True), ("/stream", False)]
    assert written(site) == ["streamed"]


def test_what_a_page_sends_as_it_goes_is_guarded(site, visit):
    site.pages["/"] = """<a href=/ ping=/bad-ping>Again</a><script>
        fetchLater('/bad-later', {method: 'POST', body: 'x'});
        onpagehide = () => {
            navigator.sendBeacon('/bad-beacon', 'x'); fetch('/bad-kept', {method: 'POST', body: 'x', keepalive: true});
        }</script>"""

    async def journey(window):
        def blocked():
            return {one.path for one in window.traffic.exchanges if one.blocked}

        await window.page.click("a")
        await window.traffic.until(lambda: len(blocked()) == 4, 5)
        assert blocked() == {"/bad-ping", "/bad-later", "/bad-beacon", "/bad-kept"}
        await window.page.wait_for_load_state()
        undecided = asyncio.get_running_loop().create_future()
        window.traffic.gate = lambda exchange: undecided if exchange.path == "/held" else refuse_bad(exchange)
        await run_in(window.page, "navigator.sendBeacon('/held', 'x')")
        assert await window.traffic.until(lambda: window.traffic.exchanges[-1].waiting, 5)

    visit(journey)
    LOOP.run_until_complete(asyncio.sleep(0.3))
    assert not written(site)


def send_once(exchange):
    exchange.once = exchange.method == "POST"


def test_a_commit_is_not_sent_again_when_the_server_hangs_up(site, visit):
    site.pages |= {"/": "<form method=post action=/order><button>Go</button></form>", "POST /order": HANG_UP}
    post = "await fetch('/order', {method: 'POST', body}).catch(() => {})"

    async def journey(window):
        await run_in(window.page, "await (await fetch('/done')).text();" + post, body="plain")
        window.traffic.gate = send_once
        await run_in(window.page, "await fetch('/done');" + post, body="once")
        assert last(window, "/order").failure
        await run_in(window.page, "await fetch('/done'); document.forms[0].submit()")
        assert await window.traffic.until(lambda: (one := last(window, "/order")).is_document and one.failure, 5)

    visit(journey)
    assert written(site).count("plain") > 1
    assert [body for body in written(site) if body != "plain"] == ["once", ""]


def test_a_commit_that_is_sent_once_is_otherwise_the_same(site, visit, tmp_path):
    (file := tmp_path / "note.txt").write_text("the file's text")
    upload = "<form method=post action=/form enctype=multipart/form-data><input type=file name=f><button>Go</button>"
    refusals = [Reply("{}", headers=JSON), Reply(status=417)]
    site.pages |= {
        "/": Reply(upload, headers={"Set-Cookie": "step=1"}),
        "POST /form": Reply("", 303, {"Location": "/done", "Set-Cookie": "step=2"}),
        "POST /open": Reply("{}", headers=JSON | {"Access-Control-Allow-Origin": "*"}),  # would fail a preflight
        "POST /old": lambda _: refusals.pop(),
    }
    post = "return (await fetch(url, {method: 'POST', body: 'x'})).status"

    async def journey(window):
        window.traffic.gate = send_once
        await window.page.set_input_files("input", file)
        await window.page.click("button")
        await window.page.wait_for_url("**/done")
        for url in (f"http://localhost:{site.port}/open", "/old"):
            assert await run_in(window.page, post, url=url) == 200

    assert [(one.status, one.reply) for one in visit(journey) if one.path == "/old"] == [(200, "{}")]
    got = {one.path: one for one in site.requests}
    assert "the file's text" in got["/form"].body and got["/old"].body == "x"
    assert "step=1" in got["/form"].cookie and "step=2" in got["/done"].cookie


@pytest.mark.long
def test_the_users_workers_are_guarded_only_at_our_origin_and_only_during_the_run(site, own_chrome):
    site.pages |= {"/": "<h1>Home</h1>", "POST /api": Reply("{}", headers=JSON), "/relay.js": RELAY}
    on_call = f"onconnect = ({{ports: [port]}}) => (port.onmessage = () => {WORK}.then(() => port.postMessage(0)))"
    site.pages["/shared.js"] = Reply(on_call, headers=SCRIPT)
    call = """const { port } = (globalThis.worker ??= new SharedWorker('/shared.js')); port.postMessage(0);
        await new Promise((done) => (port.onmessage = done));"""
    unguarded = ["bad", "bad message", "bad request", "good", "good message", "good request"]

    async def sends(page):
        site.requests.clear()
        await run_in(page, POST_BOTH + call)
        while "good message" not in written(site):
            await asyncio.sleep(0.05)
        return sorted(written(site))

    async def journey():
        async with Chromium(cdp=own_chrome) as user:
            context = (await user.browser()).contexts[0]
            same, other = await context.new_page(), await context.new_page()
            for page, url in ((same, site.url), (other, f"http://localhost:{site.port}")):
                await page.goto(url)
                await run_in(page, REGISTER)
                assert await sends(page) == unguarded
            async with opened(site, own_chrome) as window:
                # The shared worker is older than the run, so its requests are opaque, and none may leave.
                assert await sends(window.page) == ["good", "good message"]
                await other.reload()
                assert await sends(other) == unguarded
                await run_in(other, CONNECT + "socket.send('bad but theirs')")
                assert await window.traffic.until(lambda: "bad but theirs" in written(site), 5)
                assert not any("localhost" in one.url for one in window.traffic.exchanges)
            assert await sends(same) == unguarded

    LOOP.run_until_complete(asyncio.wait_for(journey(), 40))


def test_an_origin_is_the_one_that_the_browser_computes(visit):
    hosts = [
        "straße.example", "STRAẞE.example", "βόλος.example", "ΒΌΛΟΣ.example", "bücher。example", "ｅｘａｍｐｌｅ.com", "☃.example",
        "a\u200db.example", "نامه\u200cای.example", "soft\u00adhyphen.example", "my_host.example", "İ.example", "ex%61mple.com",
        "example.com.", "127.1", "0x7f.0.0.1", "2130706433", "1.2.3.4.5", "[::ffff:127.0.0.1]", "example.com:0080", "a<b.example",
    ]  # fmt: skip
    urls = [f"http://{host}/" for host in hosts]

    async def journey(window):  # the URLs are only parsed, and none is opened
        theirs = await window.page.evaluate("urls => urls.map((url) => URL.parse(url)?.origin ?? '')", urls)
        assert {url: origin_of(url) for url in urls} == dict(zip(urls, theirs, strict=True))

    visit(journey)
