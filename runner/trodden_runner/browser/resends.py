"""Keeps Chromium from sending a request again when its connection breaks.

Chromium resends any request whose reused connection closes before a reply's headers came. No DevTools command turns
that off, closes idle connections or even shows the second copy. But an interim "100 Continue" counts as headers, so
the request asks for one. In HTTP/2 and HTTP/3 Chromium drops interim replies unseen, so it is started without those.

The request still leaves from Chromium. Playwright's `route.fetch` never resends, but it would bypass the system's
proxy and certificates, and cannot see a form's files.
"""

from trodden_runner.browser.exchange import Exchange
from trodden_taskgraph import settings
from trodden_taskgraph.format.site import origin_of

EXPECTATION_FAILED = 417
HTTP_1_ONLY = ("--disable-http2", "--disable-quic")


def prevents_resends() -> bool:
    return settings.is_on("prevent_resends", unset=True, unclear=True)


class Resends:
    def __init__(self) -> None:
        self._enabled = prevents_resends()
        self._refusing: set[str] = set()  # origins that have refused the question
        self._needing_body: set[str] = set()  # origins that would wait for ever for a body, if there is none

    def headers_for(self, exchange: Exchange) -> list[dict[str, str]] | None:
        """The headers to send in place of the request's own, if they differ."""
        if not (self._enabled and exchange.once) or origin_of(exchange.url) in self._refusing:
            return None
        if not (exchange.body or exchange.binary) and origin_of(exchange.url) in self._needing_body:
            return None
        # Chromium adds the cookies itself, as they are when the request leaves.
        kept = {name: value for name, value in exchange.headers.items() if name.lower() != "cookie"}
        return [{"name": name, "value": value} for name, value in (kept | {"Expect": "100-continue"}).items()]

    def note_server(self, exchange: Exchange, server: str) -> None:
        """HTTP allows the question only before a body. Most servers answer it anyway; Waitress never replies."""
        if server.lower().startswith("waitress"):
            self._needing_body.add(origin_of(exchange.url))

    def note_refusal(self, exchange: Exchange) -> None:
        self._refusing.add(origin_of(exchange.url))
