"""Drops an attempt at a form that was refused and then put right, such as a log-in with a mistyped password."""

from collections.abc import Sequence
from itertools import takewhile

from trodden_runner.teach.builder import labels
from trodden_runner.teach.builder.demonstration import Demonstration, RecordedAction
from trodden_runner.teach.builder.fold import fold
from trodden_runner.teach.builder.refusals import refusal_of
from trodden_runner.traffic.requests import is_analytics
from trodden_taskgraph.format.actions import INPUTS, Fill
from trodden_taskgraph.snapshot import LiveElement, Snapshot


def drop_refused_attempts(demonstration: Demonstration) -> None:
    """Not for a script, which may be testing the refusal."""
    fold(demonstration)
    actions, index = demonstration.actions, 0
    while index < len(actions):
        entered = list(takewhile(_stays_in_form, reversed(actions[:index])))
        corrected = list(takewhile(_stays_in_form, actions[index + 1 :]))
        again = actions[index + len(corrected) + 1 :][:1]
        if corrected and again and _was_refused(demonstration, entered, actions[index], corrected, again[0]):
            merged = _merged(entered[::-1], corrected, again[0].snapshot)
            actions[index - len(entered) : index + len(corrected) + 1] = merged
            index += len(merged) - len(entered)
        else:
            index += 1


def _stays_in_form(recorded: RecordedAction) -> bool:
    """An input, or a click or key that only works one of the form's widgets."""
    if recorded.element is None or recorded.action.do == "read":
        return False
    sends = recorded.element.submits or recorded.loads_page or _operations(recorded) or recorded.by_person
    return isinstance(recorded.action, INPUTS) or not sends


def _operations(recorded: RecordedAction) -> list[tuple[str, str, str]]:
    return [(one.method, one.path, one.message.call) for one in recorded.writes if not is_analytics(one)]


def _was_refused(
    demonstration: Demonstration,
    entered: Sequence[RecordedAction],
    attempt: RecordedAction,
    corrected: Sequence[RecordedAction],
    again: RecordedAction,
) -> bool:
    if not (attempt.element and again.element and attempt.action.activates_target and _operations(again)):
        return False
    after, sent = demonstration.after(attempt), _operations(attempt)
    typed = [(one.element, one.action.value) for one in entered if one.element and isinstance(one.action, Fill)]
    kept = [(field := _counterpart(element, after)) is not None and field.value == text for element, text in typed]
    if not sent:  # the browser's own check of the form
        is_same_page = {one.ref for one in after.elements} == {one.ref for one in attempt.snapshot.elements}
        return attempt.element.submits and attempt.element.ref == again.element.ref and is_same_page and all(kept)
    if sent[0] not in _operations(again):
        return False
    if labels.logs_in(attempt, sent[0][1]) and labels.logs_in(again, sent[0][1]):
        return any(_is_password(one) for one in entered) and any(_is_password(one) for one in corrected)
    # A form that was taken comes back empty, or not at all.
    return any(kept) and refusal_of(demonstration, attempt, [text for _, text in typed]) is not None


def _is_password(recorded: RecordedAction) -> bool:
    return recorded.element is not None and recorded.element.attributes.get("type") == "password"


def _identity(field: LiveElement | None) -> object:
    return field and (field.role, field.attributes.get("name") or field.title, field.title * (field.role == "checkbox"))


def _counterpart(field: LiveElement | None, page: Snapshot) -> LiveElement | None:
    return next((one for one in page.elements if _identity(one) == _identity(field)), None)


def _merged(
    entered: Sequence[RecordedAction], corrected: Sequence[RecordedAction], sent: Snapshot
) -> list[RecordedAction]:
    """The inputs of one attempt with the final values. A text keeps its first page, which a run will meet."""
    merged, waiting = [], list(corrected)
    for first in entered:
        inputs = (one for one in waiting if isinstance(one.action, INPUTS) and isinstance(first.action, INPUTS))
        later = next((one for one in inputs if _identity(one.element) == _identity(first.element)), None)
        if later and isinstance(later.action, Fill) and isinstance(first.action, Fill):
            first.action = later.action
            waiting.remove(later)
        field = _counterpart(first.element, sent)
        was_emptied = isinstance(first.action, Fill) and not _is_password(first) and field and not field.value
        if later not in waiting and (later or not was_emptied):
            merged.append(first)
    return [*merged, *waiting]
