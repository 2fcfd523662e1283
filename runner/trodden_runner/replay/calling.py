"""A step that runs another task."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import cast, get_args

from trodden_runner.replay.asking import WindowWanted
from trodden_runner.replay.runtime import Runtime
from trodden_runner.replay.state import StepState
from trodden_taskgraph import limits
from trodden_taskgraph.editing import structure
from trodden_taskgraph.errors import BadInput, UnknownTask
from trodden_taskgraph.format.actions import Call
from trodden_taskgraph.format.base import names_in
from trodden_taskgraph.stops import Kind, Stop
from trodden_taskgraph.store.library.tasks import Task, Tasks
from trodden_taskgraph.text import template


def called_tasks(tasks: Tasks, task: Task, above: Sequence[str] = (), seen: set[str] | None = None) -> Iterator[Task]:
    """Every task that this one calls, directly or not. Raises if any call cannot be made as it was approved."""
    path, seen = (*above, task.name), set() if seen is None else seen
    for number, node in enumerate(task.version.body, 1):
        if not isinstance(action := node.step.action, Call):
            continue
        where = f"Step {number} of '{task.name}' calls '{action.task}'"
        if action.task in path or len(path) > limits.CALLS_DEEP:
            raise BadInput(f"{where}, in a circle or more than {limits.CALLS_DEEP} deep. Drop that step.")
        if not tasks.exists(action.task):
            raise BadInput(f"{where}, and there is no such task. Teach it, or drop that step.")
        theirs = tasks.get(action.task)
        if structure.commits(theirs.version) and node.step.effect != "commit":
            raise BadInput(
                f"{where}, which now commits. To allow that: `trodden edit {task.name} --effect {number}=commit`."
            )
        if (key := f"{len(path)} {theirs.name}") not in seen:
            seen.add(key)
            yield theirs
            yield from called_tasks(tasks, theirs, path, seen)


def with_called(tasks: Tasks, names: Iterable[str]) -> list[Task]:
    """These tasks, and then all that they call. One that has been deleted is left out."""
    found, waiting = dict[str, Task](), deque(names)
    while waiting:
        if (name := waiting.popleft()) not in found:
            with suppress(UnknownTask):
                found[name] = task = tasks.get(name)
                waiting += [node.step.action.task for node in task.version.body if node.step.action.do == "call"]
    return list(found.values())


async def call_task(runtime: Runtime, state: StepState, action: Call) -> StepState:
    job, journal, queued, values = runtime.job, runtime.journal, state.queued, state.run.values
    if job.caller is None:
        return state.cut("a task that is called is checked by itself")
    if missing := names_in(action) - values.keys():
        raise Stop("value-not-accepted", f"no text in {{{min(missing)}}} to pass on")
    # A call is identified by its content, and not by its number, which editing other steps may change.
    equal_before = sum(node.step == state.step for node in job.version.body[: queued.index])
    key = f"{queued.rounds[-1].key if queued.rounds else ''}:{state.step.digest()}:{equal_before}"
    if key in job.finished_rounds:
        return _keep(state, action, job.finished_rounds[key]).ended("skipped", "an earlier run has done this")
    if state.step.by_person and not await job.person.confirm(f"Run '{action.task}'?"):
        raise Stop("left-to-person", "a step that is left to you")
    job.budget.spend(1)

    commits = state.step.effect == "commit"
    if journaled := commits and not job.dry_run:
        journal.sending(queued, key)
    given = {name: template.render(value, values) for name, value in action.values.items()}
    try:
        result, sent = await job.caller(action.task, given, runtime.file_labels(values))
    except WindowWanted:
        journal.not_sent(queued)  # a window is offered only while starting again repeats nothing
        raise WindowWanted(job.values) from None  # it is the calling task that starts again
    repairs = (replace(one, step=queued.number, summary=f"in '{action.task}', {one.summary}") for one in result.repairs)
    state = state.with_learned(downloads=tuple(result.downloads), called_repairs=tuple(repairs))
    if error := result.error:
        if journaled and not sent:
            journal.not_sent(queued)
        kind = cast(Kind, error.kind if error.kind in get_args(Kind) else "value-not-accepted")
        kind = "result-unknown" if sent and kind == "site-refused" else kind
        return state.stopped(Stop(kind, f"that '{action.task}' stopped. {error.message}"))
    if journaled:
        journal.round_done(key, result.outputs)
    state = state.with_learned(
        lists={ours: result.lists[one] for ours, one in action.keep.items() if one in result.lists}
    )
    return _keep(state, action, result.outputs).ended("checked" if commits and job.dry_run else "done")


def _keep(state: StepState, action: Call, outputs: Mapping[str, object]) -> StepState:
    return state.with_outputs({ours: outputs[theirs] for ours, theirs in action.keep.items() if theirs in outputs})
