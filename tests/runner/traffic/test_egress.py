"""127.0.0.1 stands for a network that the operator allows, and 127.0.0.2 for one that is forbidden."""

import asyncio
import os
import socket
from contextlib import asynccontextmanager, closing, suppress

import pytest

from bench.server import Reply
from tests.lab import Site
from trodden_runner.browser.chromium import Chromium
from trodden_runner.browser.errors import Unreachable
from trodden_runner.browser.window import Window
from trodden_runner.traffic import addresses
from trodden_runner.traffic.egress import Bounds, Egress
from trodden_taskgraph.errors import BadInput
from trodden_taskgraph.format.site import origin_of

ALLOWED = ["127.0.0.1/32"]
NOT_GLOBAL = """
    0.0.0.0 0 10.1.2.3 100.64.0.1 127.0.0.1 127.1 2130706433 0x7f000001 0177.0.0.1 0x7f.1 127.0.0.1. 169.254.169.254
    0xa9fea9fe 168.63.129.16 172.16.0.1 192.0.0.192 192.168.1.1 198.18.0.1 224.0.0.1 240.0.0.1 255.255.255.255
    :: ::1 [::1] fe80::1 fe80::1%eth0 fec0::1 fd00:ec2::254 ff02::1 ff0e::1 2001:db8::1 ::10.0.0.1 ::ffff:10.0.0.1
    ::ffff:7f00:1 ::ffff:0:10.0.0.1 64:ff9b::169.254.169.254 64:ff9b:1::a00:1 2002:a00:1:: 2002:7f00:1:: 2001::a00:1
""".split()  # noqa: SIM905


@pytest.mark.parametrize("host", NOT_GLOBAL)
def test_an_address_that_is_not_global_is_out_of_reach_however_it_is_spelled(host):
    assert not addresses.is_reachable(addresses.literal(host))


@pytest.mark.parametrize("host", ["93.184.216.34", "2606:2800::1", "::ffff:93.184.216.34", "64:ff9b::93.184.216.34"])
def test_a_global_address_is_in_reach(host):
    assert addresses.is_reachable(addresses.literal(host))


def test_an_operator_allows_a_network_and_no_more():
    allowed = addresses.networks(["10.20.0.0/16", "fd12::/16"])
    hosts = ["10.20.3.4", "::ffff:10.20.3.4", "fd12::1", "10.21.0.1", "fd13::1", "127.0.0.1"]
    assert [addresses.is_reachable(addresses.literal(one), allowed) for one in hosts] == [True] * 3 + [False] * 3
    assert addresses.literal("town.example") is None
    with pytest.raises(BadInput, match="CIDR"):
        addresses.networks(["intranet"])


class Names:
    """A resolver. Each name has its answers in turn, and then keeps to the last."""

    def __init__(self, **answers):
        self.answers, self.asked = {f"{name}.test": list(turns) for name, turns in answers.items()}, []

    async def __call__(self, host):
        self.asked.append(host)
        if not (turns := self.answers.get(host)):
            raise socket.gaierror(host)
        return (turns.pop(0) if len(turns) > 1 else turns[0]).split()


class Trap:
    """A port that only notes whether anything came, by TCP or by UDP."""

    def __init__(self, host, port=0, kind=socket.SOCK_STREAM):
        self.socket = socket.socket(type=kind)
        self.socket.bind((host, port))
        self.socket.setblocking(False)
        if kind == socket.SOCK_STREAM:
            self.socket.listen(100)
        self.port = self.socket.getsockname()[1]
        self.address = f"{host}:{self.port}"

    def close(self):
        self.socket.close()

    @property
    def sprung(self):
        with suppress(BlockingIOError):
            self.socket.accept()[0].close() if self.socket.type == socket.SOCK_STREAM else self.socket.recv(1)
            return True
        return False


@pytest.fixture
def inside():
    with closing(Trap("127.0.0.2")) as trap:
        yield trap


async def ask(egress, text):
    reader, writer = await asyncio.open_connection("127.0.0.1", egress.port)
    with closing(writer), suppress(ConnectionError):
        writer.write(text.encode())
        return (await asyncio.wait_for(reader.read(), 30)).decode()
    return ""


def get(url, *headers):
    return "\r\n".join([f"GET {url} HTTP/1.1", *headers, "", ""])


