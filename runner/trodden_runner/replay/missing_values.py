"""What happens when a step lacks a value: a person is asked for it, or a validation run goes as far as it can."""

from dataclasses import replace

from trodden_runner.replay.runtime import Runtime
from trodden_runner.replay.state import StepState
from trodden_taskgraph.format.actions import INPUTS
from trodden_taskgraph.format.base import names_in
from trodden_taskgraph.format.version import names_needed
from trodden_taskgraph.stops import Stop
from trodden_taskgraph.values.typed import check_value


def why_not_searchable(runtime: Runtime, state: StepState) -> str | None:
    """Why a validation run cannot even look for this step's target."""
    if not runtime.job.validation:
        return None
    target = state.step.target
    if missing := _missing(runtime, state, names_in(target) if target else names_needed(state.node)):
        return _no_value(missing)
    return "a field before it had no value" if state.run.incomplete and not target else None


async def check_values(runtime: Runtime, state: StepState) -> StepState:
    """Gives the step an ending if it cannot be performed now."""
    validation = runtime.job.validation
    if not validation or any(state.queued.index in one.steps for one in runtime.log_ins):
        supplied, lacking = await _ask_for_values(runtime, state)
        if lacking and not validation:
            raise Stop("log-in-needed", f"that the site asks for {{{lacking}}}, and the run has no value for it")
        if supplied:
            return replace(state, run=state.run.with_values(supplied)).ended("retry")
    return _end_validation(runtime, state) if validation else state


def _missing(runtime: Runtime, state: StepState, names: set[str]) -> list[str]:
    return sorted(names.difference(state.run.values, state.run.outputs, runtime.secrets.values))


def _no_value(missing: list[str]) -> str:
    return f"there is no value for {{{missing[0]}}}" if missing else ""


async def _ask_for_values(runtime: Runtime, state: StepState) -> tuple[dict[str, str], str | None]:
    """The values other than secrets that the person gave, and the name of the first that they did not give."""
    supplied: dict[str, str] = {}
    for name in _missing(runtime, state, names_needed(state.node)):
        parameter = next((one for one in runtime.job.version.parameters if one.name == name), None)
        if parameter is None:
            raise Stop("value-not-accepted", f"no value for {{{name}}}: the step that reads it was not done")
        if (value := await runtime.job.person.supply(parameter)) is None:
            return supplied, name
        check_value(name, value)
        if parameter.kind == "secret":
            runtime.secrets.add(name, value)
        else:
            supplied[name] = value
    return supplied, None


def _end_validation(runtime: Runtime, state: StepState) -> StepState:
    step, no_value = state.step, _no_value(_missing(runtime, state, names_needed(state.node)))
    only_fills = isinstance(step.action, INPUTS) and step.request is None
    if no_value and only_fills:
        return state.with_run(incomplete=state.run.incomplete or no_value).ended(
            "passed-over", f"it is there, and {no_value}"
        )
    reason = ("the step is left to you" if step.by_person else "" if only_fills else state.run.incomplete) or no_value
    if not reason and (log_in := next((one for one in runtime.log_ins if one.sends == state.queued.index), None)):
        reason = runtime.job.forbid_log_in(log_in) or ""
    return state.cut(reason) if reason else state
