"""Reads all the rows of a list or a table, including those that are drawn or loaded only when it is scrolled."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from trodden_runner.browser.reader import PageReader
from trodden_runner.engine.waiting import Waiter
from trodden_taskgraph import limits
from trodden_taskgraph.format.blocks import REMARK
from trodden_taskgraph.snapshot import LiveElement

SAME_LINE = 2  # pixels


@dataclass(frozen=True)
class Row:
    value: Any  # a text, or a table's cells by their headers
    offset: int  # from the top of the whole list


@dataclass(frozen=True)
class Rows:
    rows: Sequence[Row] = ()
    headers: Sequence[str] = ()
    total: int = 0  # of the whole list, if its markup says
    cut_short: bool = False  # scrolling would have brought more

    @property
    def values(self) -> list[Any]:
        """A table with nothing but a remark, such as "No invoices yet", is empty."""
        values = [one.value for one in self.rows]
        return [] if all(isinstance(one, dict) and REMARK in one for one in values) else values


@dataclass(frozen=True)
class ListReader:
    reader: PageReader
    waiter: Waiter
    element: LiveElement
    items: str | None  # the selector of a list's items, or None for a table
    column: str = ""

    async def drawn(self) -> Rows | None:
        """None if the element holds no such list."""
        if (found := json.loads(await self.reader.call_on(self.element, "readRows", self._options))) is None:
            return None
        return Rows([Row(**one) for one in found["rows"]], found["headers"], found["total"])

    async def whole(self, most_loads: int) -> Rows | None:
        """Scrolls through the list. An endless one is cut short when it has fetched rows `most_loads` times."""
        if await self._scroll(rewind=True):
            await self.waiter.after_scrolling(self.element)
        found, loads, scrolls = await self.drawn(), 0, 0
        while found:
            if moved := await self._scroll():
                loads += await self.waiter.after_scrolling(self.element)
            elif not await self.waiter.at_end_of_list(self.element):
                break
            earlier, scrolls = found.values, scrolls + 1
            if (now := await self.drawn()) and now.rows:
                found = replace(found, rows=joined(found.rows, now.rows), total=now.total)
            if not moved and len(found.values) == len(earlier):
                break
            loads += not moved
            if loads > most_loads or scrolls >= limits.READ_PAGES:
                found = replace(found, cut_short=True)
                break
        if scrolls and await self._scroll(rewind=True):
            await self.waiter.until_drawn(self.element)  # the steps that follow were taught on its first rows
        return found

    @property
    def _options(self) -> dict[str, Any]:
        return {"table": self.items is None, "items": self.items, "column": self.column}

    async def _scroll(self, rewind: bool = False) -> bool:
        return bool(await self.reader.call_on(self.element, "scrollRows", self._options, rewind))


def joined(earlier: Sequence[Row], drawn: Sequence[Row]) -> list[Row]:
    """The rows that are drawn now, after the earlier ones above them. Equal rows are told apart by their offsets."""
    # A list that measures its rows only once they are drawn moves them all.
    shifts = (one.offset - last.offset for last in earlier[-1:] for one in drawn if one.value == last.value)
    shift, first = min(shifts, key=abs, default=0), min(one.offset for one in drawn)
    moved = (Row(one.value, one.offset + shift) for one in earlier)
    return [*(one for one in moved if one.offset < first - SAME_LINE), *drawn]