def through(origins, *texts, resolver=None, allowed=ALLOWED, **bounds):
    async def main():
        async with Egress(origins, allowed, resolver or Names(), Bounds(**bounds)) as egress:
            return [await ask(egress, text) for text in texts], egress.refused

    return asyncio.run(main())


def test_a_request_and_a_tunnel_reach_the_tasks_site(site):
    own, names = f"town.test:{site.port}", Names(town=["127.0.0.1"])
    post = f"POST http://{own}/save?a=1 HTTP/1.1\r\nContent-Length: 3\r\n\r\nb=2"
    tunnel = f"CONNECT {own} HTTP/1.1\r\n\r\nGET /done HTTP/1.0\r\n\r\n"
    (saved, tunnelled), refused = through([f"http://{own}"], post, tunnel, resolver=names)
    assert "303" in saved and site.posts == [{"path": "/save?a=1", "b": "2"}]
    assert tunnelled.startswith("HTTP/1.1 200") and "All done" in tunnelled and not refused


def test_loopback_is_forbidden_unless_it_is_allowed(site):
    replies, refused = through([site.url], get(f"{site.url}/done"), allowed=[])
    assert replies == [""] and not site.requests and refused == {site.url: "127.0.0.1 is not a public address"}


def test_another_origin_is_refused_before_its_name_is_looked_up(site):
    names = Names(town=["127.0.0.1"], other=["127.0.0.1"])
    with Site() as neighbour:
        hosts = [f"other.test:{site.port}", f"town.test:{neighbour.port}"]
        texts = [text for host in hosts for text in (get(f"http://{host}/"), f"CONNECT {host} HTTP/1.1\r\n\r\n")]
        replies, refused = through([f"http://town.test:{site.port}"], *texts, resolver=names)
    assert not any(replies) and not names.asked and not site.requests and not neighbour.requests
    assert {refused[f"http://{host}"] for host in hosts} == {"it is not one of the task's sites"}


@pytest.mark.parametrize("host", ["127.0.0.2", "127.2", "0x7f000002", "2130706434", "[::ffff:127.0.0.2]", "both.test"])
def test_a_task_cannot_name_a_forbidden_address_as_its_own(inside, host):
    own = f"{host}:{inside.port}"
    texts = get(f"http://{own}/"), f"CONNECT {own} HTTP/1.1\r\n\r\n"
    replies, refused = through([f"http://{own}"], *texts, resolver=Names(both=["127.0.0.1 127.0.0.2"]))
    assert not any(replies) and not inside.sprung and "not a public address" in refused[origin_of(f"http://{own}")]


def test_a_name_cannot_be_rebound(site):
    own, names = f"http://town.test:{site.port}", Names(town=["127.0.0.1", "127.0.0.2"])
    with closing(Trap("127.0.0.2", site.port)) as inside:
        replies, _ = through([own], *[get(f"{own}/done")] * 3, resolver=names)
        assert all("All done" in reply for reply in replies) and names.asked == ["town.test"] and not inside.sprung


def test_what_is_malformed_or_too_large_goes_nowhere(site):
    host = f"127.0.0.1:{site.port}"
    texts = [
        "\x16\x03\x01\r\n\r\n",
        get("/done"),
        get(f"ftp://{host}/done"),
        get(f"http://ada@{host}/done"),
        get("http://127.0.0.1:99999/"),
        get(f"{site.url}/done", "A: b\nHost: other.test"),
        get(f"{site.url}/done", "Content-Length: -1"),
        get(f"{site.url}/done", "Transfer-Encoding: chunked"),
        get(f"{site.url}/done", "Content-Length: 0", "Content-Length: 5"),
        get(f"{site.url}/done", "A: " + "b" * 3000),
        get("http://unknown.test/"),
        f"CONNECT {host}/x HTTP/1.1\r\n\r\n",
        f"GET {site.url}/done HTTP/1.1\r\n",
    ]
    origins = [site.url, "http://unknown.test"]
    (*replies, good), _ = through(origins, *texts, get(f"{site.url}/done"), head_bytes=2000, open_seconds=2)
    assert not any(replies) and "All done" in good and len(site.requests) == 1


