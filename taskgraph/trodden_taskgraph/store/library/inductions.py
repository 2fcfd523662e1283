"""Which tasks have been searched for workflows, and which task each workflow was cut from."""

from sqlalchemy import Connection, delete, insert, select

from trodden_taskgraph.store.database import Repository
from trodden_taskgraph.store.tables import inductions, links, tasks, workflow_sources


def forget(connection: Connection, task_id: int) -> None:
    """Deletes the unshared workflows of a changed or deleted task, since they hold its pages and values."""
    theirs = select(workflow_sources.c.task_id).filter_by(source_id=task_id)
    gone = delete(tasks).where(tasks.c.id.in_(theirs), tasks.c.id.not_in(select(links.c.task_id)))
    # Other tasks may have skipped the same workflows as duplicates, so they must be searched again.
    others = connection.execute(gone).rowcount
    connection.execute(delete(inductions) if others else delete(inductions).filter_by(task_id=task_id))


class Inductions(Repository):
    def is_done(self, name: str) -> bool:
        return self._row(select(inductions).join(tasks).where(tasks.c.name == name)) is not None

    def note(self, task_id: int, scope: str, workflow_ids: list[int]) -> None:
        with self._database.transaction(write=True) as connection:
            if connection.execute(select(tasks.c.id).filter_by(id=task_id)).first():
                connection.execute(delete(inductions).filter_by(task_id=task_id))
                connection.execute(insert(inductions).values(task_id=task_id, scope=scope))
                connection.execute(delete(workflow_sources).where(workflow_sources.c.task_id.in_(workflow_ids)))
                for workflow_id in workflow_ids:
                    connection.execute(insert(workflow_sources).values(task_id=workflow_id, source_id=task_id))
