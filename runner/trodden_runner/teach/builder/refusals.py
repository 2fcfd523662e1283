"""Detects the forms that the site refused while a task was taught."""

from collections.abc import Iterable, Sequence

from trodden_runner.teach.builder.demonstration import Demonstration, RecordedAction
from trodden_taskgraph.page import outcome


def refusal_of(demonstration: Demonstration, recorded: RecordedAction, values: Iterable[str]) -> str | None:
    """Describes how the site refused the action's writes, or returns None if it did not."""
    if status := next((one.status for one in recorded.writes if one.is_document and one.status >= 400), 0):
        return f"the site answered with HTTP {status}"
    said = outcome.refusal(recorded.snapshot, demonstration.result_of(recorded), values)
    return f"the site said '{said}'" if said else None


def expected_refusals(demonstration: Demonstration, values: Sequence[str]) -> set[RecordedAction]:
    """Returns the refused actions that an assertion follows: the script is testing that the site refuses them."""
    return {
        recorded
        for recorded, following in zip(demonstration.actions, demonstration.actions[1:], strict=False)
        if following.action.do == "assert"
        and recorded.action.do in ("click", "press")
        and recorded.element
        and (recorded.element.submits or recorded.writes)
        and refusal_of(demonstration, recorded, values)
    }
