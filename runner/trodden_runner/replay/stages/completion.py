"""The stage straight after the action: completes it, and waits until its writes have left or have been held back."""

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from trodden_runner.browser.errors import PageError, Stale, TimedOut, Unreachable
from trodden_runner.engine.executor import Performed
from trodden_runner.engine.observations import with_alerts
from trodden_runner.repair.view import PageView
from trodden_runner.replay.plugin import Plugin
from trodden_runner.replay.runtime import Runtime
from trodden_runner.replay.stages.dialogs import asks_no_more
from trodden_runner.replay.stages.form_checks import check_form
from trodden_runner.replay.stages.opening import check_opened
from trodden_runner.replay.stages.reading import complete_read
from trodden_runner.replay.stages.requests import StepRequests
from trodden_runner.replay.state import StepState
from trodden_runner.traffic.guard import Permit
from trodden_runner.traffic.requests import is_analytics
from trodden_taskgraph.contract.describe import address_of
from trodden_taskgraph.format.actions import Fill, Open, Read
from trodden_taskgraph.format.page import PageTree
from trodden_taskgraph.language import asks_to_confirm, concepts, ideas, mentions
from trodden_taskgraph.match.query import PRESSED, Query
from trodden_taskgraph.match.vetoes import SIDE_REGIONS, veto
from trodden_taskgraph.page import blockers, outcome
from trodden_taskgraph.snapshot import LiveElement, Snapshot
from trodden_taskgraph.stops import Kind, Stop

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
        no_access = isinstance(error, Unreachable) and await runtime.window.why_no_access(
            performed.command.url, str(error)
        )
        raise requests.held_back() or no_access or _explain(runtime, state, error) from None
    if requests.pending or state.step.effect == "commit":
        try:
            state = await _wait_for_writes(plugins, state, requests)
        except Stale:
            raise
        except PageError as error:  # the request may yet leave
            raise runtime.stop_for(state.queued, error) from None
    if stop := requests.held_back(waited=True):
        raise stop
    must_send = state.step.effect in ("commit", "input") and not state.step.refused
    if must_send and requests.pending and not requests.sent:
        raise await _nothing_sent(state, requests)
    return state


async def _nothing_sent(state: StepState, requests: StepRequests) -> Stop:
    """Explains why none of the step's writes has left, whatever the page claims."""
    runtime, observed = requests.runtime, requests.performed.observed
    runtime.guard.end_step()
    now, expected = await runtime.reader.read_page(notes=True), address_of(requests.pending[0])
    now, tree = with_alerts(now, observed.dialogs), PageTree(heading=state.before.heading)
    # If the commit was a GET, any other GET may have taken its place.
    fetched = (one for one in observed.exchanges if not one.blocked and runtime.job.site.slot_of(one.url))
    if requests.pending[0].method == "GET" and any(not is_analytics(one) for one in fetched):
        return Stop("result-unknown", "that the page made another request than the taught one", expected=expected)
    if state.before.notes and (said := outcome.new_error(state.before, now, state.run.values.values())):
        return Stop("site-refused", f"the page says '{said}'")
    blocked = now.document != state.before.document and blockers.log_in(now, tree, 0)
    kind: Kind = "meaning-changed" if state.step.effect == "commit" else "value-not-accepted"
    return blockers.bot_check(now, tree) or blocked or Stop(kind, "that no request left the browser", expected=expected)


async def _complete(runtime: Runtime, state: StepState, performed: Performed) -> StepState:
    """Takes in the action's result. A page that has moved is looked for, and a table's further pages are read."""
    if performed.error:
        raise performed.error
    action = state.step.action
    if isinstance(action, Open):
        return await check_opened(runtime, state, action)
    if isinstance(action, Read):
        return await complete_read(runtime, state, performed, action)
    return state.with_learned(entered=performed.result.entered)


def _explain(runtime: Runtime, state: StepState, error: PageError) -> Stop:
    waiting_for_site = not state.located.found or runtime.reader.loading()
    if isinstance(error, Unreachable) or (isinstance(error, TimedOut) and waiting_for_site):
        site = runtime.job.site.origins["main"]
        return Stop("site-down", f"{site} cannot be reached ({error}). Check the network, or give another with --site")
    return Stop("target-gone", f"it could not be used: {error}")


