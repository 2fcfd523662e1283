"""Chooses the public tasks that the hub's own browsers check, under the same leases as any watcher."""

from datetime import timedelta

from sqlalchemy import Connection, select, update

from trodden_platform.hub import jobs
from trodden_platform.hub.db import locks
from trodden_platform.hub.db.tables import checks, tasks
from trodden_platform.hub.health import leases
from trodden_platform.hub.settings import Settings
from trodden_platform.hub.tasks import access
from trodden_platform.hub.users import accounts
from trodden_taskgraph.store.database import Database, now

MOST_WAITING = 200
CONSIDERED = 1_000  # in one round; the tasks that have waited longest come first
INELIGIBLE_WAIT = timedelta(days=30)  # or until it has a new version


def _postpone(connection: Connection, task_ids: list[int], wait: timedelta) -> None:
    rows = select(checks.c.task_id).where(checks.c.task_id.in_(task_ids)).correlate(None)
    rows = rows.with_for_update(key_share=True, skip_locked=True)
    connection.execute(update(checks).where(checks.c.task_id.in_(rows)).values(hosted_after=now() + wait))


def schedule(database: Database, settings: Settings) -> None:
    """Queues validations of due tasks. The lease is taken only as a job starts, so a queued one blocks no watcher."""
    from trodden_platform.hub.fleet import hosted

    with database.transaction(write=True) as connection:
        account = accounts.hub_account(connection)
    chosen, not_due, ineligible = list[int](), list[int](), list[int]()
    with database.transaction() as connection:
        room = MOST_WAITING - jobs.count(connection, "validation")
        query = leases.candidates(account).where(access.visible_to(None), leases.due_for(account, now()))
        query = query.where(checks.c.hosted_after <= now()).order_by(checks.c.hosted_after).limit(CONSIDERED)
        for task in leases.by_urgency(settings, account, connection.execute(query).all() if room > 0 else []):
            if len(chosen) == room:
                break
            if leases.available_at(settings, account, task) > now():
                not_due.append(task.id)
            elif settings.permits(task.origin) and hosted.eligible(access.version_of(connection, task)):
                chosen.append(task.id)
            else:
                ineligible.append(task.id)
    with database.transaction(write=True) as connection:
        jobs.add(connection, "validation", chosen)
        _postpone(connection, chosen + not_due, min(leases.DURATION, settings.check_every))
        _postpone(connection, ineligible, INELIGIBLE_WAIT)


def check(database: Database, settings: Settings, task_id: int) -> None:
    """Validates a task, unless a watcher was quicker or the site's rate limit is reached. A later round retries."""
    from trodden_platform.hub.fleet import hosted

    with database.transaction(write=True) as connection:
        account = accounts.hub_account(connection)
        locks.account(connection, account.id)
        wanted = connection.execute(leases.candidates(account).where(tasks.c.id == task_id)).all()
        granted, _ = leases.allocate(connection, settings, account, wanted, 1)
    if granted:
        hosted.validate(database, settings, task_id)
