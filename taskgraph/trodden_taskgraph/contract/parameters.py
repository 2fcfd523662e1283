"""Checks that each entered value is in its own field of a write, exactly."""

from collections.abc import Iterator

from trodden_taskgraph.contract import conventions
from trodden_taskgraph.contract.comparison import Comparison, Difference, label_of
from trodden_taskgraph.contract.encodings import as_document, encoding_of, is_encoded, without_places
from trodden_taskgraph.contract.message import parse_json
from trodden_taskgraph.contract.trail import Entry
from trodden_taskgraph.format.contract import WriteField
from trodden_taskgraph.match.rows import folded
from trodden_taskgraph.text.words import words
from trodden_taskgraph.values.fields import number_in, same_value

VALUE_LOST = "it lacks the value of"


def misplaced(comparison: Comparison) -> Iterator[Difference]:
    places = [(path, one) for path, fields in comparison.taught.items() for one in fields]
    places += [("", one) for one in comparison.missing]
    entered = [
        (entry, field, path)
        for path, field in places
        if field.source == "parameter" and (entry := comparison.entries.get(field.value))
    ]
    for entry, field, path in [one for one in entered if not _is_in_place(comparison, *one)]:
        yield from _look_elsewhere(comparison, entry, field, path)
    for source in comparison.write.carries:
        if (entry := comparison.entries.get(source)) and not _is_carried(comparison, entry):
            sent = ", ".join(comparison.message.get(entry.name))
            yield Difference(entry.name, entry.value, sent, f"{VALUE_LOST} {source}")


def _is_in_place(comparison: Comparison, entry: Entry, field: WriteField, path: str) -> bool:
    message, context = comparison.message, comparison.context
    sent, spellings = message.get(path), context.spellings(entry)
    if not entry.value:
        comparison.settled.update((path, one) for one in sent if not one)
        return all(not one or context.in_form(path, one) for one in sent)
    if holding := [one for one in sent if is_encoded(entry.value, spellings, one, field.encoding)]:
        comparison.settled.add((path, holding[0]))
        return True
    # An editor sends a text of several lines as a list of paragraphs.
    items = [key for key in message.fields if without_places(key) == without_places(path)]
    lines = [(key, one) for key in items for one in message.get(key)]
    if len(lines) > 1 and folded(" ".join(text for _, text in lines)) == folded(entry.value):
        comparison.settled.update(lines)
        return True
    return False


def _look_elsewhere(comparison: Comparison, entry: Entry, field: WriteField, path: str) -> Iterator[Difference]:
    """A parameter may be in a field that is new, or in one that the page shows to be its own now."""
    holders, sent = list(_holders(comparison, entry, field.encoding)), comparison.message.get(path)
    has_own_field = entry.name in comparison.message.fields
    for other, value in holders:
        is_own = other.removeprefix("?") == entry.name
        by_label = entry.moved and (is_own or not entry.name)
        is_new = other not in comparison.taught and (is_own or not (has_own_field or any(sent)))
        if by_label or is_new:
            comparison.settled.add((other, value))
            comparison.rearranged = True
            return
    comparison.settled.update((path, one) for one in sent)
    why = f"{VALUE_LOST} {entry.source}"
    if others := [other for other, _ in holders if other != path]:
        why = f"{entry.source} is in {label_of(others[0])}, and belongs in {label_of(field.path)}"
    yield Difference(field.path, entry.value, ", ".join(sent), why)


def _holders(comparison: Comparison, entry: Entry, taught: str) -> Iterator[tuple[str, str]]:
    """The paths and values that hold the entry, in an encoding that is the taught one or speaks for itself."""
    message, spellings = comparison.message, comparison.context.spellings(entry)
    for path in message.paths:
        for value in message.get(path):
            encoding = encoding_of(entry.value, spellings, value)
            if encoding and encoding != taught:
                # Nothing but its name tells a new field in cents from a wrong amount.
                in_cents = encoding == "times 100" and conventions.names_cents(path)
                in_markup = encoding == "inside" and value.startswith(("<", "{"))
                encoding = encoding if in_cents or in_markup or encoding.startswith("date") else None
            if encoding is not None:
                yield path, value


def _is_carried(comparison: Comparison, entry: Entry) -> bool:
    message, spellings = comparison.message, comparison.context.spellings(entry)
    if pairs := as_document(entry.value, message):
        comparison.settled.update(pairs)
        return True
    sent = message.get(entry.name) or message.values
    if not entry.value or any(is_encoded(entry.value, spellings, one, "inside") for one in sent):
        return True
    if any(value in sent for _, value in _holders(comparison, entry, "")):
        return True
    # A page may split a date or a phone number over several fields.
    pieces = words(entry.value)
    is_split = len(pieces) > 2 and parse_json(entry.value) is None and number_in(entry.value) is None
    return is_split and all(any(same_value(piece, one) for one in sent) for piece in pieces)
