"""The hub's task graph: which tasks pass through which steps, and so share their repairs."""

import hashlib

from sqlalchemy import ColumnElement, Connection, delete, exists, insert, select

from trodden_platform.hub.db.tables import edges, repairs, versions
from trodden_platform.hub.tasks.access import Task
from trodden_taskgraph.format.version import Version


def digest(*parts: object) -> str:
    return hashlib.sha256("\n".join(map(str, parts)).encode()).hexdigest()[:32]


def graph_at(task: Task, origin: str) -> str:
    """Returns a graph's id. It includes the audience, so that a team's repairs never reach a public task."""
    return digest(task.owner_id, task.visibility, task.team_id, origin)


def graph_of(task: Task, version: Version) -> str:
    return graph_at(task, version.site["main"])


def rebuild_edges(connection: Connection, task: Task) -> None:
    """Rebuilds a task's edges from its remaining versions, and deletes the repairs of steps that no task has."""
    before = set(connection.scalars(delete(edges).filter_by(task_id=task.id).returning(edges.c.graph)))
    documents = select(versions.c.document).where(versions.c.task_id == task.id, versions.c.id.is_not(None))
    drawn = {
        (node.step.digest(), graph_of(task, version))
        for version in map(Version.model_validate, connection.scalars(documents))
        for node in version.body
    }
    if drawn:
        connection.execute(insert(edges), [{"task_id": task.id, "step_id": s, "graph": g} for s, g in drawn])
    delete_unused_repairs(connection, repairs.c.graph.in_(before))


def delete_unused_repairs(connection: Connection, chosen: ColumnElement[bool]) -> None:
    used = exists().where(edges.c.graph == repairs.c.graph, edges.c.step_id == repairs.c.step_id)
    connection.execute(delete(repairs).where(chosen, ~used))


def tasks_through(connection: Connection, graph: str, step_id: str) -> list[int]:
    return list(connection.scalars(select(edges.c.task_id).filter_by(graph=graph, step_id=step_id)))
