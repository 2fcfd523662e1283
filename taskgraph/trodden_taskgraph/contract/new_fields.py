"""Checks the fields of a write that were not taught. Sites add bookkeeping, so one passes unless there is a reason."""

from collections.abc import Iterator

from trodden_taskgraph.contract import conventions
from trodden_taskgraph.contract.comparison import Comparison, label_of
from trodden_taskgraph.contract.encodings import encoding_of, without_places
from trodden_taskgraph.contract.sources import OTHER_OPERATION
from trodden_taskgraph.format.contract import UNKNOWN_LINE, Contract
from trodden_taskgraph.language import concepts, ideas, mentions, spelled
from trodden_taskgraph.match.query import PRESSED
from trodden_taskgraph.text.words import code_words

SHORTEST_SENTENCE = 25  # in bytes, so that it suits any script


def new_fields(comparison: Comparison) -> Iterator[tuple[str, str]]:
    """The paths and values that were not taught, and that nothing on the page accounts for."""
    context = comparison.context
    items = [without_places(path) for path, _ in comparison.settled]
    paragraphs = {one.rpartition("[]")[0] for one in items if "[]" in one and items.count(one) > 1}
    renamed = {comparison.render(one.value) for one in comparison.missing}
    entered = [(one.value, context.spellings(one)) for one in context.entries if one.value]
    tabs = {one.attributes.get("name") for one in context.page.elements if one.role == "tab"}  # built of radio buttons
    for path, values in comparison.message.fields.items():
        if path in comparison.taught or without_places(path).rpartition("[]")[0] in paragraphs:
            continue
        for value in values:
            if (path, value) in comparison.settled or value in renamed or conventions.is_unset(value):
                continue
            known = value in context.keys or context.in_form(path, value) or context.is_label(path, value)
            known = known or context.in_record(path, value, comparison.message.ids_besides(path))
            known = known or context.is_own_address(value) or path in tabs
            known = known or any(encoding_of(*one, value) is not None for one in entered)
            if not (known or conventions.is_generated(path, value, context.is_served(value))):
                yield path, value


def objection(comparison: Comparison, contract: Contract, path: str, value: str) -> str:
    """Why a new field must not pass, if there is a reason."""
    context, name = comparison.context, label_of(path)
    if path.startswith("/"):
        return "" if _is_known_record(comparison, path, value) else "it names a record that was not taught"
    others = {(one.attributes.get("name"), one.attributes.get("value", "")) for one in context.taught_form}
    if context.is_pressed(path) and (path.removeprefix("?"), value) in others:
        return "it is what another button sent"
    overrides = any(one.source == "operation" for one in comparison.missing) or "method" in conventions.name_words(path)
    if conventions.names_call(path) and overrides and not (comparison.moved or context.is_pressed(path)):
        return OTHER_OPERATION
    news = [text for key, text in context.prose.items() if key not in contract.prose]
    sentences = [text for text in news if len(text.encode()) >= SHORTEST_SENTENCE]
    # In another language every line is new, so only their number can show that one has been added.
    expected = len(contract.prose) if context.translated else contract.prose.count(UNKNOWN_LINE)
    if sentences and len(news) > expected and (contract.held or not contract.partial):
        return f"it has a new field, {name}, and the page now says '{sentences[-1]}'"
    if choice := context.new_choice():
        return f"it has a new field, {name}, and '{choice.title}' is now ticked in advance"
    label = ideas(context.target.title if context.target else "")
    if duties := _consequences(f"{path} {value[:60]}") - label - _consequences(_taught_names(comparison)):
        return f"its new field {name} speaks of '{spelled(min(duties))}'"
    return ""


def _is_known_record(comparison: Comparison, path: str, value: str) -> bool:
    """Whether a new id in the address is the picked record's, or stands for one that nothing confirmed before."""
    if comparison.context.is_data(path, value, comparison.message.ids_besides(path)):
        return True
    loose = (one.path for one in comparison.missing if one.source in ("picked", "generated"))
    return any(map(conventions.names_id, loose)) and comparison.picks_differ


def _consequences(names: str) -> set[str]:
    said = code_words(names)
    return {*concepts(said, "dangerous"), *mentions(said, "obligation")}


def _taught_names(comparison: Comparison) -> str:
    fields = (f"{one.path} {one.value[:60]}" for one in comparison.write.fields)
    controls = (one for one in comparison.context.taught_form if one.role not in PRESSED)
    labels = (f"{one.title} {one.attributes.get('name', '')}" for one in controls)
    return " ".join((comparison.write.path, *fields, *labels))
