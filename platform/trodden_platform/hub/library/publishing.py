"""Publishing, forking and erasing."""

import secrets
from typing import Any

from sqlalchemy import Connection, Row, delete, func, insert, select, update

from trodden_platform.hub import job_queue
from trodden_platform.hub.db import locks
from trodden_platform.hub.db import tables as table
from trodden_platform.hub.db.statements import among
from trodden_platform.hub.db.tables import task_words, tasks, versions
from trodden_platform.hub.errors import Conflict, Forbidden, Refused
from trodden_platform.hub.health import checks, health, recompute
from trodden_platform.hub.repairs import audiences, repairs
from trodden_platform.hub.settings import Settings
from trodden_platform.hub.tasks import access, embeddings, graph, screening
from trodden_platform.hub.tasks.access import Task
from trodden_platform.hub.tasks.audience import Audience
from trodden_platform.hub.users import audit, teams
from trodden_platform.hub.users.accounts import Account
from trodden_taskgraph.api.tasks import Publication
from trodden_taskgraph.format.version import Version
from trodden_taskgraph.search.keywords import index_words
from trodden_taskgraph.sharing.inspection import inconsistency
from trodden_taskgraph.store.database import now

MOST_TASKS = 2_000  # for one account
MOST_VERSIONS = 200  # for one task; erased ones do not count


def check(settings: Settings, publication: Publication) -> None:
    """Makes the checks that need no database, so that no lock is held while they run."""
    screening.check_origins(settings, publication.version)
    if problem := inconsistency(publication.version):
        raise Refused(f"Runners would refuse this task: {problem}. Teach it again.")
    for proposal in publication.repairs:
        repairs.check_fit(publication.version, proposal)
    screening.check_no_personal_data(publication)


def _narrow_versions(connection: Connection, task: Task) -> None:
    """Takes versions away from those who lose the task, so that widening it later does not bring them back."""
    if task.visibility != "public":
        wider = ["public", "team"] if task.visibility == "private" else ["public"]
        chosen = update(versions).where(versions.c.task_id == task.id, versions.c.visibility.in_(wider))
        connection.execute(chosen.values(Audience.of(task).columns))


def _audience_with(connection: Connection, task: Row[Any], head: Row[Any]) -> Audience:
    """Narrows the task if an erasure has left it with a latest version that was for fewer people."""
    audience = Audience.of(task).within(Audience.of(head))
    if audience != Audience.of(task):
        detail = f"to {audience.visibility}, since version {head.number} is now the latest"
        audit.record(connection, audit.HUB, "narrowed", detail, task.id)
    return audience


def refresh(connection: Connection, settings: Settings, task_id: int) -> Task:
    """Derives the task's head, edges, search words and vector from the versions that it has. Its repairs follow it."""
    before = connection.execute(select(tasks).filter_by(id=task_id)).one()
    kept = select(versions).filter_by(task_id=task_id, owner_id=before.owner_id).where(versions.c.id.is_not(None))
    head = connection.execute(kept.order_by(versions.c.number.desc()).limit(1)).first()
    version = head and Version.model_validate(head.document)
    state: dict[str, Any] = {"head": 0, "origin": "", "description": ""}
    if head and version:
        state = {"head": head.number, "origin": version.site["main"], "seen_at": head.created_at}
        state |= _audience_with(connection, before, head).columns
    connection.execute(update(tasks).filter_by(id=task_id).values(**state, updated_at=now()))
    if state["head"] != before.head:
        checks.reset(connection, task_id)
    task = connection.execute(access.all_tasks().where(tasks.c.id == task_id)).one()
    _narrow_versions(connection, task)
    carried = audiences.carry(connection, task)
    graph.rebuild_edges(connection, task)
    if carried:
        graph.delete_unused_repairs(connection, among(connection, table.repairs.c.id, carried))  # an erased version's
        recompute.queue(connection, settings, repairs=carried)
    connection.execute(delete(task_words).filter_by(task_id=task_id))
    if version and (words := index_words(task.full_name, task.description, version)):
        connection.execute(insert(task_words), [{"word": word, "task_id": task_id} for word in words])
    connection.execute(delete(table.meanings).filter_by(task_id=task_id))
    if version:
        job_queue.enqueue(connection, settings, embeddings.JOB, [task_id])
    return task


def _own_task(connection: Connection, account: Account, name: str) -> Task | None:
    # An account's changes run one at a time, so that two of them cannot pick the same name or number.
    locks.owners(connection, [account.id])
    task = access.lookup(connection, f"{account.name}/{name}")
    if task and task.owner_id != account.id:
        raise Conflict(f"That task was handed over, and is now '{task.full_name}'. Choose another name.")
    if task and task.taken_down is not None:
        raise Forbidden(f"'{task.full_name}' was taken down by the hub's operator: {task.taken_down}")
    return task


def _save_task(connection: Connection, account: Account, name: str, task: Task | None, **details: Any) -> int:
    if task:
        connection.execute(update(tasks).filter_by(id=task.id).values(details))
        return int(task.id)
    if (connection.scalar(select(func.count()).where(tasks.c.owner_id == account.id)) or 0) >= MOST_TASKS:
        raise Conflict(f"An account can have {MOST_TASKS:,} tasks. Ask the hub's operator for another account.")
    blank = {"origin": "", "head": 0, "condition": "healthy", "users": 0, "seen_at": now(), "updated_at": now()}
    new = insert(tasks).values(owner_id=account.id, name=name, **blank, **details)
    return int(connection.execute(new.returning(tasks.c.id)).scalar_one())


