"""The requests with which a page loads its data, and the long polls among them."""

from collections.abc import Iterable

from trodden_runner.browser.exchange import SOCKET, Exchange
from trodden_runner.traffic.requests import is_analytics
from trodden_taskgraph.format.site import related

SHORTEST_POLL = 1.5  # seconds
RESTART_SECONDS = 1.0


def is_fetch(exchange: Exchange, page_url: str) -> bool:
    """Whether a script of the page has asked its own site for something."""
    if exchange.kind not in ("XHR", "Fetch") or exchange.blocked or not related(exchange.url, page_url):
        return False
    message = exchange.message
    return message.kind != "control" and message.method != SOCKET and not (exchange.is_write and is_analytics(exchange))


def long_polls(exchanges: Iterable[Exchange]) -> set[str]:
    """The paths that were kept open for long, and were asked for again as soon as they had answered."""
    found, latest = set[str](), dict[str, Exchange]()
    for one in exchanges:
        before, latest[one.path] = latest.get(one.path), one
        ended = before.ends if before else None
        if before and ended and ended - before.started > SHORTEST_POLL and 0 <= one.started - ended < RESTART_SECONDS:
            found.add(one.path)
    return found
