"""A step that runs another task."""

from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from typing import Literal, cast, get_args

from trodden_runner.replay.asking import WindowWanted
from trodden_runner.replay.context import Context, Way
from trodden_runner.result import Repair, Result
from trodden_taskgraph import limits
from trodden_taskgraph.editing import structure
from trodden_taskgraph.errors import BadInput
from trodden_taskgraph.format.actions import Call
from trodden_taskgraph.format.base import names_in
from trodden_taskgraph.stops import Kind, Stop
from trodden_taskgraph.store.history.runs import ROUND_DONE, Attempt
from trodden_taskgraph.store.library.tasks import Task, Tasks
from trodden_taskgraph.text import template

# Given a task's name, its values, and names for its files. Also says whether it may have sent a commit.
Caller = Callable[[str, Mapping[str, str], Mapping[str, str]], Awaitable[tuple[Result, bool]]]


def called(tasks: Tasks, task: Task, above: Sequence[str] = (), seen: set[str] | None = None) -> Iterator[Task]:
    """Each task that this one leads to. Raises if any call cannot be made as it was approved."""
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
            yield from called(tasks, theirs, path, seen)


def _keep(context: Context, action: Call, outputs: Mapping[str, object]) -> None:
    for ours, theirs in action.keep.items():
        if theirs in outputs:
            context.outputs[ours] = value = outputs[theirs]
            context.values.update({ours: value} if isinstance(value, str) else {})


async def call(context: Context, way: Way, action: Call) -> Literal["done", "checked", "skipped"]:
    job, commits, number = context.job, way.node.step.effect == "commit", way.index + 1
    if job.caller is None:
        way.cut_short = way.evidence["reason"] = "a task that is called is checked by itself"
        return "checked"
    if missing := names_in(action) - context.values.keys():
        raise Stop("value-not-accepted", f"no text in {{{min(missing)}}} to pass on")
    # Not by its number, which an edit of other steps may change.
    twins = sum(node.step == way.node.step for node in job.version.body[: way.index])
    key = f"{way.rounds[-1].key if way.rounds else ''}:{way.node.step.digest()}:{twins}"
    if key in job.rounds.finished:
        _keep(context, action, job.rounds.finished[key])
        way.evidence["reason"] = "an earlier run has done this"
        return "skipped"
    if way.node.step.by_person and not await job.person.confirm(f"Run '{action.task}'?"):
        raise Stop("left-to-person", "a step that is left to you")
    job.budget.spend(1)
    if commits and not job.dry_run:
        job.journal([Attempt(number, "sending", None, {"decisive": True})])
        way.armed = True
    values = {name: template.render(value, context.values) for name, value in action.values.items()}
    try:
        result, sent = await job.caller(action.task, values, context.labels())
    except WindowWanted:
        raise WindowWanted(job.values) from None  # it is this task that starts again
    context.downloads += result.downloads
    context.repairs_of_calls += [
        Repair(number, one.source, f"in '{action.task}', {one.summary}") for one in result.repairs
    ]
    if way.armed and result.error and not sent:
        job.journal([Attempt(number, "not-sent")])
        way.armed = False
    if error := result.error:
        kind = cast(Kind, error.kind if error.kind in get_args(Kind) else "value-not-accepted")
        raise Stop(
            "result-unknown" if sent and kind == "site-refused" else kind,
            f"that '{action.task}' stopped. {error.message}",
        )
    _keep(context, action, result.outputs)
    if way.armed:
        job.journal([Attempt(0, ROUND_DONE, None, {"round": key, "outputs": result.outputs})])
    return "checked" if commits and job.dry_run else "done"
