"""The predictor's examples: what was known of each step beforehand, and whether it turned out to need a person."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from typing import Literal, NamedTuple

from sqlalchemy import Connection, delete, func, insert, select, update

from trodden_taskgraph.signs import Signs
from trodden_taskgraph.store.database import Repository
from trodden_taskgraph.store.tables import examples, repairs, tasks, teachings

KEPT_FOR_A_TASK = 2_000  # the newest. A watcher would otherwise fill the disk
MOST_READ = 100_000
REMEMBERED = 20  # of a step's latest examples, in its record

Response = Literal["", "approved", "corrected", "took-over", "stopped"]  # "" if nobody answered
Outcome = Literal["", "worked", "failed", "rolled-back"]  # "" if it was not taken, or the site was down


def _needed(response: str, outcome: str) -> bool:
    return response not in ("", "approved") or outcome not in ("", "worked")


@dataclass
class Example:
    episode: str  # one run or teaching
    site: str
    number: int
    signs: Signs
    words: dict[str, list[str]] = field(default_factory=dict)  # its "goal", "history", "page" and "action"
    step_id: str = ""
    risk: float = 0.0  # as it was predicted
    response: Response = ""
    seconds: float = 0.0  # how long the person took to answer
    by_hand: int = 0  # steps that they then did themselves
    outcome: Outcome = ""
    picture: bytes = field(default=b"", repr=False)  # a PNG, if the user has asked for those

    @property
    def needed(self) -> bool:
        return _needed(self.response, self.outcome)

    @property
    def labelled(self) -> bool:
        return self.needed or self.outcome == "worked"


class Record(NamedTuple):
    """The recent history of one step of a task."""

    tries: int = 0
    failures: int = 0
    failed_last: bool = False


def rolled_back(connection: Connection, task_id: int, repair_ids: Sequence[str]) -> None:
    """Labels the steps that made these repairs as having needed a person."""
    made = select(repairs.c.run_id, repairs.c.step_id).filter_by(task_id=task_id).where(repairs.c.id.in_(repair_ids))
    for run_id, step_id in connection.execute(made).all():
        chosen = update(examples).filter_by(task_id=task_id, episode=run_id, step_id=step_id)
        connection.execute(chosen.values(outcome="rolled-back"))


def forget_words(connection: Connection, task_id: int) -> None:
    """Erases the page text and pictures of a task that has changed, since they may show what is now a secret."""
    connection.execute(update(examples).filter_by(task_id=task_id).values(words={}, picture=b""))


class Experience(Repository):
    def add(self, made: Sequence[Example], task_id: int | None = None, teaching_id: int | None = None) -> None:
        """Stores one run's or teaching's examples in order, leaving out those with no label."""
        shared = {"task_id": task_id, "teaching_id": teaching_id, "attended": any(one.response for one in made)}
        if not (rows := [vars(one) | shared for one in made if one.labelled]):
            return
        owner = select(tasks).filter_by(id=task_id) if task_id else select(teachings).filter_by(id=teaching_id)
        with self._database.transaction(write=True) as connection:
            if not connection.execute(owner).first():
                return  # it was deleted meanwhile
            connection.execute(insert(examples), rows)
            if task_id:
                newest = select(examples.c.id).filter_by(task_id=task_id).order_by(examples.c.id.desc())
                edge = newest.offset(KEPT_FOR_A_TASK).limit(1).correlate(None).scalar_subquery()
                connection.execute(delete(examples).filter_by(task_id=task_id).where(examples.c.id <= edge))

    def newest(
        self, most: int = MOST_READ, attended: bool = False, words: bool = False, pictures: bool = False
    ) -> list[Example]:
        """Returns the newest examples, in the order in which they were made."""
        wanted = {"words": words, "picture": pictures}
        columns = (examples.c[one.name] for one in fields(Example) if wanted.get(one.name, True))
        query = select(*columns).where(*[examples.c.attended.is_(True)] * attended).order_by(examples.c.id.desc())
        return [Example(**row._asdict()) for row in self._rows(query.limit(most))][::-1]

    def records(self, task_id: int) -> dict[str, Record]:
        """Returns the recent history of each step, by step id."""
        query = select(examples.c.step_id, examples.c.response, examples.c.outcome).filter_by(task_id=task_id)
        latest: dict[str, list[bool]] = {}
        for step_id, response, outcome in self._rows(query.order_by(examples.c.id.desc())):
            if len(labels := latest.setdefault(step_id, [])) < REMEMBERED:
                labels.append(_needed(response, outcome))
        return {step_id: Record(len(labels), sum(labels), labels[0]) for step_id, labels in latest.items()}

    def counts(self) -> tuple[int, int, int]:
        """Counts the examples, those of them that needed a person, and their sites."""
        labels = (examples.c.response, examples.c.outcome)
        with self._database.transaction() as connection:
            kinds = connection.execute(select(*labels, func.count()).group_by(*labels)).all()
            sites = connection.scalar(select(func.count(examples.c.site.distinct()))) or 0
        return sum(row[2] for row in kinds), sum(row[2] for row in kinds if _needed(row[0], row[1])), sites

    def forget(self) -> int:
        with self._database.transaction(write=True) as connection:
            return connection.execute(delete(examples)).rowcount
