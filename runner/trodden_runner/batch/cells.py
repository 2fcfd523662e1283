"""What a file's reader hands on, whatever the file's format."""

from dataclasses import dataclass
from decimal import Decimal


@dataclass(frozen=True)
class Unusable:
    """A cell whose value is lost. That matters only if its column is used."""

    why: str


# A Decimal is a number that the file itself holds as one, so that its decimal mark is in no doubt.
Cell = str | Decimal | Unusable


@dataclass(frozen=True)
class Line:
    number: int  # as a spreadsheet would show it
    cells: list[Cell]
    hidden: bool = False  # by a filter, say

    @property
    def is_blank(self) -> bool:
        return all(cell == "" for cell in self.cells)


def text_of(cell: Cell) -> str:
    return "" if isinstance(cell, Unusable) else cell if isinstance(cell, str) else f"{cell:f}"
