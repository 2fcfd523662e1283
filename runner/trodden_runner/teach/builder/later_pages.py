"""Learns facts about a recorded action from the snapshots that were taken after it."""

from collections.abc import Mapping

from trodden_runner.teach.builder.demonstration import Demonstration, RecordedAction
from trodden_runner.teach.builder.effects import JudgedEffect
from trodden_taskgraph.format import actions
from trodden_taskgraph.match.rows import folded
from trodden_taskgraph.snapshot import LiveElement
from trodden_taskgraph.values.fields import holds_value


def _lost_value(action: actions.Action, field: LiveElement) -> bool:
    match action:
        case actions.Fill():
            return field.attributes.get("type") != "code" and not holds_value(action.value, field, field.value)
        case actions.Tick():
            return (field.state == "on") != action.on
        case actions.Choose():
            return field.tag == "select" and field.state != ", ".join(action.options)
    return isinstance(action, actions.Upload) and not field.value


def is_consumed(demonstration: Demonstration, index: int, effects: Mapping[RecordedAction, JudgedEffect]) -> bool:
    """Whether the page takes the entered value out of its field before the form is sent, as a tag input does."""
    recorded = demonstration.actions[index]
    element, action = recorded.element, recorded.action
    if recorded.enters_code or (element and element.single and isinstance(action, actions.Fill) and action.value[1:]):
        return True
    if element is None or not isinstance(action, actions.INPUTS):
        return False
    for later in demonstration.actions[index + 1 :]:
        if (now := later.snapshot.again(element)) and _lost_value(action, now):
            return True
        if effects[later].request:
            break
    return False


def _following(demonstration: Demonstration, index: int) -> RecordedAction | None:
    return next(iter(demonstration.actions[index + 1 : index + 2]), None)


def awaits_suggestions(demonstration: Demonstration, index: int) -> bool:
    recorded, following = demonstration.actions[index], _following(demonstration, index)
    if not (following and isinstance(recorded.action, actions.Fill) and isinstance(following.action, actions.Press)):
        return False
    return any(one.shown and one.role == "option" for one in following.snapshot.elements)


def picks_suggestion(demonstration: Demonstration, recorded: RecordedAction) -> bool:
    """Whether the key took an option that has the typed text, and did not send a search for that text."""
    field, action = recorded.element, recorded.action
    if not (field and field.value.strip() and isinstance(action, actions.Press) and action.key in ("Enter", "Tab")):
        return False
    options = [one for one in recorded.snapshot.elements if one.role == "option" and one.shown]
    marked = next((one for one in options if one.current), next(iter(options), None))
    stays = demonstration.after(recorded).url == recorded.snapshot.url and not recorded.loads_page
    return stays and marked is not None and folded(field.value) in folded(marked.name)


def reveals(demonstration: Demonstration, index: int) -> bool:
    recorded, following = demonstration.actions[index], _following(demonstration, index)
    target = following.element if following else None
    if target is None:
        return False
    if target.document == recorded.snapshot.document and recorded.action.do != "hover":
        before = recorded.snapshot.again(target)
        return before is None or not before.shown
    shown = {(one.role, one.title) for one in recorded.snapshot.elements if one.shown}
    return (target.role, target.title) not in shown or recorded.action.do == "hover"
