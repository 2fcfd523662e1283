"""Works out the audiences of versions and repairs that were stored before schema 0005, which had only a task's.

The migration and the restoring of an older backup both use this, so it names only the columns of schema 0005.
"""

import re
from collections import defaultdict

from sqlalchemy import Connection, column, select, table, update

_NARROWEST_FIRST = ("private", "team", "public")
_PUBLISHED = re.compile(r"version (\d+), (private|team|public)")

_tasks = table("tasks", *map(column, ("id", "owner_id", "visibility", "team_id", "head")))
_versions = table("versions", *map(column, ("task_id", "number", "owner_id", "visibility", "team_id")))
_repairs = table("repairs", *map(column, ("graph", "visibility", "team_id")))
_edges = table("edges", *map(column, ("task_id", "graph")))
_events = table("events", *map(column, ("id", "task_id", "what", "detail")))


def _visibility(number: int, publications: list[tuple[int, str]]) -> str:
    """Returns the narrowest visibility since the version was last the latest. With no record of it, it is private."""
    # A roll-back's version has no publication of its own, and got the visibility of the one before it.
    own = [place for place, (head, _) in enumerate(publications) if head == number]
    before = own or [place for place, (head, _) in enumerate(publications) if head < number]
    since = [visibility for _, visibility in publications[before[-1] :]] if before else ["private"]
    return min(since, key=_NARROWEST_FIRST.index)


def _fill_versions(connection: Connection) -> None:
    its_task = _tasks.c.id == _versions.c.task_id
    shared = {name: select(_tasks.c[name]).where(its_task) for name in ("owner_id", "visibility", "team_id")}
    connection.execute(update(_versions).values({name: query.scalar_subquery() for name, query in shared.items()}))
    trails = defaultdict[int, list[tuple[int, str]]](list)
    for event in connection.execute(select(_events).filter_by(what="published").order_by(_events.c.id)):
        if found := _PUBLISHED.fullmatch(event.detail):
            trails[event.task_id].append((int(found[1]), found[2]))
    older = select(_versions).join(_tasks, its_task).where(_versions.c.number != _tasks.c.head)
    for row in connection.execute(older).all():
        was = _visibility(row.number, trails[row.task_id])
        # The trail does not name teams. A team's version stays the team's only while the task does.
        if was not in ("public", row.visibility):
            chosen = update(_versions).filter_by(task_id=row.task_id, number=row.number)
            connection.execute(chosen.values(visibility="private", team_id=None))


def _fill_repairs(connection: Connection) -> None:
    """Gives each repair the audience of its graph, which all of that graph's tasks have."""
    in_graph = _edges.c.graph == _repairs.c.graph
    shared = {
        name: select(_tasks.c[name]).join(_edges, _edges.c.task_id == _tasks.c.id).where(in_graph).limit(1)
        for name in ("visibility", "team_id")
    }
    used = update(_repairs).where(select(_edges).where(in_graph).exists())
    connection.execute(used.values({name: query.scalar_subquery() for name, query in shared.items()}))


def fill(connection: Connection) -> None:
    _fill_versions(connection)
    _fill_repairs(connection)
