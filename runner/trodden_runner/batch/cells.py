"""The cells and lines that a spreadsheet is read into, whatever its format."""

from dataclasses import dataclass
from decimal import Decimal


@dataclass(frozen=True)
class Unusable:
    """A cell whose value cannot be recovered. It is an error only if its column is used."""

    why: str


# A Decimal is a cell that the file stores as a number, so its decimal mark is not ambiguous.
Cell = str | Decimal | Unusable


@dataclass(frozen=True)
class Line:
    number: int  # as a spreadsheet would show it
    cells: list[Cell]
    hidden: bool = False  # for example by a filter

    @property
    def is_blank(self) -> bool:
        return all(cell == "" for cell in self.cells)


def text_of(cell: Cell) -> str:
    return "" if isinstance(cell, Unusable) else cell if isinstance(cell, str) else f"{cell:f}"
