"""Health: what each step looked like to each account, last time. No account but the owner can change it alone."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, Select, bindparam, func, select, update

from trodden_platform.hub import access
from trodden_platform.hub.access import Task
from trodden_platform.hub.graph import graph_at
from trodden_platform.hub.settings import Settings
from trodden_platform.hub.tables import accounts, repairs, sightings, tasks, versions
from trodden_taskgraph.describe import describe_step
from trodden_taskgraph.format.version import Version
from trodden_taskgraph.store.database import now
from trodden_taskgraph.wire.crowd import Condition, Health, StepHealth

QUORUM = 2
MOST_WITNESSES = 100  # the latest; more would not change the verdict, only slow it
WORST_FIRST: tuple[Condition, ...] = ("broken", "drifting", "healthy", "stale")

Mended = dict[tuple[str, str], float]  # by graph and step, when a repair was last promoted


class Mark(NamedTuple):
    result: str
    at: float  # seconds since 1970
    by_owner: bool


class Finding(NamedTuple):
    condition: Condition
    last_seen: float
    recent: list[Mark]


def _agree(marks: Sequence[Mark]) -> bool:
    return len(marks) >= QUORUM or any(mark.by_owner for mark in marks)


def _condition(marks: Sequence[Mark], mended_at: float | None) -> Condition:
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


def _witnesses() -> Select[*tuple[Any, ...]]:
    return (
        select(sightings.c.task_id, sightings.c.steps, (sightings.c.account_id == tasks.c.owner_id).label("by_owner"))
        .join_from(sightings, tasks, (tasks.c.id == sightings.c.task_id) & (tasks.c.head == sightings.c.version))
        .join(accounts, accounts.c.id == sightings.c.account_id)
        .where(~accounts.c.suspended, accounts.c.trusted | (accounts.c.id == tasks.c.owner_id))
    )


def _latest_witnesses(connection: Connection, task_id: int) -> Sequence[Row[Any]]:
    query = _witnesses().where(sightings.c.task_id == task_id).order_by(sightings.c.at.desc())
    return connection.execute(query.limit(MOST_WITNESSES)).all()


def _mended(connection: Connection, graphs: Collection[str]) -> Mended:
    query = select(repairs.c.graph, repairs.c.step_id, func.max(repairs.c.changed_at)).filter_by(status="promoted")
    query = query.where(repairs.c.graph.in_(graphs)).group_by(repairs.c.graph, repairs.c.step_id)
    return {(graph, step_id): at.timestamp() for graph, step_id, at in connection.execute(query)}


def _findings(
    settings: Settings, graph: str, head: Row[Any], witnesses: Sequence[Row[Any]], mended: Mended
) -> list[Finding]:
    horizon, findings = (now() - settings.stale_after).timestamp(), []
    seen, new = [(row.steps, row.by_owner) for row in witnesses], head.created_at.timestamp() > horizon
    for index, step_id in enumerate(head.step_ids):
        marks = [Mark(one[0], one[1], by_owner) for steps, by_owner in seen if (one := steps[index])]
        recent = [mark for mark in marks if mark.at > horizon]
        condition = _condition(recent, mended.get((graph, step_id))) if recent or new else "stale"
        findings.append(Finding(condition, max([mark.at for mark in marks], default=0), recent))
    return findings


def _worst(findings: Sequence[Finding]) -> Condition:
    # The steps past a commit are seen only by real runs; they alone do not make a task stale.
    return min((finding.condition for finding in findings), key=WORST_FIRST.index)


def _moment(seconds: float) -> datetime | None:
    return datetime.fromtimestamp(seconds, UTC) if seconds else None


def assess(connection: Connection, settings: Settings, task: Task) -> Health:
    head, graph = access.version_row(connection, task), graph_at(task, task.origin)
    findings = _findings(settings, graph, head, _latest_witnesses(connection, task.id), _mended(connection, [graph]))
    steps = []
    for number, (node, found) in enumerate(zip(Version.model_validate(head.document).body, findings, strict=True), 1):
        results = [mark.result for mark in found.recent]
        steps.append(
            StepHealth(
                step=number,
                text=describe_step(node.step),
                condition=found.condition,
                last_seen=_moment(found.last_seen),
                followed=results.count("followed"),
                adapted=results.count("adapted"),
                stopped=results.count("stopped"),
            )
        )
    return Health(version=task.head, condition=_worst(findings), steps=tuple(steps))


def roll_up(connection: Connection, settings: Settings, task_ids: Collection[int]) -> None:
    """Keeps each verdict, and the count of users, on the task's own row, where lists read them."""
    # Locked before anything is read, so that of two roll-ups the one that writes last has seen the most.
    chosen = tasks.c.id.in_(task_ids)
    connection.execute(select(tasks.c.id).where(chosen).order_by(tasks.c.id).with_for_update(key_share=True))
    users = select(func.count()).where(sightings.c.task_id == tasks.c.id).scalar_subquery().label("count_of_users")
    head = (versions.c.task_id == tasks.c.id) & (versions.c.number == tasks.c.head)
    query = select(tasks, versions.c.step_ids, versions.c.created_at, users).join(versions, head).where(chosen)
    found = connection.execute(query).all()
    graphs = {task.id: graph_at(task, task.origin) for task in found}
    mended, witnesses = _mended(connection, set(graphs.values())), defaultdict(list)
    quiet = {task.id for task in found if task.count_of_users <= MOST_WITNESSES}
    for row in connection.execute(_witnesses().where(sightings.c.task_id.in_(quiet), tasks.c.id.in_(quiet))):
        witnesses[row.task_id].append(row)
    verdicts = []
    for task in found:
        seen = witnesses[task.id] if task.id in quiet else _latest_witnesses(connection, task.id)
        findings = _findings(settings, graphs[task.id], task, seen, mended)
        seen_at = _moment(max(finding.last_seen for finding in findings)) or task.seen_at
        verdicts.append(
            {"key": task.id, "condition": _worst(findings), "seen_at": seen_at, "users": task.count_of_users}
        )
    if verdicts:
        connection.execute(update(tasks).where(tasks.c.id == bindparam("key")), verdicts)


def listed_condition(settings: Settings, task: Task) -> Condition:
    return "stale" if task.seen_at < now() - settings.stale_after else task.condition
