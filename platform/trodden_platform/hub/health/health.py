"""Computes tasks' health from each account's last result at each step. Only the owner can change it alone."""

from collections.abc import Collection, Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Row, bindparam, case, func, select

from trodden_platform.hub.db.statements import among, update_all
from trodden_platform.hub.db.tables import accounts, edges, repairs, sightings, tasks, versions
from trodden_platform.hub.settings import Settings
from trodden_platform.hub.tasks import access, audience
from trodden_platform.hub.tasks.access import Task
from trodden_platform.hub.tasks.graph import graph_at
from trodden_taskgraph.api.crowd import Condition, Health, StepHealth
from trodden_taskgraph.format.describe import describe_step
from trodden_taskgraph.format.version import Version
from trodden_taskgraph.store.database import now

QUORUM = 2
MOST_SIGHTINGS = 100  # the latest; more would not change the verdict, only slow it
WORST_FIRST: tuple[Condition, ...] = ("broken", "drifting", "healthy", "stale")

Promotions = dict[tuple[str, str], float]  # for each graph and step, when a repair was last promoted


class StepResult(NamedTuple):
    result: str
    at: float  # seconds since 1970
    by_owner: bool


class Finding(NamedTuple):
    condition: Condition
    last_seen: float
    results: list[str]  # one for each account that has reached the step recently


def _has_quorum(marks: Sequence[StepResult]) -> bool:
    return len(marks) >= QUORUM or any(mark.by_owner for mark in marks)


def _condition(marks: Sequence[StepResult], promoted_at: float | None) -> Condition:
    """Judges one step. Trouble from before `promoted_at`, when a repair of it was last promoted, does not count."""
    stops = sorted(
        (mark for mark in marks if mark.result == "stopped" and (promoted_at is None or mark.at > promoted_at)),
        key=lambda mark: mark.at,
    )
    worked = [mark.at for mark in marks if mark.result != "stopped"]
    for n, stop in enumerate(stops):
        # The stops from this one on must have a quorum, and outnumber the runs that have worked since.
        if _has_quorum(stops[n:]) and len(stops) - n > sum(at > stop.at for at in worked):
            return "broken"
    adapted = [mark for mark in marks if mark.result == "adapted" and promoted_at is None]
    return "drifting" if _has_quorum([*stops, *adapted]) else "healthy"


_BY_OWNER = sightings.c.account_id == tasks.c.owner_id
_COUNTED = (sightings.c.version == tasks.c.head) & ~accounts.c.suspended & (accounts.c.trusted | _BY_OWNER)
_SEEN = sightings.join(tasks, tasks.c.id == sightings.c.task_id).join(accounts, accounts.c.id == sightings.c.account_id)
_RECENT_SIGHTINGS = (
    select(sightings.c.steps, _BY_OWNER.label("by_owner"))
    .select_from(_SEEN)
    .where(sightings.c.task_id == bindparam("task"), _COUNTED)
    .order_by(sightings.c.at.desc())
    .limit(MOST_SIGHTINGS)
)


def _last_promotions(connection: Connection, graphs: Collection[str]) -> Promotions:
    query = select(repairs.c.graph, repairs.c.step_id, func.max(repairs.c.changed_at)).filter_by(status="promoted")
    # A repair that only some of a task's audience are offered has not mended it for the rest.
    for_all = select(edges).join(tasks).where(edges.c.graph == repairs.c.graph, audience.covers(repairs, tasks))
    query = query.where(for_all.correlate(repairs).exists())
    query = query.where(among(connection, repairs.c.graph, graphs)).group_by(repairs.c.graph, repairs.c.step_id)
    return {(graph, step_id): at.timestamp() for graph, step_id, at in connection.execute(query)}