def test_a_site_hears_only_the_request_that_was_checked():
    async def main():
        heard = asyncio.Future()

        async def listen(reader, writer):
            with closing(writer):
                heard.set_result(await reader.read())

        async with await asyncio.start_server(listen, "127.0.0.1", 0) as server:
            host = f"127.0.0.1:{server.sockets[0].getsockname()[1]}"
            async with Egress([f"http://{host}"], ALLOWED, Names()) as egress:
                await ask(egress, get(f"http://{host}/a", "Host: other.test", "A: b") + get("http://other.test/b"))
                assert (await heard).decode() == get("/a", f"Host: {host}", "A: b", "Connection: close")

    asyncio.run(main())


def test_bytes_are_bounded_over_the_whole_run(site):
    site.pages["/big"] = "x" * 300_000
    replies, refused = through([site.url], *[get(f"{site.url}/big")] * 3, total_bytes=400_000)
    assert len(replies[0]) > 300_000 and len(replies[1]) < 100_000 and not replies[2]
    assert len(site.requests) == 2 and "400000 bytes" in refused[site.url]


def test_connections_are_bounded_in_number_and_in_time(site):
    async def main(silent):
        bounds = Bounds(connections=1, connection_seconds=2)
        async with Egress([site.url, f"http://{silent.address}"], ALLOWED, Names(), bounds) as egress:
            reader, writer = await asyncio.open_connection("127.0.0.1", egress.port)
            with closing(writer):
                writer.write(f"CONNECT {silent.address} HTTP/1.1\r\n\r\n".encode())
                await reader.readuntil(b"\r\n\r\n")
                assert not await ask(egress, get(f"{site.url}/done"))
                assert await asyncio.wait_for(reader.read(), 30) == b""
            assert "All done" in await ask(egress, get(f"{site.url}/done"))

    with closing(Trap("127.0.0.1")) as silent:
        asyncio.run(main(silent))


@asynccontextmanager
async def guarded(origins, names, *more):
    async with (
        Egress(origins, ALLOWED, names) as egress,
        Chromium(arguments=[*more, *egress.arguments()]) as chromium,
        Window.open(chromium, None) as window,
    ):
        yield egress, window


# Each way out ends with the name of the event that it led to.
WAYS_OUT = """async (host) => {
    const url = `http://${host}/`
    const ended = (thing) => new Promise((done) => { thing.onload = thing.onopen = thing.onerror = (event) => done(event.type) })
    const add = (tag, fields) => ended(document.body.appendChild(Object.assign(document.createElement(tag), fields)))
    const fetching = (url) => `fetch('${url}', {mode: 'no-cors'}).then(() => 'load', () => 'error')`
    const script = (text) => URL.createObjectURL(new Blob([text], {type: 'text/javascript'}))
    const said = (port) => new Promise((done) => { port.onmessage = (event) => done(event.data) })
    navigator.sendBeacon(url + 'beacon')
    add('link', {rel: 'preconnect', href: url})
    add('script', {type: 'speculationrules', text: JSON.stringify({prefetch: [{urls: [url + 'next']}], prerender: [{urls: [url + 'then']}]})})
    window.open(url + 'tab')
    await add('iframe', {src: url + 'frame'})
    await navigator.serviceWorker.register('/worker.js')
    const service = said(navigator.serviceWorker);
    (await navigator.serviceWorker.ready).active.postMessage(url)
    return Promise.all([
        add('img', {src: url + 'image'}),
        add('script', {src: url + 'script'}),
        add('link', {rel: 'stylesheet', href: url + 'style'}),
        add('link', {rel: 'prefetch', href: url + 'prefetch'}),
        add('img', {src: '/away?' + url}),
        eval(fetching(url)),
        eval(fetching(`https://${host}/`)),
        eval(fetching('/away?' + url)),
        ended(new WebSocket(`ws://${host}/`)),
        ended(new WebSocket(`wss://${host}/`)),
        ended(new EventSource(url)),
        said(new Worker(script(`${fetching(url)}.then(postMessage)`))),
        said(new SharedWorker(script(`onconnect = (event) => ${fetching(url)}.then((how) => event.ports[0].postMessage(how))`)).port),
        service,
    ])
}"""
SERVICE_WORKER = "onmessage = (event) => fetch(event.data, {mode: 'no-cors'}).then(() => 'load', () => 'error').then((how) => event.source.postMessage(how))"


