"""What the later pages of a lesson show about an act."""

from collections.abc import Mapping

from trodden_runner.teach.acts import Act, Lesson
from trodden_runner.teach.effects import Judgement
from trodden_taskgraph.format import actions
from trodden_taskgraph.values import took


def is_consumed(lesson: Lesson, index: int, effects: Mapping[Act, Judgement]) -> bool:
    act = lesson.acts[index]
    element, action = act.element, act.action
    if act.enters_code or (element and element.single and isinstance(action, actions.Fill) and action.value[1:]):
        return True
    if element is None or not isinstance(action, actions.INPUTS):
        return False
    for later in lesson.acts[index + 1 :]:
        if now := later.snapshot.again(element):
            changed = {
                "fill": isinstance(action, actions.Fill) and not took(action.value, now, now.value),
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


def _following(lesson: Lesson, index: int) -> Act | None:
    return next(iter(lesson.acts[index + 1 : index + 2]), None)


def awaits_suggestions(lesson: Lesson, index: int) -> bool:
    act, following = lesson.acts[index], _following(lesson, index)
    if not (following and isinstance(act.action, actions.Fill) and isinstance(following.action, actions.Press)):
        return False
    return any(one.shown and one.role == "option" for one in following.snapshot.elements)


def reveals(lesson: Lesson, index: int) -> bool:
    act, following = lesson.acts[index], _following(lesson, index)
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
