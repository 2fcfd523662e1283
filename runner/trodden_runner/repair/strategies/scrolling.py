"""Looks for a row that its list draws or loads only when scrolled to. That is not drift, so nothing is stored."""

from trodden_runner.engine.waiting import Waiter
from trodden_runner.repair.proposals import PageChanged, Proposal
from trodden_runner.repair.search import Search
from trodden_runner.repair.strategies.pager import has_row, lacks_row
from trodden_taskgraph import limits
from trodden_taskgraph.snapshot import LiveElement


def _rows(search: Search) -> list[LiveElement]:
    """An element of each row that could have the target."""
    return [one for one in search.snapshot.elements if one.listed and not one.hidden and search.query.fits(one)]


async def scroll_to_row(search: Search) -> Proposal:
    rows = _rows(search)
    if not rows or not lacks_row(search) or not search.once(f"scroll {hash(rows[0].nearby)}"):
        return None
    waiter, began_with = Waiter(search.reader), {one.nearby for one in rows}
    rewind = await search.reader.scroll_past(rows, rewind=True)
    for _ in range(limits.READ_PAGES):
        if not (rewind or await search.reader.scroll_past(rows)):
            break
        await waiter.after_scrolling(rows[0])
        await search.read_page()
        if search.find_stored() or has_row(search):
            return PageChanged()
        rows, rewind = _rows(search) or rows, False
    if {one.nearby for one in rows} != began_with:
        search.once(f"scroll {hash(rows[0].nearby)}")  # these are the same list's last rows
    return None
