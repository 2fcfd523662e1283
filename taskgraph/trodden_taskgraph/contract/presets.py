"""Checks the boxes and lists that no step has set, on a page whose labels cannot say what they are for."""

from collections.abc import Collection, Iterator

from trodden_taskgraph.contract import conventions
from trodden_taskgraph.contract.comparison import Comparison, Difference, label_of
from trodden_taskgraph.contract.operations import same_text
from trodden_taskgraph.match.query import CHOSEN, TICKED


def changed_presets(comparison: Comparison, entered: Collection[str], of_record: bool) -> Iterator[Difference]:
    """Each must send what it sent when it was taught, unless it is the data of a record that is being edited.

    `entered` are the paths that the run's steps have set.
    """
    context, message = comparison.context, comparison.message
    taught_names = {one.attributes.get("name") for one in context.taught_form}
    for path, values in message.fields.items():
        fields = comparison.taught.get(path, [])
        if path in entered or any(one.source != "form" for one in fields):
            continue
        # A box that was not ticked sent nothing, so only the taught form knows it.
        if of_record and (fields or path in taught_names):
            continue
        for value in values:
            was_unset = all(conventions.is_unset(one.value) for one in fields)
            same = any(same_text(one.value, value, context.values) for one in fields)
            if not (same or (was_unset and conventions.is_unset(value))) and _is_choice(
                comparison, path, value, fields
            ):
                taught = ", ".join(comparison.render(one.value) for one in fields)
                yield Difference(path, taught, value, f"{label_of(path)} is now set to '{value[:80]}' in advance")
    for field in () if of_record else comparison.missing:
        controls = context.controls_named(field.path)
        if field.source == "form" and field.path not in entered and any(one.role in TICKED for one in controls):
            yield Difference(field.path, field.value, "", f"{label_of(field.path)} is no longer ticked in advance")


def _is_choice(comparison: Comparison, path: str, value: str, taught: Collection[object]) -> bool:
    """A text's default, such as today's date, may change. A new field is refused whatever its control is."""
    context = comparison.context
    if context.is_pressed(path):
        return False
    if not taught:
        return context.in_form(path, value)
    controls = context.controls_named(path) or [one for one in context.controls if one.value == value]
    return not controls or any(one.role in TICKED | CHOSEN for one in controls)