def _append(connection: Connection, task_id: int, version: Version, copy: str, forked: bool) -> int:
    counts = select(func.coalesce(func.max(versions.c.number), 0), func.count(versions.c.id))
    last, kept = connection.execute(counts.where(versions.c.task_id == task_id)).one()
    if kept >= MOST_VERSIONS:
        raise Conflict(f"A task can keep {MOST_VERSIONS} versions. Remove old ones with `trodden erase`.")
    content: dict[str, Any] = {"id": version.digest(), "document": version.data(), "steps": len(version.body)}
    content["step_ids"] = [node.step.digest() for node in version.body]
    content |= (
        connection.execute(select(*tasks.c["owner_id", "visibility", "team_id"]).filter_by(id=task_id)).one()._mapping
    )
    connection.execute(
        insert(versions).values(task_id=task_id, number=last + 1, copy=copy, forked=forked, created_at=now(), **content)
    )
    return int(last + 1)


def publish(connection: Connection, settings: Settings, account: Account, publication: Publication) -> Task:
    """Stores a task or a new version. If the version is unchanged, only description, audience and repairs change."""
    version, task = publication.version, _own_task(connection, account, publication.name)
    team_id = teams.find(connection, account, publication.team).id if publication.team else None
    audience = Audience(publication.visibility, team_id)
    details = {"description": publication.description, **audience.columns}
    task_id = _save_task(connection, account, publication.name, task, **details)
    if task and task.head and access.version_row(connection, task).id == version.digest():
        connection.execute(update(versions).filter_by(task_id=task_id, number=task.head).values(audience.columns))
    else:
        _append(connection, task_id, version, secrets.token_hex(16), forked=False)
    task = refresh(connection, settings, task_id)
    whom = f"team {task.team}" if task.team else task.visibility
    audit.record(connection, account.name, "published", f"version {task.head}, {whom}", task_id)
    audiences.widen_wordless(connection, task, version)
    subject = repairs.Subject(task, version, audience)
    proposed = [repairs.propose(connection, account, subject, one, "publication") for one in publication.repairs]
    own = update(table.repairs).where(table.repairs.c.id.in_(proposed), ~table.repairs.c.rejected)
    connection.execute(own.values(approver_id=account.id))
    copy = access.version_row(connection, task).copy
    connection.execute(own.filter_by(proposer_id=account.id).values(copy=copy))
    health.roll_up(connection, settings, [task_id])  # at once, since the response includes the condition
    recompute.queue(connection, settings, repairs=filter(None, proposed))
    return access.find(connection, account, task.full_name)


def roll_back(connection: Connection, settings: Settings, owner: Account, name: str, number: int, head: int) -> None:
    """Adds a copy of an older version, which is erased with it. `head` is the latest version that the owner saw."""
    locks.copies(connection, shared=True)
    locks.owners(connection, [owner.id])
    task = access.check_available(access.owned(connection, owner, name))
    if task.head != head or number in (0, head):
        raise Conflict(f"'{name}' is at version {task.head}, so nothing was changed. Look at its versions again.")
    old = access.version_row(connection, task, number, owner)
    if not Audience.of(old).covers(Audience.of(task)):
        raise Conflict(
            f"Version {number} was not published for everyone who can see '{name}' now, so nothing was changed. "
            "Pull that version, and publish it again."
        )
    version = Version.model_validate(old.document)
    screening.check_origins(settings, version)
    _append(connection, task.id, version, old.copy, old.forked)
    audit.record(connection, owner.name, "rolled-back", f"to version {number}", task.id)
    refresh(connection, settings, task.id)
    health.roll_up(connection, settings, [task.id])


def fork(connection: Connection, settings: Settings, account: Account, upstream: Task, name: str) -> Task:
    """Copies a task to the account, with the same audience: a team's task does not become public by being copied."""
    locks.copies(connection, shared=True)
    task = _own_task(connection, account, name)
    if task and task.head:
        raise Conflict(f"You have a task named '{name}' already. Give the fork another name.")
    details = {key: getattr(upstream, key) for key in ("description", "visibility", "team_id")}
    task_id = _save_task(connection, account, name, task, upstream_id=upstream.id, **details)
    head = access.version_row(connection, upstream)
    _append(connection, task_id, Version.model_validate(head.document), head.copy, forked=True)
    audit.record(connection, account.name, "forked", f"from {upstream.full_name}, version {head.number}", task_id)
    return refresh(connection, settings, task_id)


def erase(
    connection: Connection,
    settings: Settings,
    actor: str,
    task: Task,
    number: int | None,
    viewer: Account | None = None,
) -> None:
    """Erases one version or all, with the forks' copies and the repairs that no other version needs."""
    locks.copies(connection)
    own_copies = select(versions.c.copy).filter_by(task_id=task.id)
    holders = select(tasks.c.owner_id).join(versions).where(versions.c.copy.in_(own_copies))
    locks.owners(connection, connection.scalars(holders).all())
    chosen = (versions.c.task_id == task.id) & versions.c.id.is_not(None)
    if number is not None:
        chosen &= versions.c.number == access.version_row(connection, task, number, viewer).number
    copies = list(connection.scalars(select(versions.c.copy).where(chosen, ~versions.c.forked)))
    erasure = update(versions).where(chosen | (versions.c.copy.in_(copies) & versions.c.id.is_not(None)))
    erasure = erasure.values(id=None, document=None, step_ids=None)
    erased = connection.execute(erasure.returning(versions.c.task_id, versions.c.number))
    concerned = set()
    for task_id, gone in erased.all():
        audit.record(connection, actor, "erased", f"version {gone}", task_id)
        concerned.add(task_id)
    connection.execute(delete(table.repairs).where(table.repairs.c.copy.in_(copies)))
    for task_id in sorted(concerned):
        refresh(connection, settings, task_id)
    recompute.queue(connection, settings, tasks=concerned)
