"""Gives an answer to a checkbox, or to a group of radio buttons or checkboxes."""

import re
from dataclasses import replace

from trodden_runner.engine.widgets import Entered
from trodden_runner.replay.context import Context
from trodden_taskgraph.format.actions import Tick
from trodden_taskgraph.format.describe import describe_element
from trodden_taskgraph.match.groups import called, group_of, spellings
from trodden_taskgraph.snapshot import LiveElement
from trodden_taskgraph.stops import Stop
from trodden_taskgraph.text import template
from trodden_taskgraph.values.typed import yes_or_no


def _option(group: list[LiveElement], answer: str) -> LiveElement:
    said = yes_or_no(answer)
    alike = [one for one in group if said is not None and said in map(yes_or_no, spellings(one)[:1])]
    option = called(group, answer) or (alike[0] if len(alike) == 1 else None)
    if option is None or option.hidden or option.disabled:
        offered = ", ".join(f"'{one.title or one.attributes.get('value', '')}'" for one in group[:12] if not one.hidden)
        raise Stop(
            "value-not-accepted", f"no option '{answer[:80]}' to be had; there are {offered}" + "…" * (len(group) > 12)
        )
    return option


def _ticks(context: Context, action: Tick, box: LiveElement, answer: str) -> bool:
    said = yes_or_no(answer) if answer.strip() else False
    named, taught = called([box], answer) is not None, context.job.taught.get(template.sole_name(action.answer) or "")
    if said is None and not named:
        raise Stop("value-not-accepted", f"{describe_element(box)} takes yes or no, not '{answer[:80]}'")
    if said is not False or not named or not answer.strip():
        return said is not False
    # The box itself is called "no". The teaching tells whether this task's answers are yes and no, or what boxes send.
    if taught is None:
        raise Stop("value-not-accepted", f"'{answer}' could tick {describe_element(box)} or not; give yes, or nothing")
    return yes_or_no(taught) != action.on


async def give(context: Context, action: Tick, field: LiveElement, answer: str) -> Entered:
    widgets = context.widgets
    snapshot = await context.reader.read_page(only=[field.replace(name="", label="")], frames=bool(field.frame))
    group = group_of(snapshot, field) or [field]
    if field.role.endswith("radio"):
        return await widgets.tick(_option(group, answer), True)
    if len(group) == 1:
        return await widgets.tick(field, _ticks(context, action, field, answer))
    parts = [answer] if called(group, answer) else [one for one in re.split(r"\s*[|;]\s*", answer.strip()) if one]
    wanted = {_option(group, one).ref for one in parts}
    entered = {
        one.ref: await widgets.tick(one, one.ref in wanted) for one in group if not one.disabled and not one.hidden
    }
    return replace(entered.get(field.ref, Entered(field)), others=tuple(group))
