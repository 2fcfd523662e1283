"""Sees one stored step through: attempts it, tries again after a harmless failure, and asks a person at a stop."""

from collections.abc import Sequence
from dataclasses import replace

from trodden_runner.browser.errors import PageError, Stale
from trodden_runner.engine.executor import Stages
from trodden_runner.repair.search import Rehearse, Search
from trodden_runner.replay.asking import ask_person
from trodden_runner.replay.plugin import Plugin
from trodden_runner.replay.runtime import Runtime
from trodden_runner.replay.stages.dry_run import excuse
from trodden_runner.replay.stages.form_checks import retype
from trodden_runner.replay.stages.locate import skip_if_needless, start_search
from trodden_runner.replay.stages.stored_step import StoredStepStages, TakeOverStages
from trodden_runner.replay.state import Located, StepState
from trodden_taskgraph.contract.parameters import VALUE_LOST
from trodden_taskgraph.format.version import StepNode
from trodden_taskgraph.stops import Stop

MOST_RETRIES = 5  # a page that redraws its target may do so again and again


async def run_step(
    runtime: Runtime,
    plugins: Sequence[Plugin],
    state: StepState,
    upcoming: Sequence[tuple[int, StepNode]],
    rehearse: Rehearse,
) -> StepState:
    runtime.guard.end_step()
    await runtime.executor.wait_for_last_action(state.step.action)
    runtime.window.switch(state.step.tab)
    search = start_search(runtime, plugins, state, upcoming, rehearse) if state.step.target else None
    if skipped := await skip_if_needless(runtime, state, search):
        return skipped
    retries = 0
    while True:
        state = await _attempt(runtime, StoredStepStages(runtime, plugins, state, search), state, search)
        if state.stop and (reason := excuse(runtime, state.stop)):
            return replace(state, stop=None).cut(reason)
        if state.stop:
            state = await _ask_for_help(runtime, plugins, state, state.stop, search)
            if state.stop:
                return state
            if state.help.take_over:
                moves = tuple(search.moves) if search and state.help.guided else ()
                return await _take_over(runtime, replace(state, located=Located(moves=moves)))
        elif state.ending not in ("retry", "read-whole-page"):
            return state
        elif (retries := retries + 1) >= MOST_RETRIES:
            return state.stopped(Stop("target-gone", "the page kept replacing it"))


async def _take_over(runtime: Runtime, state: StepState) -> StepState:
    """A person is given a step only once, so a failure is final."""
    state = await _attempt(runtime, TakeOverStages(runtime, state), state, None)
    return state.stopped(Stop("site-down", "the page changed meanwhile")) if state.ending == "retry" else state


async def _attempt(runtime: Runtime, stages: Stages[StepState], last: StepState, search: Search | None) -> StepState:
    """Executes the stages once, and turns an error into the step's ending."""
    runtime.rules.follow(last.run.values, last.run.trail)
    state, error = await runtime.executor.execute(stages)
    if state is None:  # no target was found
        page, moves = (search.page, tuple(search.moves)) if search else (None, ())
        state = replace(last.next_attempt(), page=page, located=Located(moves=moves))
    sent = runtime.journal.is_sent(state.queued)
    if isinstance(error, Stale) and not sent:
        return state.ended("retry")
    if isinstance(error, PageError):
        return state.stopped(runtime.stop_for(state.queued, error))
    is_lost = error and error.kind == "value-not-accepted" and VALUE_LOST in error.found
    if is_lost and not sent and (retyped := await retype(runtime, state)):
        return retyped
    return state.stopped(error) if error else state


async def _ask_for_help(
    runtime: Runtime, plugins: Sequence[Plugin], state: StepState, stop: Stop, search: Search | None
) -> StepState:
    """Returns the step without its stop if a person has helped."""
    for plugin in plugins:
        stop = plugin.explain_stop(state, stop)
    for plugin in plugins:
        await plugin.attempt_stopped(state, stop)
    state = state.stopped(stop)
    if runtime.journal.is_sent(state.queued) or not (help := await ask_person(runtime, plugins, state, stop, search)):
        return state
    if search:
        search.tried.clear()
        search.origin = None
        search.obstacle = search.refusal = search.miss = search.way = search.rehearse = (
            None  # going back would undo their help
        )
    return replace(state.next_attempt(), page=state.page, help=help).with_run(held_back=lambda: None)
