"""Leases decide which watcher checks a task that is due.

A lease is exclusive only if its holder is trusted or owns the task, and sent a report after its previous lease.
Anyone else gets a spare lease, which excludes only other spare ones. So nobody can stop a task from being checked.
"""

import math
import random
from collections.abc import Collection, Sequence
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, Select, delete, or_, select, update

from trodden_platform.hub.db import locks
from trodden_platform.hub.db.statements import among, upsert
from trodden_platform.hub.db.tables import accounts, checks, leases, sightings, tasks, versions
from trodden_platform.hub.health import health
from trodden_platform.hub.health.site_limits import SiteLimits
from trodden_platform.hub.settings import Settings
from trodden_platform.hub.tasks import access
from trodden_platform.hub.users.accounts import Account
from trodden_taskgraph.api.leases import Lease, LeaseRequest, Leases
from trodden_taskgraph.store.database import now

DURATION = timedelta(minutes=10)
LONGEST_PAUSE = 300  # seconds between a watcher's requests: a failure can make a task due at any moment
JITTER = 0.2  # a share of the pause, added so that watchers do not come back together
URGENCY = {"stale": 0, "drifting": 1, "healthy": 2, "broken": 3}

Candidate = Row[Any]


def candidates(account: Account) -> Select[Any]:
    """Selects the tasks that the account may see, with the columns that decide whether it may check them."""
    head = (versions.c.task_id == tasks.c.id) & (versions.c.number == tasks.c.head)
    seen = (sightings.c.task_id == tasks.c.id) & (sightings.c.version == tasks.c.head)
    return (
        select(tasks, checks, access.full_name.label("full_name"), versions.c.id.label("version"))
        .add_columns(sightings.c.at.label("own_run_at"), leases.c.expires_at.label("own_lease_until"))
        .join_from(tasks, accounts, accounts.c.id == tasks.c.owner_id)
        .join(checks, checks.c.task_id == tasks.c.id)
        .join(versions, head)
        .outerjoin(sightings, seen & (sightings.c.account_id == account.id))
        .outerjoin(leases, (leases.c.task_id == tasks.c.id) & (leases.c.account_id == account.id))
        .where(access.visible_to(account), access.available)
    )


def due_for(account: Account, moment: datetime) -> ColumnElement[bool]:
    free = or_(checks.c.held_until.is_(None), checks.c.held_until <= moment)
    return free & or_(checks.c.due_at <= moment, checks.c.suspect_id != account.id)


def _is_spare(account: Account, task: Candidate) -> bool:
    # A report removes its lease, so one that is still there was never answered.
    return task.own_lease_until is not None or not (account.trusted or account.id == task.owner_id)


def _rechecks(account: Account, task: Candidate) -> bool:
    return task.suspect_id not in (None, account.id)


def available_at(settings: Settings, account: Account, task: Candidate) -> datetime:
    limits = [
        task.checked_at if _rechecks(account, task) else task.due_at,
        task.held_until,
        task.spare_until if _is_spare(account, task) else None,
        task.own_run_at and task.own_run_at + settings.check_every,
        task.own_lease_until and task.own_lease_until + DURATION,
    ]
    return max(limit for limit in limits if limit)  # type: ignore[no-any-return]


def by_urgency(settings: Settings, account: Account, due: Sequence[Candidate]) -> list[Candidate]:
    def key(task: Candidate) -> tuple[Any, ...]:
        return not _rechecks(account, task), URGENCY[health.listed_condition(settings, task)], -task.users, task.due_at

    return sorted(due, key=key)


def _claim(connection: Connection, settings: Settings, account: Account, task: Candidate, moment: datetime) -> bool:
    """Takes the lease with a conditional UPDATE, so that only one of several concurrent callers succeeds."""
    still = (checks.c.task_id == task.id) & due_for(account, moment)
    hold: dict[str, Any] = {"holder_id": account.id, "held_until": moment + DURATION}
    if _is_spare(account, task):
        # An untrusted report leaves the task due, so this outlasts it; or all untrusted watchers would check in turn.
        still &= or_(checks.c.spare_until.is_(None), checks.c.spare_until <= moment)
        hold = {"spare_until": moment + min(DURATION, settings.check_every)}
    row = select(checks.c.task_id).where(still).with_for_update(key_share=True, skip_locked=True).correlate(None)
    if not connection.execute(update(checks).where(checks.c.task_id.in_(row), still).values(hold)).rowcount:
        return False
    upsert(connection, leases, [{"account_id": account.id, "task_id": task.id, "expires_at": moment + DURATION}])
    return True


def allocate(
    connection: Connection, settings: Settings, account: Account, wanted: Sequence[Candidate], most: int
) -> tuple[list[Candidate], list[datetime]]:
    """Leases up to `most` tasks to the account. Returns those, and when each of the others may become available."""
    moment, granted = now(), list[Candidate]()
    later = [at for task in wanted if (at := available_at(settings, account, task)) > moment]
    due = by_urgency(settings, account, [task for task in wanted if available_at(settings, account, task) <= moment])
    # Anyone can own a task on any site, so an owner may not use up the trusted accounts' allowance for that site.
    sites = {task.id: (task.origin, account.trusted and not _is_spare(account, task)) for task in due}
    site_limits = SiteLimits(connection, settings, sites.values(), moment)
    for task in due:
        if (at := site_limits.next_at(sites[task.id])) > moment or len(granted) == most:
            later.append(at)
        elif _claim(connection, settings, account, task, moment):
            site_limits.spend(sites[task.id])
            granted.append(task)
        else:
            later.append(moment)
    return granted, later


def grant(connection: Connection, settings: Settings, account: Account, request: LeaseRequest) -> Leases:
    locks.account(connection, account.id)
    expires_at, asked = now() + DURATION, {one.task: one.version for one in request.tasks}
    found = access.by_names(connection, candidates(account), asked)
    managed = {name: task for name, task in found.items() if task.version == asked[name]}
    names = {task.id: name for name, task in managed.items()}
    granted, later = allocate(connection, settings, account, [managed[name] for name in names.values()], request.most)
    pause = min([LONGEST_PAUSE, *((at - now()).total_seconds() for at in later)])
    return Leases(
        leases=tuple(Lease(task=names[task.id], expires_at=expires_at) for task in granted),
        unmanaged=tuple(name for name in asked if name not in managed),
        retry_after=max(1, math.ceil(pause * random.uniform(1, 1 + JITTER))),
    )


def release(connection: Connection, account: Account, task_ids: Collection[int]) -> None:
    held = delete(leases).filter_by(account_id=account.id)
    connection.execute(held.where(among(connection, leases.c.task_id, task_ids)))
