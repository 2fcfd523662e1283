"""The second stage: decides whether the step may be performed on this page, and makes its command."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from trodden_runner.engine.command import Command, JournalEntry
from trodden_runner.repair.proposals import Found
from trodden_runner.repair.view import PageView
from trodden_runner.replay.missing_values import check_values
from trodden_runner.replay.plugin import Plugin
from trodden_runner.replay.runtime import Runtime
from trodden_runner.replay.stages.dialogs import TaughtDialogs
from trodden_runner.replay.stages.dry_run import why_not_performed
from trodden_runner.replay.stages.form_checks import check_form, retype
from trodden_runner.replay.stages.held_commit import can_be_held
from trodden_runner.replay.stages.permits import check_form_address, permit_for
from trodden_runner.replay.stages.presets import why_harmless
from trodden_runner.replay.stages.requests import is_own_write
from trodden_runner.replay.state import StepState
from trodden_runner.replay.variants import refuse_if_rejected
from trodden_runner.traffic.guard import Permit
from trodden_taskgraph.contract.stored import contract_of
from trodden_taskgraph.contract.trail import needs_row
from trodden_taskgraph.format.actions import Drag, Open
from trodden_taskgraph.format.describe import describe_element
from trodden_taskgraph.match.justification import MatchContext
from trodden_taskgraph.match.query import Query
from trodden_taskgraph.match.refill import fill_gaps
from trodden_taskgraph.match.relocate import Miss, relocate
from trodden_taskgraph.page.diff import diff
from trodden_taskgraph.snapshot import Capture, LiveElement, Snapshot
from trodden_taskgraph.stops import Stop
from trodden_taskgraph.text import template


async def check_page(runtime: Runtime, plugins: Sequence[Plugin], state: StepState) -> StepState:
    """Gives the step an ending if it is not to be performed now."""
    if state.page and state.located.found:
        state = await _check_target(runtime, plugins, state, state.page, state.located.found)
        if state.ending:
            return state
        refuse_if_rejected(runtime, state)
    for plugin in plugins:
        await plugin.page_checked(state)
    if state.step.effect == "commit" and runtime.job.dry_run:
        return state if can_be_held(runtime, state) else state.ended("checked")
    if runtime.job.dry_run and (reason := why_not_performed(runtime.job.version, state.queued.index)):
        return state.cut(reason)
    state = await check_values(runtime, state)
    if state.ending:
        return state
    if state.step.by_person and not state.help.allowed:
        return state.stopped(Stop("left-to-person", "a step that is left to you"))
    stop = next(filter(None, (plugin.check_action(state) for plugin in plugins)), None)
    return state.stopped(stop) if stop else state


async def prepare_command(runtime: Runtime, state: StepState) -> tuple[StepState, Command]:
    action, values, found = state.step.action, state.run.values, state.located.found
    url, onto = "", None
    if isinstance(action, Open):
        url = runtime.url_of(action.page, values)
    if isinstance(action, Drag):
        onto, capture = await _find_drop_target(runtime, state, action)
        state = state.with_learned(onto=capture)
    state = replace(state, before=await _page_before(runtime, state), acted=True)
    permit = permit_for(runtime, state)
    topic = state.page.query.context if state.page else frozenset()
    return state, Command(
        action,
        values,
        found.element if found else None,
        onto,
        url,
        items=(found and found.items) or template.render(state.variant.items or state.node.taught.items, values),
        stored=runtime.replay_info(state.node, state.variant),
        permit=permit,
        dialog_handler=TaughtDialogs(state.step, values, runtime.secrets.values, topic, state.run.translated),
        commit=journal_entry(runtime, state, permit),
    )


def journal_entry(runtime: Runtime, state: StepState, permit: Permit) -> JournalEntry | None:
    if state.step.effect != "commit":
        return None
    queued, journal = state.queued, runtime.journal
    write = partial(journal.sending, queued)
    return JournalEntry(write, partial(journal.not_sent, queued), partial(is_own_write, permit))


async def _check_target(
    runtime: Runtime, plugins: Sequence[Plugin], state: StepState, page: PageView, found: Found
) -> StepState:
    """Checks the form that the step would send, and that its target is enabled."""
    complete = not state.run.incomplete  # a form that a validation run has left half empty proves nothing
    checked = state.located.way is not None and state.located.way.presets_checked
    stop = check_form(runtime, state.run, page, found.element, page.snapshot, plugins, checked) if complete else None
    while stop and (field := stop.new_field) and not page.pruned:
        if not (report := await why_harmless(runtime.reader, page.snapshot, field)):
            break
        state = state.with_run(
            accepted_presets={**state.run.accepted_presets, field.ref: (state.queued.number, report)}
        )
        stop = check_form(runtime, state.run, page, found.element, page.snapshot, plugins, checked)
    stop = stop or check_form_address(runtime, state.run, page, found)
    disabled = found.element.disabled and complete
    if page.pruned and (stop or disabled):
        return state.ended("read-whole-page")
    if stop:
        if stop.kind == "value-not-accepted" and (retyped := await retype(runtime, state)):
            return retyped
        stop.acceptable = stop.kind == "new-input-or-terms" and not stop.unfilled
        if not (stop.acceptable and stop.found in state.help.accepted):
            return state.stopped(stop)
        state = state.with_run(followed_unverified=False)  # the person has now seen this page
    if disabled and state.step.action.do == "click":
        return await _wait_until_enabled(runtime, state, found.element)
    return state


async def _wait_until_enabled(runtime: Runtime, state: StepState, button: LiveElement) -> StepState:
    def enabled(snapshot: Snapshot) -> bool:
        now = snapshot.by_ref(button.ref)
        return now is None or not now.disabled

    reader = runtime.reader
    if enabled(await reader.settle(until=enabled, quiet=2 * reader.timeouts.quiet)):
        return state.ended("retry")
    if retyped := await retype(runtime, state):
        return retyped
    if enabled(await reader.settle(until=enabled, quiet=reader.timeouts.enabled)):
        return state.ended("retry")
    return state.stopped(Stop("new-input-or-terms", f"{describe_element(button)}, but it stays disabled"))


async def _page_before(runtime: Runtime, state: StepState) -> Snapshot:
    """The page that explains the step's writes, and that its result is compared with. It is read only as needed."""
    judged, found = runtime.checks_outcome(state.queued) or state.step.refused, state.located.found
    if state.page and found:
        # A pruned page lacks the fields that a script may send from outside a form, and the rest of the target's row.
        writes = [one for one in contract_of(state.node).required if not one.safe]
        by_row = any(field.source == "row" for one in writes for field in one.fields)
        unseen = by_row or (writes and not found.element.submits)
        if state.page.pruned and (unseen or needs_row(state.step, found.element)):
            return await runtime.reader.read_page(notes=True)
    if state.page and (state.page.snapshot.notes or not judged):
        return state.page.snapshot
    return await runtime.reader.read_page(notes=True) if judged and state.step.action.do != "open" else Snapshot()


async def _find_drop_target(runtime: Runtime, state: StepState, action: Drag) -> tuple[LiveElement, Capture | None]:
    """Where a drag ends, with a capture of it if no stored variant describes it."""
    values = state.run.values
    queries = [
        Query.for_other_element(one.onto.element, action.onto.row, values) for one in state.node.variants if one.onto
    ]
    snapshot = await runtime.reader.read_page(content=queries[-1].element.tag)
    queries = [fill_gaps(query, snapshot) for query in queries]
    if place := next(filter(None, (diff(query, snapshot).element for query in queries)), None):
        return place, None
    result = relocate(MatchContext(queries[0], snapshot), [one for one in snapshot.elements if one.shown])
    if isinstance(result, Miss):
        raise Stop(result.kind, result.found, expected=f"{describe_element(queries[0].element)} to drop on")
    return result.element, await runtime.reader.capture(snapshot, result.element)
