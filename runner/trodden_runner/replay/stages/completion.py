"""The stage straight after the action: completes it, and waits until its request has left or has been held back."""

import time
from collections.abc import Sequence
from dataclasses import replace

from trodden_runner.browser.errors import PageError, Stale, TimedOut, Unreachable
from trodden_runner.engine.executor import Performed
from trodden_runner.repair.view import PageView
from trodden_runner.replay.plugin import Plugin
from trodden_runner.replay.runtime import Runtime
from trodden_runner.replay.stages.form_checks import check_form
from trodden_runner.replay.stages.opening import check_opened
from trodden_runner.replay.stages.paging import PageTurner
from trodden_runner.replay.stages.requests import StepRequests
from trodden_runner.replay.state import StepState
from trodden_taskgraph.format.actions import Open, Read
from trodden_taskgraph.format.page import PageTree
from trodden_taskgraph.match.query import PRESSED
from trodden_taskgraph.match.vetoes import SIDE_REGIONS, veto
from trodden_taskgraph.page import outcome
from trodden_taskgraph.snapshot import LiveElement, Snapshot
from trodden_taskgraph.stops import Stop
from trodden_taskgraph.text.words import concepts, ideas, mentions

PROMPT_SECONDS = 0.15  # most requests leave within this, so the page need not be read meanwhile


async def complete_action(
    runtime: Runtime, plugins: Sequence[Plugin], state: StepState, performed: Performed
) -> StepState:
    requests = StepRequests(runtime, state.step, performed)
    try:
        state = await _complete(runtime, state, performed)
    except Stale:
        raise
    except PageError as error:
        raise requests.held_back() or _explain(runtime, state, error) from None
    if state.step.request and state.page:
        try:
            state = await _wait_for_request(plugins, state, state.page, requests)
        except Stale:
            raise
        except PageError as error:  # the request may yet leave
            raise runtime.stop_for(state.queued, error) from None
    if stop := requests.held_back():
        raise stop
    return state


async def _complete(runtime: Runtime, state: StepState, performed: Performed) -> StepState:
    """Takes in the action's result. A page that has moved is looked for, and a table's further pages are read."""
    if performed.error:
        raise performed.error
    action, value = state.step.action, performed.result.value
    if isinstance(action, Open):
        return await check_opened(runtime, state, action)
    if isinstance(action, Read):
        if action.every_page and state.page and not runtime.job.validation:
            value = await PageTurner(runtime, state.page, performed.command, action).read_all(value)
        return state.with_outputs({action.output: value})
    return state.with_learned(entered=performed.result.entered)


def _explain(runtime: Runtime, state: StepState, error: PageError) -> Stop:
    waiting_for_site = not state.located.found or runtime.reader.loading()
    if isinstance(error, Unreachable) or (isinstance(error, TimedOut) and waiting_for_site):
        site = runtime.job.site.origins["main"]
        return Stop("site-down", f"{site} cannot be reached ({error}). Check the network, or give another with --site")
    return Stop("target-gone", f"it could not be used: {error}")


async def _wait_for_request(
    plugins: Sequence[Plugin], state: StepState, page: PageView, requests: StepRequests
) -> StepState:
    """Returns once the request has left, or it is clear that it will not. A new "are you sure?" is confirmed."""
    runtime = requests.runtime
    reader, step, began = runtime.reader, state.step, requests.performed.observed.began

    def decided(_: object = None) -> bool:
        return bool(requests.sent() or requests.held_back())

    await runtime.window.traffic.until(decided, PROMPT_SECONDS)
    while not decided() and time.monotonic() - began < reader.timeouts.request:
        now = await reader.settle(lambda: reader.read_page(notes=True), decided)
        if decided() or outcome.new_error(page.snapshot, now, state.run.values.values()):
            break
        may_confirm = step.effect == "commit" and step.action.do in ("click", "press") and not state.learned.confirm
        if may_confirm and (button := _confirm_button(page, now)):
            if stop := check_form(runtime, state.run, page, button, now, plugins):
                raise stop
            state = state.with_learned(confirm=await reader.capture(now, button))
            same_action = concepts(button.title, "dangerous") & ideas(page.query.element.title)
            runtime.guard.grant(replace(requests.performed.command.permit, taught_only=not same_action))
            await runtime.actor.click(button)
            began = time.monotonic()
    return state


def _confirm_button(page: PageView, now: Snapshot) -> LiveElement | None:
    """The one new control that says yes to what the step meant, and to nothing more."""
    query = replace(page.query, row=(), named=(), record_picked=True, tree=PageTree(heading=page.query.tree.heading))
    query = replace(query, element=query.element.replace(section=()))
    old = {one.ref for one in page.snapshot.elements if one.shown}
    # A pruned snapshot has only the form; the taught page says what else was there.
    there_before = set(page.query.tree.others) if page.pruned and now.document == page.snapshot.document else set()
    there_before -= {one.title for one in now.elements if one.layer and one.shown}
    affirming = [
        one for one in now.elements
        if one.shown and one.ref not in old and one.title not in there_before
        and one.role in PRESSED and one.region not in SIDE_REGIONS and not one.listed
        and (concepts(one.title, "submit") or concepts(one.title, "dangerous", "actions") & ideas(query.element.title))
        and not mentions(one.title, "negation") and not veto(query, one)
    ]  # fmt: skip
    # In a dialog about cancelling, a bare 'Cancel' is the way out.
    affirming = [one for one in affirming if ideas(one.title) != {"@cancel"}]
    return affirming[0] if len(affirming) == 1 else None
