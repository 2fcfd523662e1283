"""Pairs the sent rows that have gone from a file with the new rows that look like corrections of them."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from rapidfuzz import fuzz, process

MOST_CANDIDATES = 20  # for each column of a sent row, which keeps the time linear in the size of the file
NEAR = 80  # the least similarity, out of 100, of a text to the same text with a typing error


@dataclass(frozen=True)
class Values:
    """A row by its filled columns."""

    marks: Mapping[str, str]  # a hash of each value
    texts: Mapping[str, str] = field(default_factory=dict)  # of the text columns, as far as they are still on record

    @property
    def text(self) -> str:
        return " ".join(self.texts[name] for name in sorted(self.texts)).casefold()


def differing(old: Values, new: Values) -> list[str]:
    return [name for name in {**new.marks, **old.marks} if old.marks.get(name) != new.marks.get(name)]


def pair_edits(
    gone: Sequence[Values], come: Mapping[int, Values], replaced: bool, moved_on: Collection[str] = ()
) -> dict[int, int]:
    """For each row of `come` that looks like an edit, the index in `gone` of the row that it was before.

    `replaced` says that the file has none of its sent rows left. It is then probably a new file, so a likeness must
    be stronger, and a row that differs in one of the `moved_on` columns is a new record.
    """
    if not (gone and come):
        return {}
    counts = Counter(cell for one in gone for cell in one.marks.items())
    rated = []
    for place, number in _candidates(gone, come):
        old, new = gone[place], come[number]
        changed = differing(old, new)
        same = [cell for cell in old.marks.items() if cell[0] not in changed]
        is_close = len(changed) <= max(len(same), 1)
        is_typo = all(_is_typo(old.texts.get(name), new.texts.get(name), replaced) for name in changed)
        if replaced:
            is_close = is_close and any(counts[cell] == 1 for cell in same)
        if (is_close or is_typo) and not (replaced and any(name in moved_on for name in changed)):
            rated.append((not is_typo, len(changed), -fuzz.ratio(old.text, new.text), place, number))
    pairs, taken = dict[int, int](), set[int]()
    for *_, place, number in sorted(rated):
        if number not in pairs and place not in taken:
            pairs[number] = place
            taken.add(place)
    return pairs


def _is_typo(old: str | None, new: str | None, replaced: bool) -> bool:
    """In a new file, a text with other digits is the next ticket or invoice."""
    if not (old and new) or (replaced and re.sub(r"\d", "", old) == re.sub(r"\d", "", new)):
        return False
    return fuzz.ratio(old.casefold(), new.casefold()) >= NEAR


def _likenesses(row: Values) -> Iterator[object]:
    """Two rows share one of these if they agree in one column, or in all but one."""
    cells = frozenset(row.marks.items())
    yield hash(cells)
    for cell in cells:
        yield cell
        yield hash(cells - {cell})


def _candidates(gone: Sequence[Values], come: Mapping[int, Values]) -> set[tuple[int, int]]:
    alike = defaultdict[object, list[int]](list)
    for number, row in come.items():
        for likeness in _likenesses(row):
            alike[likeness].append(number)
    texts = {number: row.text for number, row in come.items() if row.texts}
    found, turns = set[tuple[int, int]](), Counter[object]()
    for place, row in enumerate(gone):
        for likeness in _likenesses(row):
            # Each sent row starts one further on, so that many rows which are all alike do not compete for a few.
            start, numbers = turns[likeness], alike.get(likeness, [])
            turns[likeness] += 1
            some = numbers if len(numbers) <= MOST_CANDIDATES else numbers[start : start + 2]
            found.update((place, number) for number in some)
        if row.texts:
            nearest = process.extract(row.text, texts, scorer=fuzz.ratio, score_cutoff=NEAR)
            found.update((place, number) for _, _, number in nearest)
    return found
