"""Gives an answer to a checkbox, or to a group of radio buttons or checkboxes."""

import re
from dataclasses import replace

from trodden_runner.replay.context import Context
from trodden_runner.replay.widgets import Entered
from trodden_taskgraph.describe import describe_element
from trodden_taskgraph.match.groups import called, group_of, spellings
from trodden_taskgraph.snapshot import Seen
from trodden_taskgraph.stops import Stop
from trodden_taskgraph.typed import yes_or_no


def _option(group: list[Seen], answer: str) -> Seen:
    said = yes_or_no(answer)
    alike = [one for one in group if said is not None and said in map(yes_or_no, spellings(one)[:1])]
    option = called(group, answer) or (alike[0] if len(alike) == 1 else None)
    if option is None or option.hidden or option.disabled:
        offered = ", ".join(f"'{one.title or one.attributes.get('value', '')}'" for one in group[:12] if not one.hidden)
        raise Stop(
            "value-not-accepted", f"no option '{answer[:80]}' to be had; there are {offered}" + "…" * (len(group) > 12)
        )
    return option


async def give(context: Context, field: Seen, answer: str) -> Entered:
    widgets = context.widgets
    snapshot = await context.sight.look(only=[field.but(name="", label="")], frames=bool(field.frame))
    group = group_of(snapshot, field) or [field]
    if field.role.endswith("radio"):
        return await widgets.tick(_option(group, answer), True)
    if len(group) == 1:
        on = yes_or_no(answer) if answer.strip() else False
        if on is None and not called(group, answer):
            raise Stop("value-not-accepted", f"{describe_element(field)} takes yes or no, not '{answer[:80]}'")
        return await widgets.tick(field, on is not False)
    parts = [answer] if called(group, answer) else [one for one in re.split(r"\s*[|;]\s*", answer.strip()) if one]
    wanted = {_option(group, one).ref for one in parts}
    entered = {
        one.ref: await widgets.tick(one, one.ref in wanted) for one in group if not one.disabled and not one.hidden
    }
    return replace(entered.get(field.ref, Entered(field)), others=tuple(group))
