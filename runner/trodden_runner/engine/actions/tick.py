"""Sets a checkbox or a radio button, or gives an answer to a group of them."""

import re
from dataclasses import replace

from trodden_runner.engine.command import ActionResult, Command, Tools, perform
from trodden_runner.engine.widgets import Entered
from trodden_taskgraph.format.actions import Tick
from trodden_taskgraph.format.describe import describe_element
from trodden_taskgraph.match.groups import group_of, option_named, spellings
from trodden_taskgraph.match.query import CHOSEN, bind
from trodden_taskgraph.snapshot import LiveElement
from trodden_taskgraph.stops import Stop
from trodden_taskgraph.text import template
from trodden_taskgraph.values.typed import yes_or_no


@perform.register
async def tick(action: Tick, command: Command, tools: Tools) -> ActionResult:
    field, stored, answer = command.element, command.stored, command.render(action.answer)
    if stored and field.role in CHOSEN:  # the radio buttons have become a list
        taught = stored.node.taught
        assert taught.target
        if not action.answer:
            was = taught.target.element
            answer = bind(was, command.values).title
            taught = taught.replace(choices=((was.title, was.attributes.get("value", was.title)),))
        return ActionResult(await tools.widgets.pick(field, [answer], taught, command.values))
    if stored and action.answer:
        taught_answer = stored.taught_values.get(template.sole_name(action.answer) or "")
        return ActionResult(await _answer_group(action, field, answer, taught_answer, tools))
    return ActionResult(await tools.widgets.tick(field, action.on))


async def _answer_group(action: Tick, field: LiveElement, answer: str, taught: str | None, tools: Tools) -> Entered:
    snapshot = await tools.reader.read_page(only=[field.replace(name="", label="")], frames=bool(field.frame))
    group, tick = group_of(snapshot, field) or [field], tools.widgets.tick
    if field.role.endswith("radio"):
        return await tick(_option(group, answer), True)
    if len(group) == 1:
        return await tick(field, _means_tick(action, field, answer, taught))
    parts = [answer] if option_named(group, answer) else [one for one in re.split(r"\s*[|;]\s*", answer.strip()) if one]
    wanted = {_option(group, one).ref for one in parts}
    entered = {one.ref: await tick(one, one.ref in wanted) for one in group if not one.disabled and not one.hidden}
    return replace(entered.get(field.ref, Entered(field)), others=tuple(group))


def _option(group: list[LiveElement], answer: str) -> LiveElement:
    said = yes_or_no(answer)
    alike = [one for one in group if said is not None and said in map(yes_or_no, spellings(one)[:1])]
    option = option_named(group, answer) or (alike[0] if len(alike) == 1 else None)
    if option is None or option.hidden or option.disabled:
        offered = ", ".join(f"'{one.title or one.attributes.get('value', '')}'" for one in group[:12] if not one.hidden)
        offered += "…" * (len(group) > 12)
        raise Stop("value-not-accepted", f"no option '{answer[:80]}' to be had; there are {offered}")
    return option


def _means_tick(action: Tick, box: LiveElement, answer: str, taught: str | None) -> bool:
    """Whether this answer ticks a checkbox that stands alone."""
    said, named = yes_or_no(answer) if answer.strip() else False, option_named([box], answer) is not None
    if said is None and not named:
        raise Stop("value-not-accepted", f"{describe_element(box)} takes yes or no, not '{answer[:80]}'")
    if said is not False or not named or not answer.strip():
        return said is not False
    # The box itself is called "no". The taught answer tells whether answers mean yes and no, or name a box.
    if taught is None:
        raise Stop("value-not-accepted", f"'{answer}' could tick {describe_element(box)} or not; give yes, or nothing")
    return yes_or_no(taught) != action.on
