"""The texts of what a step acts on, which its owner reads before publishing. Personal data in them becomes a gap."""

from collections.abc import Iterator
from itertools import filterfalse

from trodden_anonymizer.gate.texts import Texts
from trodden_taskgraph.format.base import Frozen
from trodden_taskgraph.format.locator import BySelector, Locator, Text, is_anchored
from trodden_taskgraph.format.page import Element, Target
from trodden_taskgraph.format.step import Variant
from trodden_taskgraph.language import concepts, meaningful
from trodden_taskgraph.match.rows import folded
from trodden_taskgraph.text import template
from trodden_taskgraph.text.words import words

# Attributes that hold words. One that is not the element's label may be any remark.
WORDED = frozenset({"placeholder", "title", "text"})

Cleaned = Iterator[tuple[str, str]]  # each text, and the form in which it may leave


def _written_as_a_name(link: Element) -> bool:
    said = link.title.split()
    return "/td[" in link.path and len(said) > 1 and len({(word[0].isupper(), word.isupper()) for word in said}) == 1


def names_an_action(link: Element) -> bool:
    """Whether a link's label is an action, like 'Delete user'. 'Grant Page' in a table's cell may be a person."""
    first_word = " ".join(link.title.split()[:1])
    return bool(concepts(first_word, "actions", "dangerous", "submit")) and not _written_as_a_name(link)


def _cells(element: Element) -> list[str]:
    """Returns the data in the element's row, which its label may repeat: 'Select Will Brown'."""
    cells = (template.render(cell, {}) for cell in element.nearby if element.listed and not template.names(cell))
    return [cell for cell in cells if len(cell) > 2 and not any(meaningful(words(cell)))]


def _of_element(texts: Texts, element: Element, row: tuple[str, ...]) -> Cleaned:
    cells = _cells(element)
    yield from ((one, texts.label(one, cells)) for one in (element.name, element.label))
    for key, value in element.attributes.items():
        if key == "href":
            yield value, texts.address(value)
        elif value in (element.name, element.label):
            yield value, texts.label(value, cells)
        elif key not in WORDED:
            yield value, texts.code(value)
    yield element.sends, texts.address(element.sends)
    yield from ((one, texts.selector(one)) for one in element.frame)
    yield from ((key, texts.label(key)) for key in row)
    for cell, column in zip(element.nearby, element.columns, strict=False):
        if any(folded(key) in folded(cell) for key in row):
            yield column, texts.label(column)


def of_locator(texts: Texts, locator: Locator) -> Cleaned:
    for hop in locator:
        if isinstance(hop, BySelector):
            yield hop.selector, texts.selector(hop.selector)
        yield from _of_hop(texts, hop)


def _of_hop(texts: Texts, hop: Frozen) -> Cleaned:
    for value in vars(hop).values():
        if isinstance(value, Text):
            yield value.text, texts.label(value.text)
        elif isinstance(value, tuple):
            yield from of_locator(texts, value)


def _of_target(texts: Texts, target: Target, row: tuple[str, ...]) -> Cleaned:
    yield from _of_element(texts, target.element, row)
    element = target.element
    remarks = {value for key, value in element.attributes.items() if key in WORDED} - {element.name, element.label, ""}
    for locator in filterfalse(is_anchored, target.locators):
        # What a locator has of a remark, or of the rest of its row's cell, must not become an allowed text.
        for text, clean in of_locator(texts, locator):
            is_label = text in (element.name, element.label)
            if is_label or not (text in element.nearby or any(one[:20] in text for one in remarks)):
                yield text, clean


def own_texts(texts: Texts, variant: Variant, row: tuple[str, ...] = (), onto_row: tuple[str, ...] = ()) -> Cleaned:
    """Yields the texts of the elements that a variant acts on. Of two forms of one text, the first counts."""
    aims = ((variant.target, row), (variant.onto, onto_row), *((move.target, move.row) for move in variant.moves))
    for target, keys in aims:
        if target:
            yield from _of_target(texts, target, keys)
    yield variant.items, texts.selector(variant.items)
    labels = (variant.column, *variant.headers, variant.calendar.button if variant.calendar else "")
    yield from ((one, texts.label(one)) for one in labels)
