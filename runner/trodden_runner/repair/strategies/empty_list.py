"""Recognizes a list that is not drawn because it has no rows. That is a result, and not a break."""

from trodden_runner.engine.lists import ListReader
from trodden_runner.engine.waiting import Waiter
from trodden_runner.repair.proposals import NoRows, Proposal
from trodden_runner.repair.search import Search
from trodden_taskgraph.format.actions import Read
from trodden_taskgraph.match.vetoes import SIDE_REGIONS
from trodden_taskgraph.page.diff import same_name_elements
from trodden_taskgraph.page.totals import empty_notice


async def no_rows(search: Search) -> Proposal:
    action, page, reader = search.step.action, search.snapshot, search.reader
    if not isinstance(action, Read) or action.shape == "value" or page.busy or reader.window.status >= 400:
        return None
    failed = any(one.status >= 400 or one.failure for one in reader.window.traffic.exchanges[-1:])
    if failed or not (search.page.has_taught_heading or search.query.record_picked):
        return None
    # A list with no items has no height, so it counts as hidden.
    for element in same_name_elements(search.query, page.elements)[:1]:
        items = None if action.shape == "table" else search.node.taught.items
        rows = await ListReader(reader, Waiter(reader), element, items).drawn()
        if rows and not rows.values and not element.name:
            return NoRows("the list is empty")
    notice = empty_notice(page)
    # Beside rows of any kind, such a line may be about another list, and this one may have been rebuilt.
    records = (one for one in page.notes if one.row and one.region not in SIDE_REGIONS and one is not notice)
    has_rows = any(not {"li", "tr", "article"}.isdisjoint(one.place.split("/")) for one in records)
    if notice and not has_rows and notice.section in ("", *search.query.element.section, page.heading):
        return NoRows(f"the page says '{notice.text}'")
    return None
