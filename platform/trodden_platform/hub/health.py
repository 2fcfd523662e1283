"""Health: what each step looked like to each account, last time. No account but the owner can change it alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from sqlalchemy import Connection, func, select, update

from trodden_platform.hub import access
from trodden_platform.hub.access import Task
from trodden_platform.hub.graph import graph_of
from trodden_platform.hub.settings import Settings
from trodden_platform.hub.tables import accounts, repairs, sightings, tasks
from trodden_taskgraph.describe import describe_step
from trodden_taskgraph.format.version import Version
from trodden_taskgraph.store.database import now
from trodden_taskgraph.wire.crowd import Condition, Health, StepHealth

QUORUM = 2
MOST_WITNESSES = 100  # the latest; more would not change the verdict, only slow it


@dataclass(frozen=True)
class Mark:
    result: str
    at: datetime
    by_owner: bool


def _agree(marks: Sequence[Mark]) -> bool:
    return len(marks) >= QUORUM or any(mark.by_owner for mark in marks)


def _condition(marks: Sequence[Mark], mended_at: datetime | None) -> Condition:
    """`mended_at` is when a repair of the step was last promoted: trouble from before then is over."""
    stops = sorted(
        (mark for mark in marks if mark.result == "stopped" and (mended_at is None or mark.at > mended_at)),
        key=lambda mark: mark.at,
    )
    worked = [mark.at for mark in marks if mark.result != "stopped"]
    if any(_agree(stops[n:]) and len(stops) - n > sum(at > stop.at for at in worked) for n, stop in enumerate(stops)):
        return "broken"
    adapted = [mark for mark in marks if mark.result == "adapted" and mended_at is None]
    return "drifting" if _agree([*stops, *adapted]) else "healthy"


def _marks(connection: Connection, task: Task, steps: int) -> list[list[Mark]]:
    query = (
        select(sightings)
        .join(accounts)
        .where(sightings.c.task_id == task.id, sightings.c.version == task.head, ~accounts.c.suspended)
        .where(accounts.c.trusted | (accounts.c.id == task.owner_id))
        .order_by(sightings.c.at.desc())
        .limit(MOST_WITNESSES)
    )
    marks: list[list[Mark]] = [[] for _ in range(steps)]
    for row in connection.execute(query):
        for found, seen in zip(marks, row.steps, strict=True):
            if seen:
                found.append(Mark(seen[0], datetime.fromtimestamp(seen[1], UTC), row.account_id == task.owner_id))
    return marks


def assess(connection: Connection, settings: Settings, task: Task) -> Health:
    head = access.version_row(connection, task)
    version, horizon = Version.model_validate(head.document), now() - settings.stale_after
    step_ids = [node.step.digest() for node in version.body]
    promoted = (
        select(repairs.c.step_id, func.max(repairs.c.changed_at))
        .filter_by(graph=graph_of(task, version), status="promoted")
        .where(repairs.c.step_id.in_(step_ids))
        .group_by(repairs.c.step_id)
    )
    mended = {step_id: at for step_id, at in connection.execute(promoted)}  # noqa: C416
    steps = []
    for index, marks in enumerate(_marks(connection, task, len(step_ids))):
        recent = [mark for mark in marks if mark.at > horizon]
        results = [mark.result for mark in recent]
        fresh = recent or head.created_at > horizon
        steps.append(
            StepHealth(
                step=index + 1,
                text=describe_step(version.body[index].step),
                condition=_condition(recent, mended.get(step_ids[index])) if fresh else "stale",
                last_seen=max((mark.at for mark in marks), default=None),
                followed=results.count("followed"),
                adapted=results.count("adapted"),
                stopped=results.count("stopped"),
            )
        )
    # The steps past a commit are seen only by real runs; they alone do not make a task stale.
    worst: tuple[Condition, ...] = ("broken", "drifting", "healthy", "stale")
    condition = min((step.condition for step in steps), key=worst.index)
    return Health(version=task.head, condition=condition, steps=tuple(steps))


def roll_up(connection: Connection, settings: Settings, task_id: int) -> None:
    """Keeps the verdict on the task's own row, where lists read it."""
    task = connection.execute(access.all_tasks().where(tasks.c.id == task_id, tasks.c.head > 0)).first()
    if task:
        health = assess(connection, settings, task)
        seen_at = max((step.last_seen for step in health.steps if step.last_seen), default=task.seen_at)
        connection.execute(update(tasks).filter_by(id=task.id).values(condition=health.condition, seen_at=seen_at))


def listed_condition(settings: Settings, task: Task) -> Condition:
    return "stale" if task.seen_at < now() - settings.stale_after else task.condition
