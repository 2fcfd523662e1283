"""Completes the reading of a list or a table: through all its pages, or with word that it has more."""

from dataclasses import replace
from typing import Any

from trodden_runner.engine.command import Command
from trodden_runner.engine.executor import Performed
from trodden_runner.engine.lists import Rows
from trodden_runner.engine.observations import Observations
from trodden_runner.engine.waiting import LastAction
from trodden_runner.repair.search import Search
from trodden_runner.repair.strategies import pager
from trodden_runner.repair.view import PageView
from trodden_runner.replay.runtime import Runtime
from trodden_runner.replay.state import StepState
from trodden_runner.result import ListRead
from trodden_runner.traffic.requests import recent_replies
from trodden_taskgraph import limits
from trodden_taskgraph.contract.listings import total_in_replies
from trodden_taskgraph.format.actions import Click, Read
from trodden_taskgraph.format.blocks import REMARK
from trodden_taskgraph.format.describe import describe_element
from trodden_taskgraph.language import page_number
from trodden_taskgraph.match.query import bind
from trodden_taskgraph.match.relocate import Miss
from trodden_taskgraph.page import totals
from trodden_taskgraph.page.columns import column_named
from trodden_taskgraph.snapshot import LiveElement
from trodden_taskgraph.stops import Stop
from trodden_taskgraph.text import shaping, template
from trodden_taskgraph.text.words import plain

FIRST_PAGE = ("1", "page 1", "go to page 1", "first", "first page")


async def complete_read(runtime: Runtime, state: StepState, performed: Performed, action: Read) -> StepState:
    first = performed.result.rows
    if first is None or state.page is None or runtime.job.validation:
        return state.with_outputs({action.output: _kept(action, performed.result.value, first)})
    pages = Pages(runtime, state.page, performed.command, action)
    total = await pages.total(first)
    rows, has_more = await pages.read_all(first, total) if action.every_page else (first.values, pages.has_more(first))
    headers = (
        runtime.secrets.scrubbed(_wanted_columns(action) or list(first.headers)) if action.shape == "table" else []
    )
    read = ListRead(len(rows), len(rows) >= total if total else not has_more, total or None, tuple(headers))
    if action.every_page and not read.complete:
        raise Stop("partial-read", f"{read}, and no way to the rest")
    if action.every_page and total and len(_records(rows)) > total:
        raise Stop("partial-read", f"{len(rows)} rows where the site counts {total}, so the list changed meanwhile")
    value = str(len(rows)) if action.shape == "count" else _kept(action, rows, first)
    return state.with_outputs({action.output: value}).with_learned(lists={action.output: read})


def _wanted_columns(action: Read) -> list[str]:
    return [template.render(one, {}) for one in action.columns]


def _kept(action: Read, value: Any, rows: Rows | None) -> Any:
    """What the step keeps of what it has read. A renamed column keeps its chosen name."""
    if (wanted := _wanted_columns(action)) and rows and value:
        headers = list(dict.fromkeys((*rows.headers, *(key for row in _records(value) for key in row))))
        columns = {name: column_named(headers, name, wanted) for name in wanted}
        return [{name: row.get(column, "") for name, column in columns.items()} for row in _records(value)]
    if not action.keep or value is None:
        return value
    if isinstance(value, list):
        return [_kept(action, item, None) for item in value]
    try:
        return shaping.shaped(value, action.keep, action.plain_pattern)
    except ValueError as error:
        stop = Stop("value-not-accepted", f"the text '{value[:200]}', {error}. Change what the step keeps of it")
        stop.has_remedy = True
        raise stop from None


def with_no_rows(state: StepState) -> StepState:
    """For a list that the site has left out. Its headers are the taught ones."""
    action = state.step.action
    assert isinstance(action, Read)
    read = ListRead(
        0,
        headers=bind(action.columns or state.node.taught.headers, state.run.values) if action.shape == "table" else (),
    )
    value = "0" if action.shape == "count" else []
    return state.with_outputs({action.output: value}).with_learned(lists={action.output: read})


class Pages:
    def __init__(self, runtime: Runtime, page: PageView, command: Command, action: Read) -> None:
        self._runtime, self._command, self._action = runtime, command, action
        self._search = Search(page, runtime.reader, runtime.actor, runtime.guard, reads_everything=True)

    async def total(self, first: Rows) -> int:
        """How many rows the site says that the list has, or 0."""
        page, rows = await self._search.read_page(), _records(first.values)
        replies = recent_replies(self._runtime.window.traffic.exchanges)
        return (totals.stated_total(page, len(rows)) or first.total or total_in_replies(replies, rows)) * bool(rows)

    def has_more(self, first: Rows) -> bool:
        control = pager.next_control(self._search, self._command.element, posting=True)
        return first.cut_short or (
            bool(first.values) and control is not None and page_number(control.title) in (None, 2)
        )

    async def read_all(self, first: Rows, total: int) -> tuple[list[Any], bool]:
        """The rows of every page, and whether the list shows that it has more all the same."""
        search, element, start = self._search, self._command.element, self._runtime.window.page.url
        pages, seen = [first.values], {repr(first.values)}

        def next_control() -> LiveElement | None:
            if total and sum(len(_records(one)) for one in pages) == total:
                return None
            control = pager.next_control(search, element, posting=True)
            return control or (pager.forward_arrow(search, element) if total else None)

        first_page, last_page = await search.settle(), 0
        while control := next_control():
            last_page = last_page or pager.last_page(search, control)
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
        # A record that comes or goes meanwhile moves the later ones to other pages, so one is missed or read twice.
        size, count = len(_records(first.values)), sum(len(_records(one)) for one in pages)
        if len(pages) > 1 and (change := totals.changed_count(first_page, search.snapshot, size, count)):
            stop = Stop("partial-read", "that the list went from {} to {} rows meanwhile. Run it again".format(*change))
            stop.has_remedy = True
            raise stop
        if len(pages) > 1 and search.page.upcoming:
            await self._return_to(start)
        return [row for page in pages for row in page], first.cut_short or (not total and len(seen) < last_page)

    async def _turn(self, control: LiveElement) -> None:
        observed, site = Observations(self._runtime.window), self._runtime.job.site
        moved = await self._search.move("click", control)
        self._search.moves.clear()  # turning a page is no repair
        turned = LastAction(Click(do="click"), observed.began, fetches=self._search.node.taught.fetches)
        await self._runtime.executor.tools.waiter.wait(turned, self._action)
        await self._search.read_page()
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
        window = self._runtime.window
        controls = (one for one in pager.controls_of(self._search) if "/tr[" not in one.path)
        if window.page.url != start:
            await window.goto(start)
        elif first := next((one for one in controls if plain(one.title) in FIRST_PAGE), None):
            await self._turn(first)
        else:
            await window.navigate("reload")


def _records(rows: list[Any]) -> list[Any]:
    return [one for one in rows if not (isinstance(one, dict) and REMARK in one)]
