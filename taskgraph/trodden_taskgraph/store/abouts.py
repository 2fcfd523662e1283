"""What a task is for, in words. None of it is part of a version, so rewording it needs no consent."""

from dataclasses import asdict, dataclass, field

from sqlalchemy import delete, insert, select

from trodden_taskgraph.store.database import Database
from trodden_taskgraph.store.tables import abouts


@dataclass(frozen=True)
class About:
    description: str = ""
    goal: str = ""  # the request that it was taught with, as a template: 'Renew permit {permit}'
    parameters: dict[str, str] = field(default_factory=dict)  # what each one is


class Abouts:
    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self, task_id: int) -> About:
        with self._database.transaction() as connection:
            return About(**connection.scalar(select(abouts.c.document).filter_by(task_id=task_id)) or {})

    def set(self, task_id: int, about: About) -> None:
        with self._database.transaction(write=True) as connection:
            connection.execute(delete(abouts).filter_by(task_id=task_id))
            connection.execute(insert(abouts).values(task_id=task_id, document=asdict(about)))
