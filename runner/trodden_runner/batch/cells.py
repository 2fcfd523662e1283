"""The cells and lines that a spreadsheet is read into, whatever its format."""

from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from itertools import islice
from pathlib import Path

from trodden_taskgraph import limits
from trodden_taskgraph.errors import BadInput

HEAD = 30  # how many lines are searched for the header


@dataclass(frozen=True)
class Unusable:
    """A cell whose value cannot be recovered. It is an error only if its column is used."""

    why: str


@dataclass(frozen=True)
class Formatted:
    """A number whose format adds to it, as in `INV-0042`. Only a number parameter takes the bare amount."""

    shown: str
    amount: Decimal


# A Decimal is a cell that the file stores as a number, so its decimal mark is not ambiguous.
Cell = str | Decimal | Formatted | Unusable


@dataclass(frozen=True)
class Line:
    number: int  # as a spreadsheet would show it
    cells: dict[int, Cell]  # only the filled ones, by column from 0
    hidden: bool = False  # for example by a filter
    adds_up: bool = False  # it has a formula that sums its own column

    def cell(self, column: int) -> Cell:
        return self.cells.get(column, "")

    @property
    def titles(self) -> dict[int, str]:
        """The cells as a header's names."""
        return {column: text_of(cell)[:200] for column, cell in self.cells.items()}


def filled(cells: Iterable[tuple[int, Cell]]) -> dict[int, Cell]:
    """Keeps the filled cells, and no more of them than it takes to pass the limit."""
    return dict(islice(((column, cell) for column, cell in cells if cell != ""), limits.COLUMNS + 1))


def text_of(cell: Cell) -> str:
    if isinstance(cell, str):
        return cell
    return "" if isinstance(cell, Unusable) else cell.shown if isinstance(cell, Formatted) else f"{cell:f}"


def too_large(path: Path) -> BadInput:
    return BadInput(f"{path} has more than {limits.ROWS:,} rows or {limits.COLUMNS:,} columns. Split it.")
