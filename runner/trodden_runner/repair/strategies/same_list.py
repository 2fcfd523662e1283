"""Finds the list that a step reads by what it holds, since the element around its rows seldom has a label."""

from trodden_runner.engine.lists import ListReader, Rows
from trodden_runner.engine.waiting import Waiter
from trodden_runner.repair.proposals import Found, Proposal
from trodden_runner.repair.search import Search
from trodden_taskgraph.format.actions import Read
from trodden_taskgraph.match.query import bind
from trodden_taskgraph.match.rows import in_row
from trodden_taskgraph.page.lists import lists_with
from trodden_taskgraph.snapshot import LiveElement
from trodden_taskgraph.text.words import plain

MOST_TRIED = 20


async def by_contents(search: Search) -> Proposal:
    action, query = search.step.action, search.query
    if (
        not isinstance(action, Read)
        or action.shape == "value"
        or not search.once(f"list {search.snapshot.signature()}")
    ):
        return None
    if search.node.taught.headers:
        found = [
            one for one in _like_taught(search, search.snapshot.elements) if await _has_taught_headers(search, one)
        ]
        return Found(found[0], "it is the one table with the taught columns") if len(found) == 1 else None
    if "." in (items := search.node.taught.items):
        alike = _like_taught(search, search.snapshot.elements)
        found = [one for one in alike if (rows := await _rows(search, one, items)) and rows.values]
        if len(found) == 1 and not _is_elsewhere(search, found[0]):
            return Found(found[0], "it is the one list with items of the taught class")
    if not (classes := query.element.attributes.get("class")):
        return None
    page = await search.reader.read_page(content="div", read=True, notes=True)
    found = [
        one for one in page.elements if one.shown and one.attributes.get("class") == classes and in_row(query, one)
    ]
    if len(found) != 1 or (query.element.label and found[0].label != query.element.label):
        return None
    search.use(page)
    return Found(found[0], "it is the one list with the taught class")


async def by_records(search: Search) -> Proposal:
    """The list has been rebuilt, but still has the records that it had when it was taught."""
    records = search.node.taught.records
    if len(records) < 2 or search.query.row or not search.once(f"records {search.snapshot.signature()}"):
        return None
    page = await search.reader.read_page(content="div", read=True, notes=True)
    if len(places := lists_with(records, page.elements)) != 1:
        return None
    (place,) = places
    page = await search.reader.read_page(content=place.row_tag, read=True)
    rows = [one for one in page.elements if one.path.rpartition("/")[0] == place.path and one.tag == place.row_tag]
    # A header or a toolbar may stand among the rows. Then they have no class in common.
    classes = [set(one.attributes.get("class", "").split()) for one in rows if one.shown]
    if place.row_tag not in ("li", "tr") and any(classes) and not set.intersection(*classes):
        return None
    tag = place.path.rpartition("/")[2].partition("[")[0]
    page = await search.reader.read_page(content=tag, read=True, notes=True)
    holder = next((one for one in page.elements if one.path == place.path), None)
    if holder is None or _is_elsewhere(search, holder):
        return None
    search.use(page)
    return Found(holder, "it has the records that the taught list had", items=place.items)


def _like_taught(search: Search, elements: tuple[LiveElement, ...]) -> list[LiveElement]:
    taught = search.query.element
    alike = (one for one in elements if one.shown and one.tag == taught.tag and one.role == taught.role)
    return [one for one in alike if in_row(search.query, one)][:MOST_TRIED]


async def _rows(search: Search, element: LiveElement, items: str | None) -> Rows | None:
    column = bind(search.node.taught.column, search.page.values)
    return await ListReader(search.reader, Waiter(search.reader), element, items, column).drawn()


async def _has_taught_headers(search: Search, element: LiveElement) -> bool:
    taught, action = bind(search.node.taught, search.page.values), search.step.action
    rows = await _rows(search, element, None if isinstance(action, Read) and action.shape == "table" else taught.items)
    before, now = ({plain(one) for one in headers} - {""} for headers in (taught.headers, rows.headers if rows else ()))
    return 3 * len(before & now) >= 2 * len(before) > 0 and not _is_elsewhere(search, element)


def _is_elsewhere(search: Search, element: LiveElement) -> bool:
    """Two lists of one page may be built alike, such as paid and unpaid invoices."""
    section = search.query.element.section[:1]
    headings = {plain(one.text) for one in search.snapshot.notes if one.heading}
    return bool(section and element.section) and section != element.section[:1] and len(headings) > 1