def _findings(
    connection: Connection, settings: Settings, task: Task, head: Row[Any], promotions: Promotions
) -> list[Finding]:
    """Judges each step of the task's latest version, `head`, by the accounts' recent sightings."""
    graph, recent = graph_at(task, task.origin), connection.execute(_RECENT_SIGHTINGS, {"task": task.id}).all()
    horizon, findings = (now() - settings.stale_after).timestamp(), []
    new, owners = head.created_at.timestamp() > horizon, [row.by_owner for row in recent]
    columns = zip(*(row.steps for row in recent), strict=True) if recent else [()] * len(head.step_ids)
    for step_id, seen in zip(head.step_ids, columns, strict=True):
        results = [one[0] for one in seen if one and one[1] > horizon]
        condition: Condition = "healthy" if results or new else "stale"
        if results.count("followed") < len(results):
            marks = [
                StepResult(one[0], one[1], owns)
                for one, owns in zip(seen, owners, strict=True)
                if one and one[1] > horizon
            ]
            condition = _condition(marks, promotions.get((graph, step_id)))
        findings.append(Finding(condition, max([one[1] for one in seen if one], default=0), results))
    return findings


def _worst(findings: Sequence[Finding]) -> Condition:
    # The steps past a commit are seen only by real runs; they alone do not make a task stale.
    return min((finding.condition for finding in findings), key=WORST_FIRST.index)


def _moment(seconds: float) -> datetime | None:
    return datetime.fromtimestamp(seconds, UTC) if seconds else None


def assess(connection: Connection, settings: Settings, task: Task) -> Health:
    head, promotions = access.version_row(connection, task), _last_promotions(connection, [graph_at(task, task.origin)])
    findings = _findings(connection, settings, task, head, promotions)
    steps = []
    for number, (node, found) in enumerate(zip(Version.model_validate(head.document).body, findings, strict=True), 1):
        steps.append(
            StepHealth(
                step=number,
                text=describe_step(node.step),
                condition=found.condition,
                last_seen=_moment(found.last_seen),
                followed=found.results.count("followed"),
                adapted=found.results.count("adapted"),
                stopped=found.results.count("stopped"),
            )
        )
    return Health(version=task.head, condition=_worst(findings), steps=tuple(steps))


def roll_up(connection: Connection, settings: Settings, task_ids: Collection[int]) -> None:
    """Stores each task's condition and number of users on its own row, where lists read them."""
    # Lock before reading, so that of two concurrent roll-ups the last to write has the newest data.
    chosen = among(connection, tasks.c.id, task_ids)
    connection.execute(select(tasks.c.id).where(chosen).order_by(tasks.c.id).with_for_update(key_share=True))
    horizon = now() - settings.stale_after
    troubled = _COUNTED & sightings.c.troubled & (sightings.c.at > horizon)
    sums = select(
        tasks.c.id,
        func.count().label("users"),
        func.max(sightings.c.seen_at).filter(_COUNTED).label("seen_at"),
        func.sum(case((troubled & _BY_OWNER, QUORUM), (troubled, 1), else_=0)).label("in_trouble"),
    )
    summed = {row.id: row for row in connection.execute(sums.select_from(_SEEN).where(chosen).group_by(tasks.c.id))}
    head = (versions.c.task_id == tasks.c.id) & (versions.c.number == tasks.c.head)
    query = select(tasks, versions.c.step_ids, versions.c.created_at).join(versions, head).where(chosen)
    found = connection.execute(query).all()
    # Usually too few accounts are in trouble to reach the quorum, and then the steps need not be read.
    doubtful = {
        one.id: graph_at(one, one.origin) for one in found if one.id in summed and summed[one.id].in_trouble >= QUORUM
    }
    promotions, verdicts = _last_promotions(connection, set(doubtful.values())) if doubtful else {}, []
    for task in found:
        users, seen_at = (row.users, row.seen_at) if (row := summed.get(task.id)) else (0, None)
        condition = "healthy" if max(seen_at or task.created_at, task.created_at) > horizon else "stale"
        if task.id in doubtful:
            condition = _worst(_findings(connection, settings, task, task, promotions))
        verdicts.append({"id": task.id, "condition": condition, "seen_at": seen_at or task.seen_at, "users": users})
    update_all(connection, tasks, verdicts)


def listed_condition(settings: Settings, task: Task) -> Condition:
    return "stale" if task.seen_at < now() - settings.stale_after else task.condition


def listed_conditions(settings: Settings) -> ColumnElement[str]:
    """Returns `listed_condition` as an SQL expression."""
    return case((tasks.c.seen_at < now() - settings.stale_after, "stale"), else_=tasks.c.condition)
