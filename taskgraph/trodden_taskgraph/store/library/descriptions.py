"""What a task is for, in words. None of it is part of a version, so rewording it needs no consent."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import NamedTuple

from sqlalchemy import Text, cast, delete, insert, select

from trodden_taskgraph.store.database import Repository
from trodden_taskgraph.store.tables import cards, descriptions, tasks
from trodden_taskgraph.text import template


@dataclass(frozen=True)
class TaskDescription:
    description: str = ""
    goal: str = ""  # the request that it was taught with, as a template: 'Renew permit {permit}'
    parameters: dict[str, str] = field(default_factory=dict)  # what each one is

    def renamed(self, names: Mapping[str, str]) -> "TaskDescription":
        """Returns a copy with the parameters renamed all at once, so that two can swap names."""
        goal = "".join(
            template.escape(literal) + (template.reference(names.get(name, name)) if name else "")
            for literal, name in template.parts(self.goal)
        )
        # A description is plain text, in which a model may still write {name}.
        said = re.sub(rf"\{{({template.NAME})\}}", lambda one: f"{{{names.get(one[1], one[1])}}}", self.description)
        return TaskDescription(said, goal, {names.get(name, name): text for name, text in self.parameters.items()})


class Card(NamedTuple):
    """A task's entry in the search index."""

    task_id: int
    stamp: str  # a hash of everything that the other fields were derived from
    origin: str
    words: str
    key_words: str  # those of its goal, or else of its name
    vector: bytes | None


class Entry(NamedTuple):
    name: str
    head: int
    about: str | None  # as stored, only to tell that it has changed
    card: Card | None


class Descriptions(Repository):
    def get(self, task_id: int) -> TaskDescription:
        return TaskDescription(**self._value(select(descriptions.c.document).filter_by(task_id=task_id)) or {})

    def set(self, task_id: int, about: TaskDescription) -> None:
        with self._database.transaction(write=True) as connection:
            for table in (descriptions, cards):  # deleted words must not stay in the search index
                connection.execute(delete(table).filter_by(task_id=task_id))
            connection.execute(insert(descriptions).values(task_id=task_id, document=asdict(about)))

    def entries(self) -> list[Entry]:
        """Returns every task, with the card that was last made for it."""
        query = select(tasks.c.name, tasks.c.head, cast(descriptions.c.document, Text), cards)
        rows = self._rows(query.select_from(tasks.outerjoin(descriptions).outerjoin(cards)))
        return [Entry(name, head, about, Card(*card) if card[0] else None) for name, head, about, *card in rows]

    def keep_cards(self, made: Sequence[Card]) -> None:
        ids = [card.task_id for card in made]
        with self._database.transaction(write=True) as connection:
            left = set(connection.scalars(select(tasks.c.id).where(tasks.c.id.in_(ids))))
            connection.execute(delete(cards).where(cards.c.task_id.in_(ids)))
            if rows := [card._asdict() for card in made if card.task_id in left]:
                connection.execute(insert(cards), rows)