@pytest.mark.long
def test_a_page_has_no_way_past_the_guard(site, inside, monkeypatch):
    undoing = " --proxy-server=direct:// --proxy-bypass-list=*"
    monkeypatch.setenv("TRODDEN_BROWSER_ARGS", os.environ["TRODDEN_BROWSER_ARGS"] + undoing)
    site.pages["/away"] = lambda request: Reply("", 302, {"Location": request.target.partition("?")[2]})
    site.pages["/worker.js"] = Reply(SERVICE_WORKER, 200, {"Content-Type": "text/javascript"})
    named = f"intranet.test:{inside.port}"

    async def main(neighbour):
        own = [site.url, f"http://{named}", f"http://{inside.address}"]
        async with guarded(own, Names(intranet=["127.0.0.2"])) as (egress, window):
            for host in (inside.address, named, neighbour.address, f"localhost:{neighbour.port}"):
                await window.page.goto(f"{site.url}/done")
                assert set(await asyncio.wait_for(window.page.evaluate(WAYS_OUT, host), 60)) == {"error"}
                assert f"http://{host}" in egress.refused
            with pytest.raises(Unreachable):
                await window.goto(f"{site.url}/away?http://{inside.address}/")

    with closing(Trap("127.0.0.1")) as neighbour:
        asyncio.run(main(neighbour))
        assert not inside.sprung and not neighbour.sprung


@pytest.mark.long
def test_the_tasks_own_site_works_under_a_name_that_only_the_guard_knows(site):
    site.pages["/"] = "<script src=/app.js></script><form method=post action=/save><input name=a value=1><button>Go"
    site.pages["/app.js"] = Reply("document.title = 'Loaded'", 200, {"Content-Type": "text/javascript"})
    own = f"http://town.test:{site.port}"

    async def main():
        async with guarded([own], Names(town=["127.0.0.1"])) as (_, window):
            await window.page.goto(own)
            assert await window.page.title() == "Loaded"
            site.socket_answer = lambda text: [text]
            talk = "const s = new WebSocket('/socket'); s.onopen = () => s.send('a=2'); s.onmessage = () => done()"
            await window.page.evaluate(f"new Promise((done) => {{ {talk} }})")
            await window.page.click("button")
            await window.page.wait_for_url(f"{own}/done")

    asyncio.run(main())
    assert site.posts == [{"path": "/socket", "a": "2"}, {"path": "/save", "a": "1"}]


CALL = """async (urls) => {
    const call = new RTCPeerConnection({iceServers: [{urls, username: 'a', credential: 'b'}]})
    call.createDataChannel('')
    await call.setLocalDescription()
    while (call.iceGatheringState != 'complete') await new Promise((done) => setTimeout(done, 50))
}"""


@pytest.mark.long
def test_webrtc_sends_nothing_around_the_guard(site, inside):
    async def main(udp):
        async with guarded([site.url], Names()) as (_, window):
            await window.page.goto(f"{site.url}/done")
            servers = [f"stun:{udp.address}", f"turn:{udp.address}", f"turn:{inside.address}?transport=tcp"]
            await asyncio.wait_for(window.page.evaluate(CALL, servers), 30)

    with closing(Trap("127.0.0.2", kind=socket.SOCK_DGRAM)) as udp:
        asyncio.run(main(udp))
        assert not udp.sprung and not inside.sprung


@pytest.mark.parametrize(
    "given", ["--no-proxy-server", "-no-proxy-server", "--proxy-pac-url=x", "--proxy-auto-detect", "--"]
)
def test_a_setting_that_would_turn_the_proxy_off_is_refused(given, monkeypatch):
    async def main():
        async with Egress([]) as egress:
            egress.arguments()

    monkeypatch.setenv("TRODDEN_BROWSER_ARGS", f"--lang=en {given}")
    with pytest.raises(BadInput, match="Remove it"):
        asyncio.run(main())


@pytest.mark.long
@pytest.mark.usefixtures("full_chromium")
def test_a_browser_whose_proxy_is_turned_off_anyway_reaches_nothing(site, inside):
    async def main():
        async with guarded([site.url], Names(), "--no-proxy-server") as (_, window):
            for url in (site.url, f"http://localhost:{site.port}", f"http://{inside.address}"):
                await window.new_tab(0)
                with pytest.raises(Unreachable, match="NAME_NOT_RESOLVED"):
                    await window.goto(url)

    asyncio.run(main())
    assert not site.requests and not inside.sprung
