"""What the site said no to while a task was taught."""

from collections.abc import Iterable, Sequence

from trodden_runner.teach.builder.demonstration import Demonstration, RecordedAction
from trodden_taskgraph.page import outcome


def refusal_of(demonstration: Demonstration, act: RecordedAction, values: Iterable[str]) -> str | None:
    """How the site refused what the act sent, if it did."""
    writes = [one for one in act.exchanges if one.is_write]
    if status := next((one.status for one in writes if one.is_document and one.status >= 400), 0):
        return f"the site answered with HTTP {status}"
    after = demonstration.result_of(act)
    said = outcome.refusal(act.snapshot, after, values)
    return f"the site said '{said}'" if said else None


def expected_refusals(demonstration: Demonstration, values: Sequence[str]) -> set[RecordedAction]:
    """A script that goes on to assert something about a refusal has meant to be refused."""
    return {
        act
        for act, following in zip(demonstration.acts, demonstration.acts[1:], strict=False)
        if following.action.do == "assert"
        and act.action.do in ("click", "press")
        and act.element
        and (act.element.submits or any(one.is_write for one in act.exchanges))
        and refusal_of(demonstration, act, values)
    }
