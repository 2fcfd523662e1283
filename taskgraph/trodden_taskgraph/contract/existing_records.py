"""Evidence that a new field's default changes nothing: the site's existing records all have that value."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any
from urllib.parse import urldefrag

from trodden_taskgraph.contract import conventions
from trodden_taskgraph.contract.message import as_text, parse_json
from trodden_taskgraph.contract.trail import parts_of
from trodden_taskgraph.format.site import origin_of
from trodden_taskgraph.language import binds, concepts
from trodden_taskgraph.match.rows import folded
from trodden_taskgraph.page.outcome import path_shape
from trodden_taskgraph.snapshot import LiveElement, Snapshot
from trodden_taskgraph.text.words import code_words
from trodden_taskgraph.values.fields import squeezed

FEWEST_RECORDS = 2
MOST_PAGES = 3
DEEPEST_REPLY = 4


def may_be_harmless(field: LiveElement) -> bool:
    """A price, an obligation or an action needs a person, whatever other records have."""
    said = f"{field.title} {field.state}"
    return not (binds(said) or concepts(said, "dangerous"))


def spellings(field: LiveElement) -> set[str]:
    """The texts that stand for the field's value."""
    if field.role in ("checkbox", "switch"):
        return {"true", "1", "yes"}
    chosen = [text for one in field.options if one.selected for text in (one.label, one.value)]
    return set(map(folded, chosen or (field.title, field.attributes.get("value", field.title))))


def agree(field: LiveElement, values: Sequence[str]) -> bool:
    return len(values) >= FEWEST_RECORDS and spellings(field).issuperset(map(folded, values))


def _names(field: LiveElement) -> set[str]:
    question = field.section[:1] if field.role == "radio" else (field.title,)
    return {squeezed(one) for one in (conventions.key_of(field.attributes.get("name", "")), *question)} - {""}


def in_tables(field: LiveElement, page: Snapshot) -> list[str]:
    """What each row of the page has in the column that is called as the field is."""
    rows = {one.row: one for one in page.elements if one.listed and one.row != field.row}
    return in_cells(field, (pair for one in rows.values() for pair in zip(one.columns, one.nearby, strict=False)))


def in_cells(field: LiveElement, cells: Iterable[Sequence[str]]) -> list[str]:
    """Each of the `cells` is a header and a text."""
    names = _names(field)
    return [cell for column, cell in cells if squeezed(column) in names and cell != column]


def in_replies(field: LiveElement, replies: Iterable[str]) -> list[str]:
    """What each record in the lists that the site has sent has under the field's name."""
    names, records = _names(field), (one for body in replies for one in _listed(parse_json(body)))
    return [as_text(value) for one in records for key, value in one.items() if squeezed(key) in names]


def _listed(document: Any, depth: int = 0) -> Iterator[dict[str, Any]]:
    if isinstance(document, list):
        yield from (one for one in document if isinstance(one, dict))
    elif isinstance(document, dict) and depth < DEEPEST_REPLY:
        for part in document.values():
            yield from _listed(part, depth + 1)


def record_pages(links: Iterable[str], url: str) -> list[list[str]]:
    """A few links to the forms of each kind of record. Their addresses must say so, since a link may also act."""

    def opens_form(link: str) -> bool:
        parts = parts_of(link)
        is_plain = "?" not in link and not concepts(code_words(" ".join(parts[-3:])), "dangerous")
        edits = not {"edit", "change"}.isdisjoint(parts[-2:])
        return origin_of(link) == origin_of(url) and is_plain and edits and any(map(conventions.is_id, parts[-2:]))

    kinds: dict[str, list[str]] = {}
    for link in (one for one in dict.fromkeys(urldefrag(one).url for one in links) if one != url and opens_form(one)):
        kinds.setdefault(path_shape(link), []).append(link)
    return [pages[:MOST_PAGES] for pages in kinds.values() if len(pages) >= FEWEST_RECORDS][:MOST_PAGES]
