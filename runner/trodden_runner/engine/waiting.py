"""Waits for what an action has set off, before the next action relies on it.

A page that looks quiet may be waiting for a debounce or a slow reply. So this follows the causes: the timers that
the action has set, and the requests that came after it.
"""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

from trodden_runner.browser.exchange import SOCKET, Exchange
from trodden_runner.browser.reader import PageReader
from trodden_runner.traffic.fetches import is_fetch, long_polls, same_fetch
from trodden_runner.traffic.requests import carries
from trodden_taskgraph.format.actions import Action, Assert, Fill, Read
from trodden_taskgraph.format.step import Fetch
from trodden_taskgraph.snapshot import LiveElement
from trodden_taskgraph.text import template

RECENT_EXCHANGES = 100
TIMER_SECONDS = 6  # the page itself ends its wait for timers within this
LATE_SECONDS = 1  # by how much a taught request may start later than it did


@dataclass(frozen=True)
class LastAction:
    action: Action
    began: float
    values: Mapping[str, str] = field(default_factory=dict)
    fetches: Sequence[Fetch] | None = None  # those that followed it when it was taught; None while it is taught


class Waiter:
    def __init__(self, reader: PageReader) -> None:
        self._reader, self._window, self._timeouts = reader, reader.window, reader.timeouts
        self._unanswered: set[str] = set()  # the paths that were waited for in vain

    async def wait(self, last: LastAction, following: Action | None) -> None:
        """`following` is the next action. A read has no later check, so it waits for everything."""
        reads, typed = isinstance(following, Read), isinstance(last.action, Fill)
        if isinstance(following, Assert):
            return  # it waits by itself, and may be about a passing state
        waited = False
        if reads or (typed and not isinstance(following, Fill)):
            waited = await self._reader.each_frame("timersFired", reads, seconds=TIMER_SECONDS)
        waited |= await self._until_begun(last)
        waited |= await self._until_answered(last, everything=reads or last.fetches is None)
        if reads:
            await self._until_socket_answers(last)
            await self._reader.settle(partial(self._reader.read_page, only=()), lambda page: not page.busy)
        if waited or (reads and any(not one.is_document for one in self._since(last))):
            await self.until_drawn()

    async def until_drawn(self, within: LiveElement | None = None) -> None:
        """Waits until the page, with its text, has stopped changing."""
        reader, deadline = self._reader, time.monotonic() + self._timeouts.rendering * 6
        while await reader.change(self._timeouts.rendering, within) and time.monotonic() < deadline:
            pass

    async def after_scrolling(self, within: LiveElement) -> bool:
        """Waits for the rows that scrolling brings. True if the page had to fetch them."""
        began = time.monotonic() - self._timeouts.rendering
        await self.until_drawn(within)
        return await self._until_loaded(within, began)

    async def at_end_of_list(self, within: LiveElement) -> bool:
        """Waits for the timers that scrolling has set, and for what they fetch. False if there were none."""
        began = time.monotonic() - self._timeouts.rendering
        if not await self._reader.each_frame("timersFired", True, seconds=TIMER_SECONDS):
            return False
        if not await self._until_loaded(within, began):
            await self.until_drawn(within)
        return True

    async def _until_loaded(self, within: LiveElement, began: float) -> bool:
        if fetched := bool(self._fetches(began)):
            await self._until_answered(LastAction(Read(do="read", output="rows"), began), everything=True)
            await self.until_drawn(within)
        return fetched

    def _since(self, last: LastAction) -> list[Exchange]:
        return [one for one in self._window.traffic.exchanges[-RECENT_EXCHANGES:] if one.started >= last.began]

    def _fetches(self, since: float = 0) -> list[Exchange]:
        recent, url = self._window.traffic.exchanges[-RECENT_EXCHANGES:], self._window.page.url
        return [one for one in recent if one.started >= since and is_fetch(one, url)]

    async def _until_begun(self, last: LastAction) -> bool:
        """Waits for the requests that the page made only after a pause when it was taught."""
        late = [one for one in last.fetches or () if one.delay]

        def has_begun() -> bool:
            made = self._fetches(last.began)
            # On another release, they may have other addresses.
            is_all = len({one.path for one in made}) >= len(last.fetches or ())
            return is_all or all(any(_is_taught(one, [fetch], last) for one in made) for fetch in late)

        if not late or has_begun():
            return False
        await self._reader.read_page(frames=False, only=())  # the pause is counted from when the page has loaded
        await self._window.traffic.until(has_begun, max(one.delay for one in late) + LATE_SECONDS)
        return True

    async def _until_answered(self, last: LastAction, everything: bool) -> bool:
        taught = last.fetches or ()
        polls, needed = [one for one in taught if one.long_poll], [one for one in taught if not one.long_poll]
        typed = [template.render(last.action.value, last.values)] if isinstance(last.action, Fill) else []

        def pending() -> list[Exchange]:
            made = self._fetches(0 if everything else last.began)
            endless = long_polls(made) | self._unanswered
            return [
                one for one in made
                if one.pending and (carries(one, typed) or _is_taught(one, needed, last)
                or (everything and one.path not in endless and not _is_taught(one, polls, last)))
            ]  # fmt: skip

        if everything or (needed and any(one.is_document for one in self._since(last))):
            await self._reader.read_page(frames=False, only=())  # a page that is still loading has made none yet
        if not pending():
            return False
        await self._until_none(pending, self._timeouts.page if needed else self._timeouts.unknown_request)
        self._unanswered.update(one.path for one in pending())
        return True

    async def _until_none(self, pending: Callable[[], list[Exchange]], seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while not await self._window.traffic.until(lambda: not pending(), self._timeouts.any_request / 2):
            if time.monotonic() > deadline:
                return
            if (waiting := pending()) and not await self._reader.each_frame("isFetching"):
                for one in (one for one in waiting if not one.is_write):
                    one.ends = one.ends or time.monotonic()  # the page has given it up
                return

    async def _until_socket_answers(self, last: LastAction) -> None:
        """An application that keeps its state on the server draws the new rows when that has answered."""
        for sent in [one for one in self._since(last) if one.method == SOCKET and one.is_write and not one.blocked][
            -1:
        ]:
            await self._window.traffic.until(lambda: sent.received, self._timeouts.request)  # noqa: B023
            await self._reader.settle(quiet=2 * self._timeouts.quiet)


def _is_taught(exchange: Exchange, fetches: Sequence[Fetch], last: LastAction) -> bool:
    return any(same_fetch(template.render(one.path, last.values), exchange.path) for one in fetches)
