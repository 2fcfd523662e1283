"""Reads a list or a table through all its pages."""

from dataclasses import replace
from typing import Any

from trodden_runner.engine.command import Command
from trodden_runner.engine.observations import Observations
from trodden_runner.repair.search import Search
from trodden_runner.repair.strategies import pager
from trodden_runner.repair.view import PageView
from trodden_runner.replay.runtime import Runtime
from trodden_taskgraph import limits
from trodden_taskgraph.format.actions import Read
from trodden_taskgraph.format.describe import describe_element
from trodden_taskgraph.match.query import PRESSED
from trodden_taskgraph.match.relocate import Miss
from trodden_taskgraph.snapshot import LiveElement
from trodden_taskgraph.stops import Stop
from trodden_taskgraph.text.words import plain

FIRST_PAGE = ("1", "page 1", "go to page 1", "first", "first page")


class PageTurner:
    def __init__(self, runtime: Runtime, page: PageView, command: Command, action: Read) -> None:
        self._runtime, self._command, self._action = runtime, command, action
        self._search = Search(
            page, runtime.reader, runtime.actor, runtime.guard, reads_everything=bool(command.element.frame)
        )

    async def read_all(self, rows: list[Any]) -> list[Any]:
        """`rows` are those of the first page."""
        search, element, start = self._search, self._command.element, self._runtime.window.page.url
        pages, seen = [rows], {repr(rows)}
        await search.settle()
        while control := pager.next_control(search, element, posting=True):
            if len(seen) >= limits.READ_PAGES:
                raise Stop("too-many", f"more than {limits.READ_PAGES:,} pages")
            await self._turn(control)
            element, rows = await self._read(element)
            if repr(rows) in seen:
                await search.reader.settle(search.read_page, quiet=search.reader.timeouts.next_page)
                element, rows = await self._read(element)
            if repr(rows) in seen:
                break
            seen.add(repr(rows))
            search.tried.add(f"page {len(seen)}")
            # "Load more" keeps the rows that were there.
            pages = [*pages[:-1], rows] if rows[: len(pages[-1])] == pages[-1] else [*pages, rows]
        if len(pages) > 1 and search.page.upcoming:
            await self._return_to(start)
        return [row for page in pages for row in page]

    async def _turn(self, control: LiveElement) -> None:
        observed, site = Observations(self._runtime.window), self._runtime.job.site
        moved = await self._search.move("click", control)
        self._search.moves.clear()  # turning a page is no repair
        if not moved or any(one.blocked and one.kind != "Ping" and site.slot_of(one.url) for one in observed.exchanges):
            why = "it is covered, or sends a request that was not taught as safe"
            raise Stop("meaning-changed", f"more pages behind {describe_element(control)}, but {why}")

    async def _read(self, before: LiveElement) -> tuple[LiveElement, list[Any]]:
        search = self._search
        found = search.find_stored() or search.match()
        element = search.snapshot.by_ref(before.ref) or (None if isinstance(found, Miss) else found.element)
        if element is None:
            said = f"a further page, '{search.snapshot.heading}', without such a {self._action.shape}"
            raise Stop("target-gone", said)
        return element, (await self._runtime.executor.perform(replace(self._command, target=element))).value

    async def _return_to(self, start: str) -> None:
        """The steps that follow were taught on the first page."""
        window, elements = self._runtime.window, self._search.snapshot.elements
        controls = (one for one in elements if one.role in PRESSED and one.shown and "/tr[" not in one.path)
        if window.page.url != start:
            await window.goto(start)
        elif first := next((one for one in controls if plain(one.title) in FIRST_PAGE), None):
            await self._turn(first)
        else:
            await window.navigate("reload")
