"""Flags from users, and what an operator can do about them."""

from typing import Any

from sqlalchemy import Connection, Row, delete, select, update

from trodden_platform.hub.db import locks
from trodden_platform.hub.db.statements import upsert
from trodden_platform.hub.db.store import insert_new
from trodden_platform.hub.db.tables import accounts, flags, former_names, members, sightings, tasks, versions, votes
from trodden_platform.hub.errors import Conflict, Missing
from trodden_platform.hub.health import recompute
from trodden_platform.hub.library import publishing
from trodden_platform.hub.settings import Settings
from trodden_platform.hub.tasks import access, audience
from trodden_platform.hub.tasks.access import Task
from trodden_platform.hub.users import accounts as people
from trodden_platform.hub.users import audit
from trodden_platform.hub.users.accounts import Account
from trodden_taskgraph.api.tasks import Flag
from trodden_taskgraph.store.database import now


def flag(connection: Connection, account: Account, task: Task, raised: Flag) -> None:
    upsert(connection, flags, [{"task_id": task.id, "account_id": account.id, "at": now(), **raised.model_dump()}])


def open_flags(connection: Connection) -> list[Row[Any]]:
    raiser = accounts.alias("raiser")
    query = (
        select(flags, access.full_name.label("task"), raiser.c.name.label("account"))
        .join(tasks, tasks.c.id == flags.c.task_id)
        .join(accounts, accounts.c.id == tasks.c.owner_id)
        .join(raiser, raiser.c.id == flags.c.account_id)
    )
    return list(connection.execute(query.order_by(flags.c.at)))


def any_task(connection: Connection, name: str) -> Task:
    if task := access.lookup(connection, name):
        return task
    raise Missing(f"This hub has no task '{name}'. Give its name as OWNER/NAME.")


def dismiss_flags(connection: Connection, task: Task) -> None:
    connection.execute(delete(flags).filter_by(task_id=task.id))


def take_down(connection: Connection, task: Task, reason: str | None) -> None:
    """Takes a task down, or with `reason=None` restores it."""
    connection.execute(update(tasks).filter_by(id=task.id).values(taken_down=reason))
    dismiss_flags(connection, task)
    audit.record(connection, audit.OPERATOR, "restored" if reason is None else "taken-down", reason or "", task.id)


def set_account(connection: Connection, settings: Settings, name: str, **state: bool) -> None:
    """Sets an account's `trusted` or `suspended`, and recomputes the health and repair statuses that it affected."""
    account = people.named(connection, name)
    connection.execute(update(accounts).filter_by(id=account.id).values(state))
    for key, on in state.items():
        audit.record(connection, audit.OPERATOR, key if on else f"not-{key}", name)
    recompute.queue(
        connection,
        settings,
        tasks=connection.scalars(select(sightings.c.task_id).filter_by(account_id=account.id)).all(),
        repairs=connection.scalars(select(votes.c.repair_id).filter_by(account_id=account.id)).all(),
    )


def hand_over(connection: Connection, settings: Settings, task: Task, owner_name: str) -> Task:
    """Gives a task a new owner. The old name keeps working. Repairs keep their votes, but lose their approval."""
    new_owner, new_name = people.named(connection, owner_name), f"{owner_name}/{task.name}"
    locks.copies(connection)
    locks.owners(connection, [task.owner_id, new_owner.id])
    holder = access.lookup(connection, new_name)
    if holder and (holder.id != task.id or task.owner_id == new_owner.id):
        raise Conflict(f"There is a task '{new_name}' already. Hand it to another account.")
    # Versions that were for fewer people than the task stay with the old owner.
    passed_on = select(tasks).where(tasks.c.id == versions.c.task_id, audience.covers(versions, tasks)).exists()
    own = update(versions).filter_by(task_id=task.id, owner_id=task.owner_id)
    connection.execute(own.where(passed_on).values(owner_id=new_owner.id))
    connection.execute(update(tasks).filter_by(id=task.id).values(owner_id=new_owner.id))
    connection.execute(delete(former_names).filter_by(name=new_name))
    insert_new(connection, former_names, name=task.full_name, task_id=task.id)
    if task.team_id:
        insert_new(connection, members, team_id=task.team_id, account_id=new_owner.id)
    moved = publishing.refresh(connection, settings, task.id)
    dismiss_flags(connection, task)
    audit.record(connection, audit.OPERATOR, "handed-over", f"from {task.full_name} to {new_owner.name}", task.id)
    recompute.queue(connection, settings, tasks=[task.id])
    return moved
