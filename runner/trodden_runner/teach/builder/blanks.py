"""Adds a step for each field that the user gave a value for but did not touch, so that later runs can fill it."""

import json
from collections.abc import Mapping

from trodden_runner.teach.builder.demonstration import Demonstration, RecordedAction
from trodden_runner.teach.builder.naming import Value, is_named_for
from trodden_taskgraph.format.actions import INPUTS, Action, Choose, Fill, Tick
from trodden_taskgraph.match.groups import form_controls
from trodden_taskgraph.match.query import FIELDS, TICKED
from trodden_taskgraph.snapshot import Capture, LiveElement
from trodden_taskgraph.values.typed import yes_or_no


def _unchanging_action(field: LiveElement, text: str) -> Action | None:
    """Returns the action that would leave the field unchanged, or None if `text` is not the field's current value."""
    if field.role in TICKED:
        on = field.state == "on"
        return Tick(do="tick", on=on) if (yes_or_no(text) if text else False) == on else None
    if field.tag == "select":
        chosen = next((one for one in field.options if one.selected and text in (one.label, one.value)), None)
        return Choose(do="choose", options=(chosen.label,)) if chosen else None
    return Fill(do="fill", value=text) if field.value == text and field.role != "file" else None


def add_blanks(demonstration: Demonstration, named: Mapping[str, str]) -> None:
    filled = [one.element for one in demonstration.actions if isinstance(one.action, INPUTS) and one.element]
    values = [Value(name, text) for name, text in named.items()]
    values = [one for one in values if not any(is_named_for(one, field) for field in filled)]
    entered = {field.ref for field in filled}
    for sender in [recorded for recorded in demonstration.actions if recorded.element and recorded.writes]:
        assert sender.element
        for field in form_controls(sender.snapshot, sender.element):
            name = field.attributes.get("name")
            usable = name and field.role in FIELDS and not (field.readonly or field.disabled or field.ref in entered)
            value = next((one for one in values if usable and is_named_for(one, field)), None)
            if value and (action := _unchanging_action(field, value.text)):
                values.remove(value)
                selector = f"{field.tag}[name={json.dumps(name, ensure_ascii=False)}]"
                capture = Capture(ref=field.ref, selector=selector, aria_name=field.name, snapshot=sender.snapshot)
                added = RecordedAction(action, capture, sender.tab, sender.at)
                demonstration.actions.insert(demonstration.actions.index(sender), added)


def join_groups(demonstration: Demonstration, named: Mapping[str, str]) -> None:
    """Merges several ticks in one group of checkboxes into one step, if the user named a parameter for the group."""
    seen = set[tuple[str, str]]()
    for recorded in list(demonstration.actions):
        field, name = recorded.element, recorded.element and recorded.element.attributes.get("name")
        if not (isinstance(recorded.action, Tick) and field and field.role == "checkbox" and name):
            continue
        if (field.document, name) in seen and not recorded.writes:
            demonstration.actions.remove(recorded)
        elif any(is_named_for(Value(one, text), field.replace(name="", label="")) for one, text in named.items()):
            seen.add((field.document, name))
