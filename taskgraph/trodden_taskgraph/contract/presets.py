"""Checks the boxes and lists that no step has set, on a page whose labels cannot say what they are for."""

from collections.abc import Iterator, Sequence

from trodden_taskgraph.contract import conventions
from trodden_taskgraph.contract.comparison import Comparison, Difference, label_of
from trodden_taskgraph.contract.operations import same_text
from trodden_taskgraph.format.contract import WriteField
from trodden_taskgraph.match.query import CHOSEN, TICKED


def changed_presets(comparison: Comparison, exact: bool) -> Iterator[Difference]:
    """Each must send what it sent when it was taught, unless it is the data of a record that is being edited.

    With `exact`, no control may send a field that was not taught. Otherwise the check of the form judges those.
    """
    context = comparison.context
    taught_names = {one.attributes.get("name") for one in context.taught_form}
    for path, values in comparison.message.fields.items():
        name, fields = path.removeprefix("?"), comparison.taught.get(path, [])
        if name in context.entered_names or context.is_pressed(path) or any(one.source != "form" for one in fields):
            continue
        # A box that was not ticked sent nothing, so only the taught form knows it.
        is_known = bool(fields) or name in taught_names
        if (is_known and context.edits_record) or not (is_known or exact):
            continue
        for value in (one for one in values if _has_changed(comparison, path, one, fields)):
            taught = ", ".join(comparison.render(one.value) for one in fields)
            yield Difference(path, taught, value, f"{label_of(path)} is now set to '{value[:80]}' in advance")
    for field in () if context.edits_record else comparison.missing:
        is_box = any(one.role in TICKED for one in context.controls_named(field.path))
        if field.source == "form" and is_box and field.path.removeprefix("?") not in context.entered_names:
            yield Difference(field.path, field.value, "", f"{label_of(field.path)} is no longer ticked in advance")


def _has_changed(comparison: Comparison, path: str, value: str, taught: Sequence[WriteField]) -> bool:
    """A text's default, such as today's date, may change. A new field counts whatever its control is."""
    context = comparison.context
    if (path, value) in comparison.settled or any(same_text(one.value, value, context.values) for one in taught):
        return False
    if conventions.is_unset(value) and all(conventions.is_unset(one.value) for one in taught):
        return False
    if not taught:
        return context.in_form(path, value)
    controls = context.controls_named(path) or [one for one in context.controls if one.value == value]
    return not controls or any(one.role in TICKED | CHOSEN for one in controls)
