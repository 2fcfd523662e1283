"""The right steps of a task, and whether a given step is one of the next."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from trodden_taskgraph.text import template

INPUTS = ("fill", "choose", "tick")
BLANK = re.compile(rf"\{{({template.NAME})\}}")
SECRET = "{password}"  # the approver sees a secret's name, never its value

Values = dict[str, str]


@dataclass(frozen=True)
class Move:
    """A step. A right one has at most one cell of its row; the texts of a stored one may have blanks."""

    do: str
    label: str
    row: tuple[str, ...] = ()
    value: str = ""


def _plain(label: str) -> str:
    return " ".join(label.split()).rstrip(" :*").replace("’", "'")


def _bound(pattern: str, text: str, values: Values, flags: int = 0) -> Values | None:
    """`values`, with whatever more it takes for the pattern to spell the text."""
    parts = BLANK.split(pattern)
    found = re.fullmatch("(.+)".join(map(re.escape, parts[::2])), text, flags)
    if not found:
        return None
    more = dict(values)
    agree = all(more.setdefault(name, said) == said for name, said in zip(parts[1::2], found.groups(), strict=True))
    return more if agree else None


def fit(move: Move, right: Move, values: Values) -> Values | None:
    """The values with which the move is the right one, if there are any."""
    if move.do != right.do or (found := _bound(_plain(move.label), _plain(right.label), values, re.I)) is None:
        return None
    for cell in right.row:
        fits = (_bound(_plain(own), cell, found, re.I) for own in move.row)
        if (found := next((one for one in fits if one is not None), None)) is None:
            return None
    if SECRET in (move.value, right.value):
        return found if move.value == right.value else None
    return _bound(move.value, right.value, found)


@dataclass(frozen=True)
class Course:
    """What is left of each right route that agrees with the steps so far."""

    routes: tuple[tuple[Move, ...], ...]

    @property
    def finished(self) -> bool:
        return () in self.routes

    def _options(self) -> Iterator[tuple[Move, tuple[Move, ...]]]:
        """Each move that may come next, with what is left after it. A form's fields may be filled in any order."""
        for route in self.routes:
            fields = next((n for n, move in enumerate(route) if move.do not in INPUTS), len(route))
            for n in range(min(fields or 1, len(route))):
                yield route[n], route[:n] + route[n + 1 :]

    @property
    def next(self) -> list[Move]:
        return list(dict.fromkeys(move for move, _ in self._options()))

    def after(self, right: Move) -> "Course":
        return Course(tuple(dict.fromkeys(rest for move, rest in self._options() if move == right)))

    def follow(self, moves: Sequence[Move], values: Values) -> tuple[list["Course"], Values] | None:
        """If the moves can be exactly the next right ones: the course after each, and the values that make them so."""
        if not moves:
            return [], values
        for right in self.next:
            if (found := fit(moves[0], right, values)) is not None:
                course = self.after(right)
                if rest := course.follow(moves[1:], found):
                    return [course, *rest[0]], rest[1]
        return None


def filled(move: Move, values: Mapping[str, str]) -> Move:
    def fill(text: str) -> str:
        return BLANK.sub(lambda blank: values.get(blank[1]) or blank[0], text)

    return replace(move, label=fill(move.label), row=tuple(map(fill, move.row)), value=fill(move.value))
