"""Builds the shared templates' view objects from a home."""

from collections.abc import Collection, Iterator

from trodden_platform.web.figures import MOST_RUNS
from trodden_platform.web.views import Ended, Kind, RepairView, RunLine, StepState, TaskView
from trodden_taskgraph.editing.changes import describe_variant
from trodden_taskgraph.errors import UnknownTask
from trodden_taskgraph.stops import DRIFT
from trodden_taskgraph.store.database import now
from trodden_taskgraph.store.health import STALE_AFTER
from trodden_taskgraph.store.history.runs import Run
from trodden_taskgraph.store.home import Home
from trodden_taskgraph.store.library.repairs import RepairInfo, repair_id
from trodden_taskgraph.store.library.tasks import Task

SOURCES = {
    "local": "Found by Trodden's rules",
    "crowd": "Taken from the community",
    "model": "Suggested by a language model",
    "person": "Shown by you",
    "rollback": "Brought back by a rollback",
    "": "It came with the task",
}
WORKED = ("done", "checked", "passed-over", "skipped", "by-person", "logged-in")


def run_line(run: Run, alive: Collection[str]) -> RunLine:
    endings: dict[str | None, Ended] = {
        None: "running" if run.id in alive else "cut-off",
        "done": "repaired" if run.repaired else "done",
        "needs-person": "failed" if run.broke else "needs-person",
    }
    error = run.error or {}
    note = f"step {error['step']}: {error.get('found')}" if error.get("step") else error.get("message", "")
    kind: Kind = "Check" if run.checking else "Dry run" if run.dry_run else "Run"
    ended = endings.get(run.status, "failed")
    return RunLine(f"/runs/{run.id}", run.started_at, ended, kind, run.version, note, run.broke, counted=run.counted)


def task_view(home: Home, task: Task) -> TaskView:
    if (health := home.health.of(task.id)) is None:
        raise UnknownTask(f"'{task.name}' has just been deleted.")
    link, alive = home.links.get(task.id), home.running_now()
    doubted = (
        one
        for one in home.journal.unfinished(task.name, alive)
        if one.status == "unknown" and not (one.running or one.is_teaching)
    )
    return TaskView(
        task.name,
        f"/tasks/{task.id}",
        home.descriptions.get(task.id).description,
        health.condition,
        health.detail,
        task.number,
        task.version,
        [run_line(run, alive) for run in home.runs.newest(task.id, MOST_RUNS)],
        home.repairs.to_review(task.id),
        link.name if link else "",
        task.run_defaults,
        unsettled=next((f"/runs/{one.id}" for one in doubted), ""),
    )


def step_states(home: Home, task: Task, condition: str) -> list[StepState]:
    """Returns each step's health. A stop marks its step as broken only if the task's `condition` is broken too."""
    last, grounds, states = home.runs.last_attempts(task), home.repairs.info(task.id), []
    for number, node in enumerate(task.version.body, 1):
        attempt = last.get(number)
        unreviewed = [one for one in node.variants[1:] if (said := grounds.get(repair_id(one))) and not said.verdict]
        if attempt and attempt.result in DRIFT | {"check-failed"} and condition == "broken":
            states.append(StepState("broken", attempt.at, attempt.result.replace("-", " ")))
        elif unreviewed:
            states.append(
                StepState("drifting", attempt.at if attempt else None, describe_variant(node.taught, unreviewed[-1]))
            )
        elif attempt is None:
            states.append(StepState("unseen"))
        elif attempt.result in WORKED:
            states.append(StepState("healthy" if now() - attempt.at < STALE_AFTER else "stale", attempt.at))
        else:
            trouble = condition if condition in ("down", "needs-person") else "unseen"
            states.append(StepState(trouble, attempt.at, f"last time: {attempt.result.replace('-', ' ')}"))
    return states


def own_repairs(home: Home, task: Task) -> Iterator[RepairView]:
    """Yields the repairs that are stored in the task, and those that the user rejected."""
    grounds, uses = home.repairs.info(task.id), home.repairs.uses(task.id, MOST_RUNS)
    rejected = home.repairs.rejected(task.id)
    for number, node in enumerate(task.version.body, 1):
        unwanted = [variant for step_id, variant in rejected if step_id == node.step.digest()]
        for variant in (*node.variants[1:], *unwanted):
            said, key = grounds.get(repair_id(variant), RepairInfo(source="", verdict="approved")), repair_id(variant)
            ids = {key, variant.digest()}
            yield RepairView(
                f"/tasks/{task.id}/repairs/{number}/{key}",
                number,
                node,
                variant,
                describe_variant(node.taught, variant),
                said.verdict or "candidate",
                SOURCES[said.source],
                sum(uses.get((one, True), 0) for one in ids),
                sum(uses.get((one, False), 0) for one in ids),
                reason=said.reason,
                checked_only=bool(variant.provisional),
                is_own=True,
                run_href=f"/runs/{said.run_id}" if said.run_id else "",
                verdicts={None: ("approve", "reject"), "approved": ("reject",)}.get(said.verdict, ()),
            )
