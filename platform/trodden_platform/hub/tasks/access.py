"""Finds tasks for the accounts that may see them. To anyone else, a task does not exist."""

from collections.abc import Collection, Sequence
from typing import Any

from sqlalchemy import ARRAY, ColumnElement, Connection, Integer, Row, Select, String, cast, func, select, tuple_

from trodden_platform.hub.db.statements import among
from trodden_platform.hub.db.tables import accounts, former_names, tasks, versions
from trodden_platform.hub.errors import Forbidden, Gone, Missing
from trodden_platform.hub.tasks import audience
from trodden_platform.hub.users.accounts import Account
from trodden_taskgraph.format.version import Version

Task = Row[Any]

full_name = accounts.c.name + "/" + tasks.c.name
# Not erased, not taken down, and not a suspended account's. The query must join `accounts` to the task's owner.
available = (tasks.c.head > 0) & tasks.c.taken_down.is_(None) & ~accounts.c.suspended


def all_tasks() -> Select[Any]:
    upstream, its_owner = tasks.alias("upstream"), accounts.alias("upstream_owner")
    forked_from = (
        select(its_owner.c.name + "/" + upstream.c.name)
        .where(upstream.c.id == tasks.c.upstream_id, its_owner.c.id == upstream.c.owner_id)
        .where(audience.covers(upstream, tasks))  # or a public fork would name a team's task
        .scalar_subquery()
    )
    team = audience.team_name(tasks)
    columns = (full_name.label("full_name"), accounts.c.suspended, team.label("team"), forked_from.label("upstream"))
    return select(tasks, *columns).join(accounts, accounts.c.id == tasks.c.owner_id)


def visible_to(viewer: Account | None) -> ColumnElement[bool]:
    return audience.admits(tasks, viewer)


def lookup(connection: Connection, name: str, *conditions: ColumnElement[bool]) -> Task | None:
    owner, _, short = name.partition("/")
    query = all_tasks().where(*conditions)
    former = select(former_names.c.task_id).filter_by(name=name).scalar_subquery()
    return (
        connection.execute(query.where(accounts.c.name == owner, tasks.c.name == short)).first()
        or connection.execute(query.where(tasks.c.id == former)).first()
    )


def by_names(connection: Connection, query: Select[Any], names: Collection[str]) -> dict[str, Task]:
    """Looks up many tasks at once. Each is keyed by the name that was asked for, which may be a former name."""
    owners = {name.partition("/")[0] for name in names}
    known = select(accounts.c.name, accounts.c.id).where(among(connection, accounts.c.name, owners))
    ids = dict(connection.execute(known).all())
    keys = [(ids[owner], short) for owner, _, short in (name.partition("/") for name in names) if owner in ids]
    found = {task.full_name: task for task in connection.execute(query.where(_one_of(connection, keys)))}
    if rest := set(names) - found.keys():
        renamed = select(former_names.c.name, former_names.c.task_id).where(former_names.c.name.in_(rest))
        former = dict(connection.execute(renamed).all())
        moved = {task.id: task for task in connection.execute(query.where(tasks.c.id.in_(former.values())))}
        found |= {name: moved[task_id] for name, task_id in former.items() if task_id in moved}
    return found


def _one_of(connection: Connection, keys: Sequence[tuple[int, str]]) -> ColumnElement[bool]:
    key = tuple_(tasks.c.owner_id, tasks.c.name)
    if connection.dialect.name != "postgresql":
        return key.in_(keys)
    # PostgreSQL would plan each pair of a list by itself, which takes longer than finding them.
    owners, names = cast([one[0] for one in keys], ARRAY(Integer)), cast([one[1] for one in keys], ARRAY(String))
    return key.in_(select(func.unnest(owners, names).table_valued("owner_id", "name").render_derived()))


def _missing(name: str) -> Missing:
    return Missing(f"This hub has no task '{name}' that you may see. Check the name with `trodden search`.")


def check_available(task: Task) -> Task:
    if not task.head:
        raise Gone(f"'{task.full_name}' was erased. Look for another with `trodden search`.")
    if task.taken_down is not None:
        raise Gone(f"'{task.full_name}' was taken down by the hub's operator: {task.taken_down}")
    if task.suspended:
        raise Gone(f"The owner of '{task.full_name}' is suspended. Ask the hub's operator.")
    return task


def find(connection: Connection, viewer: Account | None, name: str) -> Task:
    if task := lookup(connection, name, visible_to(viewer)):
        return check_available(task)
    raise _missing(name)


def owned(connection: Connection, account: Account, name: str) -> Task:
    """Returns a task that the account owns, even if it was taken down: its owner can still erase it."""
    if (task := lookup(connection, name, visible_to(account))) is None:
        raise _missing(name)
    if task.owner_id != account.id:
        raise Forbidden(f"Only the owner of '{task.full_name}' can do that. `trodden fork` makes a copy of your own.")
    return task


def versions_for(viewer: Account | None, task: Task, *columns: Any) -> Select[Any]:
    """Selects the versions of the task that the viewer may see, newest first."""
    query = select(*columns).where(versions.c.task_id == task.id, audience.admits(versions, viewer))
    return query.order_by(versions.c.number.desc())


def version_row(
    connection: Connection, task: Task, number: int | None = None, viewer: Account | None = None
) -> Row[Any]:
    """Returns the latest version, which is for whoever may see the task, or an older one that the viewer may see."""
    query = select(versions).filter_by(task_id=task.id, number=number or task.head)
    if number and number != task.head:
        query = query.where(audience.admits(versions, viewer))
    if (row := connection.execute(query).first()) is None:
        raise Missing(f"'{task.full_name}' has no version {number} that you may see. Its latest is {task.head}.")
    if row.document is None:
        raise Gone(f"Version {number} of '{task.full_name}' was erased. Take another.")
    return row


def version_of(connection: Connection, task: Task, number: int | None = None, viewer: Account | None = None) -> Version:
    return Version.model_validate(version_row(connection, task, number, viewer).document)


def newest_with_steps(connection: Connection, viewer: Account | None, task: Task) -> dict[str, Row[Any]]:
    """Returns, by step id, the number and audience of the newest version that has the step and the viewer may see."""
    query = versions_for(viewer, task, *versions.c["number", "step_ids", "visibility", "team_id"])
    return {step_id: row for row in reversed(connection.execute(query).all()) for step_id in row.step_ids or ()}
