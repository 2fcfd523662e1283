"""Teachings that are under way: their steps so far and, for a model's, its goal and turns. They never leave."""

from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from typing import Any, Literal

from sqlalchemy import Row, delete, insert, select, update

from trodden_taskgraph.errors import BadInput
from trodden_taskgraph.store.database import Repository, now
from trodden_taskgraph.store.tables import teachings, turns

KEPT = 200  # of those that have ended

Status = Literal["open", "unsaved", "saved", "answered", "ran", "discarded"]  # "unsaved" is a demonstration's "open"


@dataclass
class Teaching:
    goal: str  # a template: a secret in it is a reference
    url: str
    name: str | None = None
    profile: str | None = None
    named: dict[str, str] = field(default_factory=dict)
    secrets: list[str] = field(default_factory=list)  # their names
    origins: list[str] = field(default_factory=list)  # allowed, beside the address's own
    version: dict[str, Any] | None = None  # the steps approved so far
    values: dict[str, str] = field(default_factory=dict)
    guessed: list[int] = field(default_factory=list)  # the indexes of those that are commits only if none follows
    pending: dict[str, Any] | None = None  # the version and values with the commit that is being sent
    replaces: bool = False  # the user has agreed that it replaces the task of that name
    after_commit: str = ""  # the address that the last commit led to
    task_id: int | None = None
    status: Status = "open"
    id: int = 0
    updated_at: datetime = field(default_factory=now)

    @property
    def chain(self) -> str:
        """Its id in the commit journal, the same however often it is resumed."""
        return f"{self.id:032}"


def _teaching(row: Row[Any]) -> Teaching:
    return Teaching(**row.document, status=row.status, id=row.id, updated_at=row.updated_at.replace(tzinfo=UTC))


class Teachings(Repository):
    def save(self, teaching: Teaching) -> None:
        """Stores the teaching, and sets the id of a new one."""
        document = {key: item for key, item in asdict(teaching).items() if key not in teachings.c}
        row = {"status": teaching.status, "document": document, "updated_at": now()}
        with self._database.transaction(write=True) as connection:
            if teaching.id:
                connection.execute(update(teachings).filter_by(id=teaching.id).values(row))
                return
            teaching.id = connection.execute(insert(teachings).values(row).returning(teachings.c.id)).scalar_one()
            old = (
                select(teachings.c.id)
                .where(teachings.c.status.not_in(("open", "unsaved")))
                .order_by(teachings.c.id.desc())
            )
            connection.execute(delete(teachings).where(teachings.c.id.in_(old.offset(KEPT))))

    def all(self) -> list[Teaching]:
        """Returns every teaching, newest first."""
        return list(map(_teaching, self._rows(select(teachings).order_by(teachings.c.id.desc()))))

    def unfinished(self) -> list[Teaching]:
        query = select(teachings).where(teachings.c.status.in_(("open", "unsaved"))).order_by(teachings.c.id.desc())
        return list(map(_teaching, self._rows(query)))

    def get(self, number: int) -> Teaching:
        row = self._row(select(teachings).filter_by(id=number))
        if row is None:
            raise BadInput(f"There is no teaching {number}. `trodden teachings` lists them.")
        return _teaching(row)

    def delete(self, number: int) -> None:
        self._write(delete(teachings).filter_by(id=number))

    def log(self, teaching: Teaching, turn: dict[str, Any]) -> None:
        with self._database.transaction(write=True) as connection:
            if connection.execute(select(teachings.c.id).filter_by(id=teaching.id)).first():
                connection.execute(insert(turns).values(teaching_id=teaching.id, document=turn, at=now()))

    def turns(self, number: int) -> list[dict[str, Any]]:
        rows = self._rows(select(turns).filter_by(teaching_id=number).order_by(turns.c.id))
        return [{"at": row.at.replace(tzinfo=UTC).isoformat(), **row.document} for row in rows]
