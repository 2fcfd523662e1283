"""The audit trail. It holds names, numbers and ids but never a page's text, so nothing in it needs erasing."""

from sqlalchemy import Connection, insert, select

from trodden_platform.hub.db.store import PageRange
from trodden_platform.hub.db.tables import events
from trodden_taskgraph.api.base import Paged
from trodden_taskgraph.api.crowd import Event
from trodden_taskgraph.store.database import now

# These are not valid account names, so no account can pose as them.
OPERATOR, CROWD, HUB = "(operator)", "(crowd)", "(hub)"


def record(connection: Connection, actor: str, what: str, detail: str = "", task_id: int | None = None) -> None:
    connection.execute(insert(events).values(task_id=task_id, actor=actor, what=what, detail=detail, at=now()))


def trail(connection: Connection, task_id: int | None, paging: PageRange) -> Paged[Event]:
    """Returns a task's events, or with `task_id=None` the events about accounts, newest first."""
    query = select(events).filter_by(task_id=task_id).order_by(events.c.id.desc())
    return paging.read(connection, query, lambda row: Event(**row._mapping))
