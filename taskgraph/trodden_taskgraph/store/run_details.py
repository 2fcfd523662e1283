"""What each of a task's latest runs was given, read, sent and was answered. It holds no secret."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Connection, delete, insert, select, update

from trodden_taskgraph.store.database import Repository
from trodden_taskgraph.store.tables import run_details, runs

KEPT = 1_000  # for each task


@dataclass(frozen=True)
class Details:
    values: dict[str, str] = field(default_factory=dict)
    made_afresh: list[str] = field(default_factory=list)  # the names of the values that the run generated
    profile: str = ""
    sites: dict[str, str] = field(default_factory=dict)  # the slots that it was moved to other origins
    outputs: dict[str, Any] = field(default_factory=dict)
    downloads: list[str] = field(default_factory=list)
    requests: list[dict[str, Any]] = field(default_factory=list)  # each has "step", "sent" and "reply"


def forget(connection: Connection, task_id: int) -> None:
    connection.execute(delete(run_details).filter_by(task_id=task_id))


class RunDetails(Repository):
    def keep(self, run_id: str, details: Details) -> None:
        with self._database.transaction(write=True) as connection:
            if (task_id := connection.scalar(select(runs.c.task_id).filter_by(id=run_id))) is None:
                return  # the task was deleted meanwhile
            if connection.execute(update(run_details).filter_by(run_id=run_id).values(document=vars(details))).rowcount:
                return
            connection.execute(insert(run_details).values(run_id=run_id, task_id=task_id, document=vars(details)))
            old = select(run_details.c.run_id).filter_by(task_id=task_id).order_by(run_details.c.run_id.desc())
            connection.execute(delete(run_details).where(run_details.c.run_id.in_(old.offset(KEPT))))

    def get(self, run_id: str) -> Details | None:
        document = self._value(select(run_details.c.document).filter_by(run_id=run_id))
        return Details(**document) if document else None

    def values_by_run(self, task_id: int) -> dict[str, dict[str, str]]:
        query = select(run_details.c.run_id, run_details.c.document["values"]).filter_by(task_id=task_id)
        return {row[0]: row[1] for row in self._rows(query)}

    def rename(self, task_id: int, names: Mapping[str, str]) -> None:
        with self._database.transaction(write=True) as connection:
            for row in connection.execute(select(run_details).filter_by(task_id=task_id)).all():
                values = {names.get(name, name): value for name, value in row.document["values"].items()}
                made = [names.get(name, name) for name in row.document["made_afresh"]]
                document = row.document | {"values": values, "made_afresh": made}
                connection.execute(update(run_details).filter_by(run_id=row.run_id).values(document=document))
