"""Checks that a record which a parameter has picked from a list has no namesake on the list's other pages."""

import re
from collections.abc import Sequence

from trodden_runner.engine.observations import Observations
from trodden_runner.engine.waiting import LastAction
from trodden_runner.repair.search import Search
from trodden_runner.repair.strategies import pager
from trodden_runner.replay.runtime import Runtime
from trodden_runner.replay.state import StepState
from trodden_taskgraph import limits
from trodden_taskgraph.contract.stored import contract_of
from trodden_taskgraph.format.actions import Click
from trodden_taskgraph.format.base import names_in
from trodden_taskgraph.language import means_continue
from trodden_taskgraph.match.rows import folded, in_row, name_has_values, value_pattern
from trodden_taskgraph.match.vetoes import SIDE_REGIONS
from trodden_taskgraph.page import totals
from trodden_taskgraph.snapshot import LiveElement
from trodden_taskgraph.stops import Stop

ALWAYS_READ = 10  # pages. A longer list is read only as far as is needed to see that its keys do not repeat
ENOUGH_FOR_ORDER = 20  # rows. Fewer could be in order by chance

Cells = tuple[str, ...]


async def check_other_pages(runtime: Runtime, state: StepState, search: Search, target: LiveElement) -> bool:
    """Stops at a namesake. Returns whether pages were turned, so that the target must be found again."""
    names = names_in(state.step.target) - set(state.node.taken)
    keys = [state.run.values[name] for name in sorted(names & state.run.values.keys())]
    if not (keys and target.listed) or target.role == "option" or target.region in SIDE_REGIONS:
        return False
    # Where the server keeps the page's state, turning a page cannot be told from a write.
    is_opaque = any(write.opaque for node in runtime.job.version.body for write in contract_of(node).writes)
    if runtime.job.validation or is_opaque or _is_id(keys, target):
        return False
    pages = OtherPages(runtime, search, target, keys)
    return await pages.check()


def is_same_row(one: LiveElement, other: LiveElement) -> bool:
    """Numbers are left out, since a cell such as "5 seconds ago" changes by itself."""
    first, second = (re.sub(r"\d+", "", "|".join(each.nearby)) for each in (one, other))
    return first == second or one.attributes.get("href", "#") == other.attributes.get("href") != "#"


def _is_id(keys: Sequence[str], target: LiveElement) -> bool:
    """A value by which the site itself addresses the record is unique."""
    address = re.split(r"[/?&=#]", target.attributes.get("href", ""))
    return any(key in address and re.search(r"\d", key) for key in keys)


def _in_order(texts: Sequence[str]) -> bool:
    return len(texts) >= ENOUGH_FOR_ORDER and list(texts) in (sorted(texts), sorted(texts, reverse=True))


