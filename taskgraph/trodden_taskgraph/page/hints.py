"""Finds the element that another user's repair points to. It may have come without its words."""

from collections.abc import Mapping

from trodden_taskgraph.format import gaps
from trodden_taskgraph.format.page import Element
from trodden_taskgraph.match.query import Query
from trodden_taskgraph.match.refill import fill_gaps
from trodden_taskgraph.match.rows import in_row
from trodden_taskgraph.page.diff import diff
from trodden_taskgraph.snapshot import LiveElement, Snapshot


def _by_structure(query: Query, snapshot: Snapshot) -> LiveElement | None:
    wanted = query.element
    alike = [one for one in snapshot.elements if one.shown and one.shape == wanted.shape]
    alike = [one for one in alike if gaps.has_gaps(query.row) or in_row(query, one)]
    placed = [one for one in alike if one.path == wanted.path]
    # The same label takes the same room, wherever a longer menu has moved it.
    sized = [one for one in alike if one.box[2:] == wanted.box[2:]]
    both = [one for one in placed if one in sized]
    return next((found[0] for found in (both, sized, placed, alike) if len(found) == 1), None)


def find_hinted(
    element: Element, row: tuple[str, ...], values: Mapping[str, str], snapshot: Snapshot
) -> LiveElement | None:
    query = Query.for_other_element(element, row, values)
    if gaps.is_blank(element.title):
        return _by_structure(query, snapshot)
    found = diff(fill_gaps(query, snapshot), snapshot).element
    return found or (_by_structure(query, snapshot) if gaps.has_gaps(element.title) else None)
