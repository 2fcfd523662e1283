"""Checks that each taught field of a write, other than a parameter, is explained by its source."""

from collections.abc import Iterator

from trodden_taskgraph.contract import conventions
from trodden_taskgraph.contract.comparison import Comparison, Difference, label_of
from trodden_taskgraph.contract.context import meanings
from trodden_taskgraph.contract.operations import same_text
from trodden_taskgraph.format import gaps
from trodden_taskgraph.format.contract import WriteField
from trodden_taskgraph.match.query import PRESSED, TICKED
from trodden_taskgraph.values.fields import number_in, same_value

OTHER_OPERATION = "it is another operation"
RECORD_IDS = ("address", "row")


def unexplained(comparison: Comparison) -> Iterator[Difference]:
    for path, fields in comparison.taught.items():
        for value in comparison.message.get(path):
            if (path, value) not in comparison.settled:
                reasons = [_objection(comparison, one, path, value) for one in fields]
                if all(reasons):
                    picked = "the picked one's" if fields[0].source in RECORD_IDS else ""
                    expected = comparison.render(fields[0].value) or picked
                    yield Difference(fields[0].path, expected, value, reasons[0])
    for field in comparison.missing:
        if why := _why_needed(comparison, field):
            yield Difference(field.path, comparison.render(field.value), "", why)


def _objection(comparison: Comparison, field: WriteField, path: str, value: str) -> str:
    context, name, ids = comparison.context, label_of(field.path), comparison.message.ids_besides(path)
    as_taught = same_text(field.value, value, context.values) or _is_equal(comparison.render(field.value), value)
    match field.source:
        case "generated":
            return ""
        case "parameter":  # the step that enters it was left out, or the field has more values than this one
            left_out = field.value not in comparison.entries or not value
            return "" if left_out or context.in_form(path, value) else f"{name} has a value that no step entered"
        case "row" if row_ids := context.row_ids(path):
            return "" if value in row_ids else f"{name} is not that of the rest of its row"
        case "address" | "row":
            known = value in context.keys or not context.keys or context.in_record(path, value)
            known = known or (field.source == "row" and context.trail.picks != () and context.is_served(value))
            known = known or (conventions.names_call(path) and context.in_target(value))
            return "" if known else f"{name} is not that of the record that was picked"
        case "shown":
            return "" if _is_shown(comparison, field, value, as_taught) else f"{name} is not what the page shows"
        case "operation":
            return "" if as_taught else OTHER_OPERATION
        case "form":
            is_blank = not (value or field.value or context.controls_named(path))
            shown = context.in_form(path, value) or context.is_pressed(path) or is_blank
            known = shown or (as_taught and bool(field.value)) or context.is_data(path, value, ids)
            return "" if known else f"{name} is not as the form has it"
        # Another entry, such as a priority, may happen to name records that have this field too.
        case "record" if _is_options_id(comparison, path, value):
            return ""
        case "record" if copies := context.record_values(path, ids):
            sent = sorted(comparison.message.get(path))
            whole = any(sorted(one) == sent for one in copies) or (as_taught and len(sent) == 1 and "[]" not in path)
            return "" if whole else f"{name} is not as the record has it"
    varies = field.source == "record" and (
        context.is_data(path, value, ids) or bool(context.trail.values and not value)
    )
    varies |= field.source == "picked" and comparison.picks_differ
    # A hidden field may have become a control, whose preset the check of the form has seen.
    now_shown = context.in_form(path, value) and not context.is_hidden(path)
    # One that was blank may prove to be bookkeeping, such as the address to return to.
    now_shown |= not field.value and conventions.is_generated(path, value, served=True)
    return "" if as_taught or varies or now_shown else f"{name} is not as it was taught"


def _is_options_id(comparison: Comparison, path: str, value: str) -> bool:
    """Whether the field is called after a list, as `customer_id` is, and holds the id of the option chosen there."""
    subject = conventions.name_words(conventions.key_of(path)).removesuffix(" id")
    chosen = (one for one in comparison.unplaced if one.chosen and one.is_named(subject))
    return any(comparison.context.is_code_of(one, value) for one in chosen)


def _is_equal(taught: str, value: str) -> bool:
    """Whether the value is the taught one in another notation, as 20 is 20.00."""
    if number_in(taught) is not None and same_value(taught, value):
        return True
    return (conventions.is_unset(taught) and conventions.is_unset(value)) or {taught, value} <= {"on", "true", "1"}


def _is_shown(comparison: Comparison, field: WriteField, value: str, as_taught: bool) -> bool:
    """The value must stand where it stood, if that line is still there, and otherwise anywhere on the page."""
    figures, meant = comparison.context.figures, meanings(value, field.encoding)
    same_line = [shown for line, shown in figures if same_text(field.line, line, comparison.context.values)]
    if same_line:
        return any(meant & shown for shown in same_line)
    return (as_taught and not gaps.has_gaps(field.value)) or any(meant & shown for _, shown in figures)


def _why_needed(comparison: Comparison, field: WriteField) -> str:
    """Sites drop bookkeeping fields. What names the operation or the record must still be somewhere."""
    context, taught, sent = comparison.context, comparison.render(field.value), comparison.message.values
    # A PUT replaces the whole record, so what it leaves out is lost.
    if field.source == "record" and comparison.message.method == "PUT":
        copies = context.record_values(field.path, comparison.message.ids_besides(field.path))
        if any(map(any, copies)):
            return f"it lacks the record's {label_of(field.path)}"
    if field.source in ("form", "row") and not comparison.moved and _is_filled(comparison, field):
        return f"it lacks {label_of(field.path)}, which the form has"
    if field.source in RECORD_IDS and comparison.moved and context.keys:
        keys = context.keys | context.row_ids(field.path)
        named = any((conventions.is_id(one) and one in keys) or context.in_record("id", one) for one in sent)
        return "" if named or taught in sent else "it does not name the record that was picked"
    if conventions.is_unset(taught) or taught in sent or gaps.GAP.search(taught):
        return ""
    if comparison.moved:
        is_fixed = field.source == "constant" or (field.source == "picked" and not comparison.picks_differ)
        return "it does not name the taught record" if is_fixed and conventions.names_id(field.path) else ""
    if field.source not in ("operation", "form") or (target := context.target) is None:
        return ""
    if field.source == "operation" and conventions.names_call(field.path) and not target.submits:
        return OTHER_OPERATION
    rivals = (one.attributes for one in context.page.elements if one.role in PRESSED and one.ref != target.ref)
    is_a_rivals = any(
        (one.get("name"), one.get("value", "")) == (field.path.removeprefix("?"), taught) for one in rivals
    )
    return OTHER_OPERATION if is_a_rivals and target.role in PRESSED else ""


def _is_filled(comparison: Comparison, field: WriteField) -> bool:
    """Whether the field's control is still there, and is ticked or has a text."""
    context, name = comparison.context, field.path.removeprefix("?")
    taught = {one.title for one in context.taught_form if one.attributes.get("name") == name}
    nameless = (one for one in context.controls if "name" not in one.attributes and one.title in taught)
    controls = [*(one for one in context.controls if one.attributes.get("name") == name), *nameless]
    filled = (one for one in controls if (one.state == "on" if one.role in TICKED else one.value) and not one.disabled)
    # A text may have moved to a field of another name.
    return any(
        one.role in TICKED or one.value not in comparison.message.values for one in filled if one != context.target
    )