class OtherPages:
    def __init__(self, runtime: Runtime, search: Search, target: LiveElement, keys: Sequence[str]) -> None:
        self._runtime, self._target, self._keys = runtime, target, keys
        self._by_menu = bool(search.inherited)  # other rows do not show the target until their own menu is opened
        self._search = Search(search.page, runtime.reader, runtime.actor, runtime.guard, reads_everything=True)
        self._urls = [runtime.window.page.url]

    async def check(self) -> bool:
        await self._search.read_page()
        first = self._rows()
        known = self._runtime.other_pages
        # A later step may pick from the same list. By then, leaving the page would lose what has been ticked.
        if first not in known:
            known[first] = await self._read_others(first)
            await self._return(first)
        if twin := next(filter(self._is_namesake, known[first]), None):
            row = " | ".join(filter(None, twin.nearby)) or twin.title
            raise self._stop(f"here, and again on another page of the list ({row[:200]})")
        return len(self._urls) > 1

    def _stop(self, where: str) -> Stop:
        remedy = "Pick the record by a value that only it has, such as its number, or do this one by hand"
        stop = Stop("ambiguous", f"'{self._keys[0]}' {where}. {remedy}", nearest=(self._target,))
        stop.about_values = stop.has_remedy = True
        return stop

    def _elements(self) -> list[LiveElement]:
        shown = (one for one in self._search.snapshot.elements if one.listed and one.shown)
        return [
            one for one in shown if (one.region, bool(one.layer)) == (self._target.region, bool(self._target.layer))
        ]

    def _rows(self) -> tuple[Cells, ...]:
        """The cells of each row. A pager's own numbers are often items of a list too, and are left out."""
        depth = self._target.path.count("/")
        alike = (one for one in self._elements() if self._by_menu or one.path.count("/") == depth)
        return tuple({one.row: one.nearby for one in alike if one.role == self._target.role or self._by_menu}.values())

    def _is_namesake(self, other: LiveElement) -> bool:
        query, target = self._search.query, self._target
        same_control = self._by_menu or (other.role, folded(other.title)) == (target.role, folded(target.title))
        href = other.attributes.get("href", "")
        is_pinned = other.nearby == target.nearby and len(href) > 1 and href == target.attributes.get("href")
        return same_control and not is_pinned and in_row(query, other) and name_has_values(query, other)

    def _next_control(self) -> LiveElement | None:
        search = self._search
        if (control := pager.next_control(search, self._target)) is None:
            return pager.forward_arrow(search, self._target) if self._total() else None
        # A wizard has a "Next" too, which the task presses itself.
        later = (node.step.target.name for _, node in search.page.upcoming if node.step.target)
        is_wizards = any(
            name == control.title or (means_continue(name) and means_continue(control.title)) for name in later
        )
        return None if is_wizards and not pager.last_page(search, control) else control

    def _total(self) -> int:
        rows = len(self._rows())
        return total if (total := totals.stated_total(self._search.snapshot, rows)) > rows else 0

    def _keys_are_unique(self, rows: Sequence[Cells]) -> bool:
        """Whether the list is sorted by the key, so that namesakes are neighbours, or the key is an identifier."""
        if any(re.search(r"[\d@]", key) for key in self._keys):
            return True
        pattern = value_pattern(self._keys[0])
        columns = [place for place, cell in enumerate(self._target.nearby) if pattern.search(cell)]
        return any(_in_order([folded(row[place]) for row in rows if place < len(row)]) for place in columns)

    async def _read_others(self, first: tuple[Cells, ...]) -> list[LiveElement]:
        """The controls in the rows of the pages that follow. The pages before this one did not have the row."""
        search, seen, rows, others = self._search, [first], list(first), list[LiveElement]()
        while control := self._next_control():
            pages = max(len(seen) + 1, pager.last_page(search, control))
            if pages > ALWAYS_READ and len(seen) > 1 and self._keys_are_unique(rows):
                break
            if len(seen) >= limits.LIST_PAGES:
                raise self._stop(f"in a list of over {limits.LIST_PAGES} pages, where it may stand twice")
            before = {one.row for one in self._elements()}
            if not await self._turn(control) or (now := self._rows()) in seen:
                break
            kept = len(seen[-1]) if now[: len(seen[-1])] == seen[-1] else 0  # "Load more" keeps the rows that it had
            elements = self._elements()
            if kept:
                fresh = [one for one in elements if one.row not in before]
                elements = fresh if len(fresh) < len(elements) else [one for one in fresh if one.nearby in now[kept:]]
            others += elements
            rows += now[kept:]
            seen.append(now)
            search.tried.add(f"page {len(seen)}")
        return others

    async def _turn(self, control: LiveElement) -> bool:
        search, observed, before = self._search, Observations(self._runtime.window), self._rows()
        moved = await search.move("click", control)
        search.moves.clear()  # turning a page is no repair
        await self._runtime.executor.tools.waiter.wait(
            LastAction(Click(do="click"), observed.began), search.step.action
        )
        await search.read_page()
        if moved and self._rows() in (before, ()):
            await search.reader.settle(
                search.read_page, lambda _: self._rows() not in (before, ()), quiet=search.reader.timeouts.next_page
            )
        self._urls.append(self._runtime.window.page.url)
        return moved

    async def _return(self, first: tuple[Cells, ...]) -> None:
        """Goes back the way it came where it can, since that keeps a filter and what has been entered."""
        search, window = self._search, self._runtime.window
        for _ in range(len(self._urls) - 1):
            if self._rows()[: len(first)] == first:
                return
            if window.page.url != self._urls[0]:
                await window.navigate("back")
                await search.settle()
            elif not (control := pager.previous_control(search, self._target)) or not await self._turn(control):
                break
        if self._rows()[: len(first)] != first:
            await window.reopen(self._urls[0])
            await search.settle()
