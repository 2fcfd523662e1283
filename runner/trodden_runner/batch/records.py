"""Tells records from the other lines that reports have: titles, totals and footers.

Those come in every language, so they are known by their sums, their blank cells and the look of their columns.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import takewhile

from trodden_runner.batch.cells import Cell, Line, text_of
from trodden_taskgraph.text import amounts

NEIGHBOURS = 50  # how many records a line is compared with
LONGEST_FOOTER = 10  # in lines
# These words only add to the evidence.
_TOTAL = r"\b((grand |sub-?)?totals?|sum|(gesamt|zwischen)?summe|gesamt|totaal|totale|somme)\b"


def _look(cell: Cell) -> tuple[bool, ...]:
    """Whether a cell has digits, has letters, and is a code or a number with no spaces. E-mail addresses look alike."""
    if re.fullmatch(r"\S+@\S+", text := text_of(cell)[:200]):
        return False, True, True
    return tuple(bool(re.search(part, text)) for part in (r"\d", r"[^\W\d]", r"^\S*\d\S*$"))


def _words(cell: Cell) -> int:
    return len(text_of(cell).split())


def _oddities(line: Line, others: Sequence[Line]) -> tuple[bool, bool]:
    """Whether a cell is of another type than its whole column, and whether one is a much longer text."""
    retyped = wordy = False
    for column, cell in line.cells.items():
        if known := [other.cells[column] for other in others if column in other.cells]:
            looks = set(map(_look, known))
            retyped |= len(looks) == 1 and _look(cell) not in looks
            wordy |= _words(cell) >= max(map(_words, known)) + 2
    return retyped, wordy


def _gaps(line: Line, others: Sequence[Line]) -> tuple[int, int]:
    """Of the columns that all the others fill, how many the line leaves blank, and how many there are."""
    usual = set(others[0].cells).intersection(*(one.cells for one in others)) if others else set()
    return len(usual - line.cells.keys()), len(usual)


def record_above(above: Sequence[Line], header: Line, lines: Sequence[Line]) -> Line | None:
    """Returns a line above the header that looks like those below it, as after sorting a table with its header."""
    below, width = lines[:NEIGHBOURS], len(header.cells)
    fewest = min((len(one.cells) for one in below), default=width)
    for place, line in enumerate(above):
        # Sorting leaves no empty row, so a line that is set off by one must match the records more closely.
        adjoins = header.number - line.number == len(above) - place
        least = max(min(width // 2 + 1, fewest), min(width, 2)) if adjoins else max(fewest, 3)
        shared = line.cells.keys() & header.cells.keys()
        columns = {column: [one.cells[column] for one in below if column in one.cells] for column in shared}
        numeric = [column for column, cells in columns.items() if cells and all(_look(one)[0] for one in cells)]
        if len(shared) >= least and all(_look(line.cells[column])[0] for column in numeric):
            return line
    return None


def _amounts(line: Line) -> dict[tuple[int, str], Decimal]:
    found: dict[tuple[int, str], Decimal] = {}
    for column, cell in line.cells.items():
        if isinstance(cell, Decimal):
            found |= {(column, mark): cell for mark in amounts.MARKS}
        elif not re.match(r"0\d", text := text_of(cell)):
            found |= {(column, mark): amount for mark, amount in amounts.readings(text).items()}
    return found


class _Run:
    """Consecutive records, and what their columns add up to."""

    def __init__(self) -> None:
        self.lines: list[Line] = []
        self.sums = defaultdict[tuple[int, str], Decimal](Decimal)
        self.terms = Counter[tuple[int, str]]()
        self.first: dict[tuple[int, str], Decimal] = {}

    def add(self, line: Line, own: dict[tuple[int, str], Decimal]) -> None:
        self.lines.append(line)
        for key, amount in own.items():
            self.sums[key] += amount
            self.terms[key] += amount != 0
            self.first.setdefault(key, amount)

    def is_summed_by(self, line: Line, own: dict[tuple[int, str], Decimal], at_edge: bool) -> bool:
        if not (sums := {key: amount for key, amount in own.items() if amount and amount == self.sums.get(key)}):
            return False
        terms, labels = max(self.terms[key] for key in sums), {key: text_of(one) for key, one in line.cells.items()}
        named = any(re.search(_TOTAL, label, re.I) for label in labels.values())
        # Excel's subtotals repeat their group's name, as in "North Total".
        group = {column: text_of(cell) for column, cell in self.lines[-1].cells.items()}
        of_group = any(
            f" {group[column]} " in f" {labels[column]} " != f" {group[column]} " for column in group.keys() & labels
        )
        if gaps := _gaps(line, self.lines[-NEIGHBOURS:])[0]:
            return named or of_group or (terms > 1 and (at_edge or gaps > 1 or max(map(abs, sums.values())) >= 10))
        # In a full row, a sum such as 10, 20, 30 is likely to be chance.
        telling = any(
            self.terms[key] > 1
            and amount != 3 * self.first[key]
            and len(amount.normalize().as_tuple().digits) + self.terms[key] > 4
            for key, amount in sums.items()
        )
        return ((named or of_group) and (terms > 1 or named == of_group)) or (at_edge and telling)


def _totals(lines: Sequence[Line], last: Line) -> Iterator[Line]:
    everything, section, rest = _Run(), _Run(), _Run()
    for line in lines:
        own, label = _amounts(line), text_of(line.cells[min(line.cells)])
        only_word = re.fullmatch(rf"{_TOTAL}\s*:?", label, re.I)
        if (
            (line.adds_up and (line is last or _gaps(line, everything.lines[-NEIGHBOURS:])[0]))
            or (only_word and (line is last or _gaps(line, everything.lines[-NEIGHBOURS:] or lines[1:2])[0]))
            or any(run.is_summed_by(line, own, line is last) for run in (everything, section))
        ):
            section = _Run()
            yield line
        else:
            for run in (everything, section) if line is lines[0] else (everything, section, rest):
                run.add(line, own)
    if rest.lines and rest.is_summed_by(lines[0], _amounts(lines[0]), at_edge=False):
        yield lines[0]


def _is_remark(line: Line, others: Sequence[Line], at_edge: bool, set_off: bool) -> bool:
    if not any(map(str.isalnum, "".join(map(text_of, line.cells.values())))):  # such as dashes, or a code fence
        return all(isinstance(cell, str) for cell in line.cells.values())
    (gaps, usual), (retyped, wordy) = _gaps(line, others), _oddities(line, others)
    if not gaps:
        return at_edge and retyped + wordy + set_off > 1 and len(line.cells) <= 1 + set_off
    if len(line.cells) == 1 and (gaps > 1 or retyped or wordy):
        return True
    return at_edge and (set_off or ((retyped or wordy) and 2 * gaps >= usual))


def _remarks(lines: Sequence[Line]) -> Iterator[Line]:
    body = [line for line in lines if len(line.cells) > 1] or lines
    # Lines at the end that are much emptier than the records, or that follow the only empty row.
    breaks = [place for place in range(1, len(lines)) if lines[place].number > lines[place - 1].number + 1]
    apart = lines[breaks[0] :] if len(breaks) == 1 and len(lines) - breaks[0] <= min(breaks[0], LONGEST_FOOTER) else []
    fullest = max(len(line.cells) for line in lines)
    sparse = takewhile(lambda line: 2 * len(line.cells) <= fullest or fullest == 1, lines[: -LONGEST_FOOTER - 1 : -1])
    set_off = {line.number for line in apart}
    footer = set_off | {lines[-1].number} | ({line.number for line in sparse} if fullest > 1 else set())
    records = [line for line in body if line.number not in footer][:NEIGHBOURS]
    for line in lines:
        at_edge = line.number in footer or line is lines[0]
        if at_edge or len(line.cells) == 1 < fullest:
            others = [one for one in records if one is not line]
            if _is_remark(line, others, at_edge, line.number in set_off):
                yield line


def non_records(lines: Sequence[Line]) -> dict[int, str]:
    """Returns what each line that seems to be no record looks like, by its number."""
    if not lines:
        return {}
    found = {line.number: "a remark or a footer" for line in _remarks(lines)}
    last = next((line for line in reversed(lines) if line.number not in found), lines[-1])
    return found | {line.number: "a total" for line in _totals(lines, last)}