async def _wait_for_writes(plugins: Sequence[Plugin], state: StepState, requests: StepRequests) -> StepState:
    """Returns once the writes have left, or it is clear that they will not. A new "are you sure?" is confirmed."""
    runtime, step, command = requests.runtime, state.step, requests.performed.command
    reader, began = runtime.reader, requests.performed.observed.began
    delay = max((one.delay for one in requests.pending), default=0)

    def decided(_: object = None) -> bool:
        turned_away = any(one.exchange.status >= 400 or one.exchange.failure for one in requests.sent[-1:])
        return not requests.pending or turned_away or requests.held_back() is not None

    def is_overdue() -> bool:
        """A write may wait for the reply to the one before it."""
        now, timeouts = time.monotonic(), reader.timeouts
        last = max((began, *(one.exchange.ends or now for one in requests.sent)))
        return now - last > timeouts.request + 2 * delay or now - began > timeouts.page + 2 * delay

    await runtime.window.traffic.until(lambda: requests.sent or requests.held_back(), PROMPT_SECONDS)
    if not decided() and isinstance(step.action, Fill) and command.target:
        with suppress(Stale):  # some fields are saved only when they are left
            await runtime.actor.leave(command.target)
    while not decided() and not is_overdue():
        now = await reader.settle(lambda: reader.read_page(notes=True), decided)
        if delay and (shown := [one for one in outcome.fresh_notes(state.before, now) if one.tone]):
            state = state.with_learned(notices=tuple(dict.fromkeys((*state.learned.notices, *shown))))
        error = state.before.notes and outcome.new_error(state.before, now, state.run.values.values())
        if decided() or (error and not _is_question(error)):  # the question before a deletion is often red
            break
        may_confirm = step.effect == "commit" and step.action.do in ("click", "press") and delay < 1
        if may_confirm and state.page and not (state.learned.confirm or requests.sent):
            state = await confirm_if_asked(runtime, plugins, state, state.page, now, command.permit)
            began = time.monotonic() if state.learned.confirm else began
            await _click_again_if_ignored(requests)
    return state


async def _click_again_if_ignored(requests: StepRequests) -> None:
    """The page's scripts may not have been listening yet. The guard lets the write leave only once in any case."""
    runtime, performed = requests.runtime, requests.performed
    if performed.command.action.do == "click" and not performed.observed.dialogs:
        element = await runtime.reader.ignored_click()
        if element and not any(one.is_write or one.blocked for one in performed.observed.exchanges):
            await runtime.executor.perform(performed.command)


async def confirm_if_asked(
    runtime: Runtime, plugins: Sequence[Plugin], state: StepState, page: PageView, now: Snapshot, permit: Permit
) -> StepState:
    pressed = state.located.found.element if state.located.found else None
    if (button := _confirm_button(page, now, pressed)) is None:
        return state
    if stop := check_form(runtime, state.run, page, button, now, plugins):
        raise stop
    state = state.with_learned(confirm=await runtime.reader.capture(now, button))
    if permit.writes:
        same_action = concepts(button.title, "dangerous") & ideas(page.query.element.title)
        permit.writes.may_move &= bool(same_action) or (pressed is not None and button.path == pressed.path)
        permit.writes.context = permit.writes.context.confirmed_on(now)
    runtime.guard.grant(permit)
    await runtime.actor.click(button)
    return state


def _confirm_button(page: PageView, now: Snapshot, pressed: LiveElement | None) -> LiveElement | None:
    """The one new control that says yes to what the step meant, and to nothing more."""
    query = replace(page.query, row=(), named=(), record_picked=True, tree=PageTree(heading=page.query.tree.heading))
    query = replace(query, element=query.element.replace(section=()))
    old = {one.ref for one in page.snapshot.elements if one.shown}
    if asking := _asks_itself(query, now, pressed):
        return asking
    # A pruned snapshot has only the form; the taught page says what else was there.
    there_before = set(page.query.tree.others) if page.pruned and now.document == page.snapshot.document else set()
    there_before -= {one.title for one in now.elements if one.layer and one.shown}
    affirming = [
        one for one in now.elements
        if one.shown and one.ref not in old and one.title not in there_before
        and one.role in PRESSED and one.region not in SIDE_REGIONS and (one.layer or not one.listed)
        and (concepts(one.title, "submit") or concepts(one.title, "dangerous", "actions") & ideas(query.element.title))
        and not mentions(one.title, "negation") and not veto(query, one)
    ]  # fmt: skip
    # In a dialog about cancelling, a bare 'Cancel' is the way out.
    affirming = [one for one in affirming if ideas(one.title) != {"@cancel"}]
    return affirming[0] if len(affirming) == 1 else None


def _asks_itself(query: Query, now: Snapshot, pressed: LiveElement | None) -> LiveElement | None:
    """The pressed button, or the one in its place, if it now asks for a second click and for nothing more."""
    if pressed is None:
        return None
    placed = (one for one in now.elements if one.path == pressed.path and one.document == pressed.document)
    button = now.by_ref(pressed.ref) or next(placed, None)
    if button is None or not button.shown or button.disabled or button.role not in PRESSED:
        return None
    said, before = (one.attributes.get("text", one.title) for one in (button, pressed))
    asks = said != before and _is_question(said)
    return button if asks and asks_no_more(said, before, query.context, True) else None


def _is_question(text: str) -> bool:
    return text.rstrip().endswith(("?", "？", "؟")) or asks_to_confirm(text)
