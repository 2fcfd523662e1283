"""What waits for a person: runs that ended because they needed one, and the questions of runs still going."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Connection, delete, insert, select, update

from trodden_taskgraph.store.database import Repository
from trodden_taskgraph.store.tables import questions, runs, tasks, waits

MOST_WAITS = 200


@dataclass(frozen=True)
class Wait:
    task_id: int
    task: str
    run_id: str
    at: datetime
    error: dict[str, Any]
    values: dict[str, str]  # never a secret
    profile: str
    job: str = ""


@dataclass(frozen=True)
class Posted:
    id: str
    task: str
    text: str
    found: str
    answers: list[str]  # in words; the last one stops the run
    pictured: bool


def leave(connection: Connection, task_id: int, job: str, run_id: str, given: Mapping[str, Any] | None) -> None:
    """Replaces the job's waiting run with this one. With no `given`, the job no longer waits."""
    connection.execute(delete(waits).filter_by(task_id=task_id, job=job))
    if given is not None:
        connection.execute(insert(waits).values(task_id=task_id, job=job, run_id=run_id, given=given))
        old = select(waits.c.run_id).order_by(waits.c.run_id.desc()).offset(MOST_WAITS)
        connection.execute(delete(waits).where(waits.c.run_id.in_(old)))


def forget(connection: Connection, task_id: int) -> None:
    """Drops a task's waiting runs. After an edit, their values may have other names, or have become secrets."""
    connection.execute(delete(waits).filter_by(task_id=task_id))


class Waiting(Repository):
    def runs(self) -> list[Wait]:
        """Returns the runs that wait for a person, newest first."""
        query = select(waits, tasks.c.name, runs.c.started_at, runs.c.error).select_from(waits.join(tasks))
        query = query.join(runs, runs.c.id == waits.c.run_id).order_by(waits.c.run_id.desc())
        return [
            Wait(
                row.task_id,
                row.name,
                row.run_id,
                row.started_at.replace(tzinfo=UTC),
                row.error,
                job=row.job,
                **row.given,
            )
            for row in self._rows(query)
        ]

    def dismiss(self, run_id: str) -> None:
        self._write(delete(waits).filter_by(run_id=run_id))

    def post(self, question: Posted, picture: bytes | None) -> None:
        self._write(insert(questions).values(id=question.id, document=vars(question), picture=picture))

    def questions(self) -> list[Posted]:
        """Returns the unanswered questions, whether or not their run is still alive."""
        query = select(questions.c.document).filter_by(answer=None).order_by(questions.c.id)
        return [Posted(**document) for document in self._values(query)]

    def picture(self, question_id: str) -> bytes | None:
        return self._value(select(questions.c.picture).filter_by(id=question_id))

    def answer(self, question_id: str, index: int) -> None:
        self._write(update(questions).filter_by(id=question_id, answer=None).values(answer=index))

    def answer_to(self, question_id: str) -> int | None:
        return self._value(select(questions.c.answer).filter_by(id=question_id))

    def withdraw(self, question_id: str) -> None:
        self._write(delete(questions).filter_by(id=question_id))
