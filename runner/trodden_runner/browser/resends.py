"""Keeps Chromium from sending a request again when its connection breaks.

Chromium resends any request whose reused connection closes before a reply's headers came, and no DevTools command
turns that off or gives a request a new connection. But an interim "100 Continue" counts as headers, so the request
asks for one. It still leaves from Chromium, with its cookies, proxy, certificates and files.

That does not help with a server that ignores the question, nor in HTTP/2 and HTTP/3, where Chromium drops interim
replies unseen.
"""

from trodden_runner.browser.exchange import Exchange
from trodden_taskgraph.format.site import origin_of

EXPECTATION_FAILED = 417
Headers = list[dict[str, str]]


class Resends:
    def __init__(self) -> None:
        self._pointless: set[str] = set()  # origins that speak a later HTTP, or have refused the question

    def note_reply(self, exchange: Exchange, headers: Headers) -> None:
        """Later versions of HTTP write every header's name in lower case, and have no Connection header."""
        names = [one["name"] for one in headers]
        is_later = names and all(name == name.lower() for name in names) and "connection" not in names
        if is_later and exchange.url.startswith("https:"):
            self._pointless.add(origin_of(exchange.url))

    def headers_for(self, exchange: Exchange) -> Headers | None:
        """The headers to send in place of the request's own, if they differ."""
        if not exchange.once or origin_of(exchange.url) in self._pointless:
            return None
        # Chromium adds the cookies itself, as they are when the request leaves.
        kept = {name: value for name, value in exchange.headers.items() if name.lower() != "cookie"}
        return [{"name": name, "value": value} for name, value in (kept | {"Expect": "100-continue"}).items()]

    def note_refusal(self, exchange: Exchange) -> None:
        self._pointless.add(origin_of(exchange.url))
