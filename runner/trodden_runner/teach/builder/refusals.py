"""Detects the forms that the site refused while a task was taught."""

from collections.abc import Iterable, Sequence
from itertools import takewhile

from trodden_runner.browser.exchange import Exchange
from trodden_runner.teach.builder.demonstration import Demonstration, RecordedAction
from trodden_runner.traffic.requests import is_analytics, responses
from trodden_taskgraph.contract.replies import judge_reply
from trodden_taskgraph.format.site import related
from trodden_taskgraph.page import outcome


def refusal_of(demonstration: Demonstration, recorded: RecordedAction, values: Iterable[str]) -> str | None:
    """Describes how the site refused the action's writes, or returns None if it did not."""
    if status := next((one.status for one in recorded.writes if one.is_document and one.status >= 400), 0):
        return f"the site answered with HTTP {status}"
    own = takewhile(lambda one: not one.is_document, recorded.exchanges)
    writes = [one for one in own if one.is_write and related(one.url, recorded.snapshot.url) and not is_analytics(one)]
    if (reasons := list(map(_refusal_in_reply, writes))) and all(reasons):
        return reasons[0]
    said = outcome.refusal(recorded.snapshot, demonstration.result_of(recorded), values)
    return f"the site said '{said}'" if said else None


def _refusal_in_reply(exchange: Exchange) -> str | None:
    """A task that learned a refusal as its reply would report every later refusal as a success."""
    if not (response := next(iter(responses(exchange)), None)) or not response.status:
        return None
    if response.status >= 400:
        return f"the site answered with HTTP {response.status}"
    verdict = judge_reply(None, response, exchange.message, {})
    return verdict.reason if verdict.result == "refused" else None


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
