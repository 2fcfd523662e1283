"""Whether an element is in the row that a step means. Data is compared exactly: Jo Park is not Jo Parker."""

import re
import unicodedata

from trodden_taskgraph.format.page import Element
from trodden_taskgraph.language import ideas, mentions
from trodden_taskgraph.match.query import Query
from trodden_taskgraph.text.words import plain


def folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def value_pattern(value: str) -> re.Pattern[str]:
    """Returns a pattern that finds the value where it is not part of a longer word, number, code or address."""
    return re.compile(rf"(?<!\w)(?<!\w[-./@,]){re.escape(value)}(?![-./@,]?\w)", re.I)


def is_exactly(text: str, key: str) -> bool:
    return folded(key) in (folded(text), *map(folded, re.split(r"[·•|]", text)))


def contains_key(text: str, key: str, expected: frozenset[str]) -> bool:
    """Whether the text is the key, perhaps among expected words: 'Invoice INV-7' is, but 'Report (copy)' is not."""
    if folded(key) not in folded(text):
        return False
    if is_exactly(text, key):
        return True
    rest, found = value_pattern(folded(key)).subn(" ", folded(text))
    return bool(found) and all(idea in expected or mentions(idea, "generic") for idea in ideas(rest))


def _wrong_column(query: Query, candidate: Element, key: str) -> bool:
    """Whether the key is in another column than the taught one, as a price or a manager's name might be."""
    taught, cells = query.element, candidate.nearby
    pattern = value_pattern(folded(key))
    was = dict(zip(query.row, query.cells, strict=False)).get(key, ())
    places = [was, [n for n, cell in enumerate(cells) if pattern.search(folded(cell))]]
    if not all(places):
        return False
    before, now = (
        {plain(one.columns[n]) for n in found if n < len(one.columns)} - {""}
        for one, found in zip((taught, candidate), places, strict=True)
    )
    if before & set(map(plain, candidate.columns)):
        return not before & now
    if now and now <= set(map(plain, taught.columns)):
        return True
    if set(places[0]) & set(places[1]):
        return False
    # Without headers, compare the cell's position, provided that the rows still have the same structure.
    same_build = len({tuple(re.findall(r"/([\w-]+)", one.path)[-3:]) for one in (taught, candidate)}) == 1
    return len(cells) == len(taught.nearby) and (same_build or _shape(cells[places[0][0]]) == _shape(key))


def _shape(text: str) -> str:
    return re.sub(r"[^\W\d]+", "a", re.sub(r"\d+", "9", folded(text)))


def _is_rows_own_link(query: Query, candidate: Element) -> bool:
    """A link without an id, which only the taught row had, stays that row's when its cells are translated."""
    href = query.element.attributes.get("href", "")
    if href != candidate.attributes.get("href") or not re.fullmatch(r"/[^\d#]+", href):
        return False
    return query.fixed_row and all(one.attributes.get("href") != href for one in query.tree.look_alikes)


def in_row(query: Query, candidate: Element) -> bool:
    if query.row and _is_rows_own_link(query, candidate):
        return True
    for key in query.row:
        # The taught row's other cells were that record's data: only the key's own cell says what to expect.
        own = [cell for cell in query.element.nearby if folded(key) in folded(cell)]
        expected = query.topic.union(*map(ideas, own))
        texts = (*candidate.nearby, candidate.name, *candidate.section[:1])
        if candidate.role == "checkbox":  # as in: Select file "report.csv"
            texts += tuple(re.findall(r'["“]([^"“”]+)["”]', candidate.name))
        if not any(contains_key(text, key, expected) for text in texts) or _wrong_column(query, candidate, key):
            return False
    return True


def name_has_values(query: Query, candidate: Element) -> bool:
    """Whether the candidate's name contains the parameter values that the taught name did."""
    expected = query.topic | ideas(query.element.title)
    return all(contains_key(candidate.title, value, expected) for value in query.named)


def in_cells(value: str, cells: tuple[str, ...]) -> str | None:
    """Returns the cell that equals the value, or else the first that contains it."""
    exact = (cell for cell in cells if is_exactly(cell, value))
    return next(exact, None) or next((cell for cell in cells if value_pattern(value).search(cell)), None)
