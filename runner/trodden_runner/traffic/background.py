"""Recognizes the writes that belong to no step: those that a site's pages send by themselves, and its log-in's."""

from collections import deque
from collections.abc import Callable, Iterable

from trodden_runner.browser.exchange import Exchange
from trodden_runner.traffic.requests import is_named
from trodden_taskgraph.contract import conventions
from trodden_taskgraph.contract.stored import background_of
from trodden_taskgraph.format.contract import Write
from trodden_taskgraph.format.version import Version

RENEWAL_SECONDS = 5
RECENT_EXCHANGES = 300  # an older one's reply is let go, so that a long run does not keep them all


class Background:
    def __init__(self, version: Version, is_operation: Callable[[Write, Exchange], bool]) -> None:
        self._writes, self._is_operation = background_of(version), is_operation
        self._recent: deque[Exchange] = deque()
        self._untouched: set[str] = set()  # the frames that no step has acted in since they were loaded
        self._logged_in = False  # by the last step. A single-page application then loads its first page
        self._loaded_with: set[tuple[str, str]] = set()  # the URLs and bodies of the POSTs that came with a page

    def note(self, exchange: Exchange, left: bool) -> None:
        self._recent.append(exchange)
        if len(self._recent) > RECENT_EXCHANGES and not (old := self._recent.popleft()).is_write:
            old.reply = ""
        if left and exchange.is_document:
            self._untouched.add(exchange.frame)
        elif left and exchange.method == "POST" and self.is_on_load(exchange):
            self._loaded_with.add((exchange.url, exchange.body))

    def step_began(self, logs_in: bool) -> None:
        self._untouched.clear()
        self._logged_in = logs_in

    def is_on_load(self, exchange: Exchange) -> bool:
        """Whether a script sends it before any step has touched its page. A socket belongs to no frame."""
        untouched = exchange.frame in self._untouched if exchange.frame else bool(self._untouched)
        return (untouched or (self._logged_in and exchange.method == "POST")) and not exchange.is_document

    def repeats_load(self, exchange: Exchange) -> bool:
        """Whether a script sends again just what it sent as its page loaded, as it does to refresh a list."""
        return (
            exchange.method == "POST"
            and not exchange.is_document
            and (exchange.url, exchange.body) in self._loaded_with
        )

    def by_fields(self, exchange: Exchange) -> Write | None:
        """The taught background write that it is, by fields that tell it from a commit at the same address."""
        sent = exchange.message.get
        marked = (one for one in self._writes if one.fields and all(sent(field.path) for field in one.fields))
        return self._first(marked, exchange)

    def by_address(self, exchange: Exchange) -> Write | None:
        """The same for one with no such fields. If its call had no name, one that has a name is another."""
        plain = (one for one in self._writes if not one.fields)
        return self._first((one for one in plain if one.call or one.opaque or not is_named(exchange)), exchange)

    def renews_log_in(self, exchange: Exchange) -> bool:
        """Whether it trades a refresh token for a new log-in, or asks for one just after an HTTP 401."""
        if exchange.method != "POST" or exchange.is_document or not conventions.names_renewal(exchange.path):
            return False
        lapses = (one.ends or 0 for one in self._recent if one.status == 401)
        has_grant = any(conventions.name_words(one) == "refresh token" for one in exchange.message.fields)
        return has_grant or any(exchange.started - when < RENEWAL_SECONDS for when in lapses)

    def _first(self, writes: Iterable[Write], exchange: Exchange) -> Write | None:
        return next((one for one in writes if self._is_operation(one, exchange)), None)
