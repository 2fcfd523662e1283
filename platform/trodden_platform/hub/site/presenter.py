"""Builds the shared templates' view objects from the hub's tables."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, get_args

from sqlalchemy import ColumnElement, Connection, Row, Select, case, exists, func, select

from trodden_platform.hub.db.statements import among
from trodden_platform.hub.db.store import PageRange
from trodden_platform.hub.db.tables import accounts, reports, task_words, tasks, versions
from trodden_platform.hub.health import health
from trodden_platform.hub.library.catalog import MOST_QUERY_WORDS
from trodden_platform.hub.repairs import repairs
from trodden_platform.hub.settings import Settings
from trodden_platform.hub.tasks import access, audience
from trodden_platform.hub.tasks.access import Task
from trodden_platform.hub.users.accounts import Account
from trodden_platform.web import views, words
from trodden_platform.web.figures import MOST_RUNS
from trodden_platform.web.views import RunLine, StepState
from trodden_taskgraph.api.crowd import Health, Offer, Status
from trodden_taskgraph.format.version import Version
from trodden_taskgraph.search.keywords import query_words
from trodden_taskgraph.stops import DRIFT

WORST_FIRST = ("broken", "drifting", "stale", "healthy")


def href_of(task: Task) -> str:
    return f"/tasks/{task.full_name}"


def _owns(viewer: Account | None, task: Task) -> bool:
    return viewer is not None and viewer.id == task.owner_id


def filters(viewer: Account | None, text: str = "", origin: str = "", mine: bool = False) -> list[ColumnElement[bool]]:
    conditions = [access.visible_to(viewer), access.available]
    for word in query_words(text)[:MOST_QUERY_WORDS]:
        conditions.append(exists().where(task_words.c.task_id == tasks.c.id, task_words.c.word == word))
    conditions += [tasks.c.origin == origin] * bool(origin)
    return conditions + ([tasks.c.owner_id == viewer.id] if mine and viewer else [])


def _among_tasks(*columns: Any) -> Select[*tuple[Any, ...]]:
    return select(*columns).select_from(tasks.join(accounts, accounts.c.id == tasks.c.owner_id))


def counts(connection: Connection, settings: Settings, conditions: Sequence[ColumnElement[bool]]) -> dict[str, int]:
    query = _among_tasks(health.listed_conditions(settings).label("verdict"), func.count()).where(*conditions)
    return dict.fromkeys(WORST_FIRST, 0) | {
        row.verdict: row[1] for row in connection.execute(query.group_by("verdict"))
    }


def by_site(connection: Connection, settings: Settings, viewer: Account | None) -> list[tuple[str, str, int]]:
    query = _among_tasks(tasks.c.origin, health.listed_conditions(settings).label("verdict"), func.count())
    return [tuple(row) for row in connection.execute(query.where(*filters(viewer)).group_by(tasks.c.origin, "verdict"))]


def worst_first(
    connection: Connection, settings: Settings, conditions: Sequence[ColumnElement[bool]], paging: PageRange
) -> list[Task]:
    rank = case({name: place for place, name in enumerate(WORST_FIRST)}, value=health.listed_conditions(settings))
    query = _among_tasks(tasks.c.id).where(*conditions).order_by(rank, tasks.c.users.desc(), tasks.c.id.desc())
    ids = list(connection.scalars(query.offset(paging.start).limit(paging.limit)))
    found = {task.id: task for task in connection.execute(access.all_tasks().where(among(connection, tasks.c.id, ids)))}
    return [found[task_id] for task_id in ids]


def counted_runs(task: Task, viewer: Account | None) -> Select[Any]:
    """Selects the runs of trusted accounts and of the owner, as health does, of versions that the viewer may see."""
    its_version = (versions.c.task_id == reports.c.task_id) & (versions.c.number == reports.c.version)
    return (
        select(reports, accounts.c.name)
        .join(accounts, accounts.c.id == reports.c.account_id)
        .join(versions, its_version)
        .where(reports.c.task_id == task.id, ~accounts.c.suspended, audience.admits(versions, viewer))
        .where(accounts.c.trusted | (accounts.c.id == task.owner_id))
    )


def run_line(task: Task, viewer: Account | None, row: Row[Any]) -> RunLine:
    """Describes one run. Only the task's owner is told who ran it."""
    return RunLine(
        f"{href_of(task)}/runs/{row.id}",
        row.at,
        "failed" if row.stop else "repaired" if row.repairs else "done",
        "Check" if row.validation else "Run",
        row.version,
        f"step {row.stopped_step}: {row.stop.replace('-', ' ')}" if row.stop else "",
        row.stop in DRIFT,
        row.name if _owns(viewer, task) else "",
    )


def runs(connection: Connection, task: Task, viewer: Account | None, most: int, start: int = 0) -> list[RunLine]:
    query = counted_runs(task, viewer).order_by(reports.c.at.desc()).offset(start).limit(most)
    return [run_line(task, viewer, row) for row in connection.execute(query)]


def _offers(connection: Connection, viewer: Account | None, task: Task, stored: Row[Any]) -> Sequence[Offer]:
    return repairs.offers(
        connection, viewer, task, stored, None, get_args(Status), PageRange(0, repairs.MOST_OFFERS)
    ).items


def repair_views(connection: Connection, viewer: Account | None, task: Task) -> list[views.RepairView]:
    """Describes the repairs of the latest version, then those of steps that only older versions have."""
    newest, is_owner = access.newest_with_steps(connection, viewer, task), _owns(viewer, task)
    repaired = {
        newest[one.step_id].number for one in repairs.of_task(connection, viewer, task) if one.step_id in newest
    }
    found = []
    for number in sorted({task.head, *repaired}, reverse=True):
        stored = access.version_row(connection, task, number, viewer)
        version = Version.model_validate(stored.document)
        for offer in _offers(connection, viewer, task, stored):
            if newest[stored.step_ids[offer.step - 1]].number == number:
                view = views.offer_view(f"{href_of(task)}/repairs/{offer.id}", offer, version, is_owner)
                found.append(replace(view, source=view.source + f", for version {number}" * (number != task.head)))
    return found


def audience_label(row: Row[Any]) -> str:
    return f"Team {row.team}" if row.team else str(row.visibility).capitalize()


def step_states(found: Health) -> list[StepState]:
    states = []
    for step in found.steps:
        seen = {"found another way": step.adapted, "stopped here": step.stopped}
        note = ", ".join(f"{words.count(count, 'runner')} {what}" for what, count in seen.items() if count)
        states.append(StepState(step.condition if step.last_seen else "unseen", step.last_seen, note))
    return states


def task_view(connection: Connection, task: Task, viewer: Account | None, found: Health) -> views.TaskView:
    broken = next((step for step in found.steps if step.condition == "broken"), None)
    head = access.version_row(connection, task)
    # The owner also has to decide whether everyone may see a repair that was given to fewer people.
    waiting = sum(
        offer.status == "candidate" or (_owns(viewer, task) and offer.status == "promoted" and bool(offer.only_for))
        for offer in _offers(connection, viewer, task, head)
    )
    return views.TaskView(
        task.full_name,
        href_of(task),
        task.description,
        found.condition,
        f"{words.count(broken.stopped, 'runner')} stopped at step {broken.step}: {broken.text}" if broken else "",
        task.head,
        Version.model_validate(head.document),
        runs(connection, task, viewer, MOST_RUNS),
        waiting,
        task.full_name,
        audience=audience_label(task),
    )
