"""The requests with which a page loads its data, and the long polls among them."""

from collections.abc import Iterable

from trodden_runner.browser.exchange import SOCKET, Exchange
from trodden_runner.traffic.requests import is_analytics, same_path
from trodden_taskgraph.format import gaps
from trodden_taskgraph.format.site import related

SHORTEST_POLL = 1.5  # seconds
RESTART_SECONDS = 1.0


def is_fetch(exchange: Exchange, page_url: str) -> bool:
    """Whether a script of the page has asked its own site for something."""
    if exchange.kind not in ("XHR", "Fetch") or exchange.blocked or not related(exchange.url, page_url):
        return False
    message = exchange.message
    return message.kind != "control" and message.method != SOCKET and not (exchange.is_write and is_analytics(exchange))


def same_fetch(taught: str, path: str) -> bool:
    """Ids may differ. A shared task has few of such a path's words, and any word may stand in a gap."""
    ours, theirs = taught.split("/"), path.split("/")
    if len(ours) == len(theirs):
        taught = "/".join(other if gaps.is_blank(one) else one for one, other in zip(ours, theirs, strict=True))
    return same_path(taught, path)


def long_polls(exchanges: Iterable[Exchange]) -> set[str]:
    """The paths that were kept open for long, and were asked for again as soon as they had answered."""
    found, latest = set[str](), dict[str, Exchange]()
    for one in exchanges:
        before, latest[one.path] = latest.get(one.path), one
        ended = before.ends if before else None
        if before and ended and ended - before.started > SHORTEST_POLL and 0 <= one.started - ended < RESTART_SECONDS:
            found.add(one.path)
    return found
