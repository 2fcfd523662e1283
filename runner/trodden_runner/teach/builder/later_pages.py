"""What the later pages of a lesson show about an act."""

from collections.abc import Mapping

from trodden_runner.teach.builder.demonstration import Demonstration, RecordedAction
from trodden_runner.teach.builder.effects import Judgement
from trodden_taskgraph.format import actions
from trodden_taskgraph.values.fields import holds_value


def is_consumed(demonstration: Demonstration, index: int, effects: Mapping[RecordedAction, Judgement]) -> bool:
    act = demonstration.acts[index]
    element, action = act.element, act.action
    if act.enters_code or (element and element.single and isinstance(action, actions.Fill) and action.value[1:]):
        return True
    if element is None or not isinstance(action, actions.INPUTS):
        return False
    for later in demonstration.acts[index + 1 :]:
        if now := later.snapshot.again(element):
            changed = {
                "fill": isinstance(action, actions.Fill) and not holds_value(action.value, now, now.value),
                "tick": isinstance(action, actions.Tick) and (now.state == "on") != action.on,
                "choose": isinstance(action, actions.Choose)
                and now.tag == "select"
                and now.state != ", ".join(action.options),
                "upload": not now.value,
            }
            if changed[action.do]:
                return True
        if effects[later].request:
            break
    return False


def _following(demonstration: Demonstration, index: int) -> RecordedAction | None:
    return next(iter(demonstration.acts[index + 1 : index + 2]), None)


def awaits_suggestions(demonstration: Demonstration, index: int) -> bool:
    act, following = demonstration.acts[index], _following(demonstration, index)
    if not (following and isinstance(act.action, actions.Fill) and isinstance(following.action, actions.Press)):
        return False
    return any(one.shown and one.role == "option" for one in following.snapshot.elements)


def reveals(demonstration: Demonstration, index: int) -> bool:
    act, following = demonstration.acts[index], _following(demonstration, index)
    target = following.element if following else None
    if target is None:
        return False
    if target.document == act.snapshot.document and act.action.do != "hover":
        before = act.snapshot.again(target)
        return before is None or not before.shown
    return (
        not any(one.shown and (one.role, one.title) == (target.role, target.title) for one in act.snapshot.elements)
        or act.action.do == "hover"
    )
