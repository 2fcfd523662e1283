"""What a step needs before it can be done: its values and, in a validation run, leave to log in."""

from typing import Literal

from trodden_runner.replay.context import Context, Way
from trodden_runner.replay.downloads import WantedFile
from trodden_taskgraph.format.actions import INPUTS
from trodden_taskgraph.format.base import names_in
from trodden_taskgraph.format.version import names_needed
from trodden_taskgraph.stops import Stop
from trodden_taskgraph.values.typed import check_value


def _missing(context: Context, names: set[str]) -> list[str]:
    return sorted(names - context.with_secrets.keys() - context.outputs.keys())


def cannot_look(context: Context, way: Way) -> str | None:
    """Why a validation run cannot even look for this step's target."""
    if not context.job.validation:
        return None
    step = way.node.step
    missing = _missing(context, names_in(step.target) if step.target else names_needed(way.node))
    if not (missing or (context.incomplete and not step.target)):
        return None
    return f"there is no value for {{{missing[0]}}}" if missing else "a field before it had no value"


def _end_of_check(context: Context, way: Way) -> Literal["checked", "passed-over"] | None:
    step, missing = way.node.step, _missing(context, names_needed(way.node))
    enters = isinstance(step.action, INPUTS) and step.request is None
    if missing and enters:
        context.incomplete = context.incomplete or f"there is no value for {{{missing[0]}}}"
        way.evidence["reason"] = f"it is there, and there is no value for {{{missing[0]}}}"
        return "passed-over"
    reason = "the step is left to you" if step.by_person else "" if enters else context.incomplete
    reason = reason or (f"there is no value for {{{missing[0]}}}" if missing else "")
    log_in = next((one for one in context.log_ins if one.sends == way.index), None)
    if log_in and not reason and not way.cleared:
        reason = context.job.why_not(log_in) or ""
        way.cleared = not reason
    if reason:
        way.cut_short = way.evidence["reason"] = reason
    return "checked" if reason else None


async def _ask_for(context: Context, way: Way) -> str | None:
    """Asks for the values that the step lacks. Returns the name of one that is not to be had."""
    for name in _missing(context, names_needed(way.node)):
        parameter = next((one for one in context.job.version.parameters if one.name == name), None)
        if parameter is None:
            raise Stop("value-not-accepted", f"no value for {{{name}}}: the step that reads it was not done")
        if (value := await context.job.person.supply(parameter)) is None:
            return name
        check_value(name, value)
        if parameter.kind == "secret":
            context.secrets.add(name, value)
        else:
            context.values[name] = value
    return None


async def unmet(context: Context, way: Way) -> Literal["checked", "passed-over"] | None:
    """How the step ends, if it cannot be done."""
    if context.job.validation:
        if any(way.index in one.steps for one in context.log_ins):
            await _ask_for(context, way)
        return _end_of_check(context, way)
    if name := await _ask_for(context, way):
        raise Stop("log-in-needed", f"that the site asks for {{{name}}}, and the run has no value for it")
    return None


def is_blank(context: Context, way: Way) -> bool:
    """Whether the step has a value to enter, and this run leaves it blank."""
    names = names_in(action := way.node.step.action)
    return (
        isinstance(action, INPUTS) and bool(names) and all(not context.values.get(name, "?").strip() for name in names)
    )


def wanted(context: Context, way: Way) -> WantedFile:
    """The file that the step downloads."""
    step, version = way.node.step, context.job.version
    of_log_in = {name for one in context.log_ins for name in one.own_values}
    picks = (
        names_in((step.target, step.action)) or {one.name for one in version.parameters} - of_log_in | way.items.keys()
    )
    values = {name: context.values[name] for name in picks & context.values.keys()}
    # Another account, or another installation, has other files under the same numbers.
    whose = {name: context.values[name] for name in of_log_in & context.values.keys()} | context.job.site.origins
    return WantedFile(values and values | whose, way.index, context.labels(), step.file_type)
