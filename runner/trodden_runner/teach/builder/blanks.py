"""A value that the user names for a field which the teaching left alone becomes a step too, for later runs to fill."""

import json
from collections.abc import Mapping

from trodden_runner.teach.builder.demonstration import Demonstration, RecordedAction
from trodden_runner.teach.builder.naming import Value, is_named_for
from trodden_taskgraph.format.actions import INPUTS, Action, Choose, Fill, Tick
from trodden_taskgraph.match.groups import form_mates
from trodden_taskgraph.match.query import FIELDS, TICKED
from trodden_taskgraph.snapshot import Capture, LiveElement
from trodden_taskgraph.values.typed import yes_or_no


def _as_it_is(field: LiveElement, text: str) -> Action | None:
    """The action that would leave the field as it is, if the value says how it is."""
    if field.role in TICKED:
        on = field.state == "on"
        return Tick(do="tick", on=on) if (yes_or_no(text) if text else False) == on else None
    if field.tag == "select":
        chosen = next((one for one in field.options if one.selected and text in (one.label, one.value)), None)
        return Choose(do="choose", options=(chosen.label,)) if chosen else None
    return Fill(do="fill", value=text) if field.value == text and field.role != "file" else None


def add_blanks(demonstration: Demonstration, named: Mapping[str, str]) -> None:
    entries = [act for act in demonstration.acts if isinstance(act.action, INPUTS) and act.element]
    values = [Value(name, text) for name, text in named.items()]
    values = [one for one in values if not any(act.element and is_named_for(one, act.element) for act in entries)]
    entered = {act.element.ref for act in entries if act.element}
    for sender in [act for act in demonstration.acts if act.element and any(one.is_write for one in act.exchanges)]:
        assert sender.element
        for field in form_mates(sender.snapshot, sender.element):
            name = field.attributes.get("name")
            usable = name and field.role in FIELDS and not (field.readonly or field.disabled or field.ref in entered)
            value = next((one for one in values if usable and is_named_for(one, field)), None)
            if value and (action := _as_it_is(field, value.text)):
                values.remove(value)
                selector = f"{field.tag}[name={json.dumps(name, ensure_ascii=False)}]"
                capture = Capture(ref=field.ref, selector=selector, aria_name=field.name, snapshot=sender.snapshot)
                demonstration.acts.insert(
                    demonstration.acts.index(sender), RecordedAction(action, capture, sender.tab, sender.at)
                )


def join_groups(demonstration: Demonstration, named: Mapping[str, str]) -> None:
    """Several ticks in one named group of checkboxes are one answer."""
    seen = set[tuple[str, str]]()
    for act in list(demonstration.acts):
        field = act.element
        if (
            isinstance(act.action, Tick)
            and field
            and field.role == "checkbox"
            and (name := field.attributes.get("name"))
        ):
            if (field.document, name) in seen and not any(one.is_write for one in act.exchanges):
                demonstration.acts.remove(act)
            elif any(is_named_for(Value(one, text), field.replace(name="", label="")) for one, text in named.items()):
                seen.add((field.document, name))
