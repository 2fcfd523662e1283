"""Recognizes a rebuilt list by the records in it, which outlive a release."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from trodden_taskgraph.match.rows import folded
from trodden_taskgraph.match.vetoes import SIDE_REGIONS
from trodden_taskgraph.snapshot import LiveElement
from trodden_taskgraph.text.words import short_hash

MOST_RECORDS = 12
WHOLE_ROW, ONE_CELL = "r", "c"  # the prefix of a hash says what was read of each record


@dataclass(frozen=True)
class ListPlace:
    path: str  # of the element that holds the rows
    items: str  # selects what is read of each
    row_tag: str


def records_of(items: Iterable[object]) -> tuple[str, ...]:
    """A hash of the first cell that has a word, for each of a list's first items."""
    rows = [list(filter(None, map(folded, re.split(r"[\t\n]", one)))) for one in items if isinstance(one, str)]
    prefix = WHOLE_ROW if any(len(cells) > 1 for cells in rows) else ONE_CELL
    names = (next((one for one in cells if re.search(r"[^\W\d]{2}", one)), "") for cells in rows[:MOST_RECORDS])
    return tuple(dict.fromkeys(prefix + short_hash(one) for one in names if one))


def lists_with(records: Collection[str], elements: Iterable[LiveElement]) -> list[ListPlace]:
    """Each list that has most of these records."""
    prefix = next(iter(records), "")[:1]
    columns: dict[str, dict[str, str]] = {}  # each record's path, by that path without its numbers
    for one in elements:
        if one.shown and one.region not in SIDE_REGIONS and (key := prefix + short_hash(folded(one.name))) in records:
            columns.setdefault(re.sub(r"\[\d+\]", "", one.path), {})[one.path] = key
    full = (list(paths) for paths in columns.values() if len(set(paths.values())) >= max(2, len(records) * 2 / 3))
    # A cell and the link in it have the same text, and are one list.
    return list({place.path: place for paths in full if (place := _place(paths, prefix == WHOLE_ROW))}.values())


def _place(paths: Sequence[str], whole_row: bool) -> ListPlace | None:
    steps = [one.split("/") for one in paths]
    depth = next(depth for depth, level in enumerate(zip(*steps, strict=True)) if len(set(level)) > 1)
    row_tag, *inner = (steps[0][depth].partition("[")[0], *steps[0][depth + 1 :])
    if not whole_row and any(one[depth + 1 :] != inner for one in steps):
        return None
    cell = [re.sub(r"\[(\d+)\]", r":nth-of-type(\1)", one) for one in inner if not whole_row]
    return ListPlace("/".join(steps[0][:depth]), " > ".join((":scope", row_tag, *cell)), row_tag)
