"""How a task on this machine relates to one on a hub, and the repairs that were taken from there."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from sqlalchemy import delete, insert, select, update

from trodden_taskgraph.store.database import Repository
from trodden_taskgraph.store.tables import links, offers, tasks
from trodden_taskgraph.text import template

MOST_WITHHELD = 200


@dataclass(frozen=True)
class Names:
    """How publishing changed a task's parameters. It stays on this machine."""

    renamed: Mapping[str, str] = field(default_factory=dict)  # each local name's shared name
    lifted: Mapping[str, str] = field(default_factory=dict)  # parameters that replaced personal text, with that text

    def to_shared(self, source: str) -> str:
        for local, shared in self.renamed.items():
            source = template.rename(source, local, shared)
        return source

    def to_local(self, source: str) -> str:
        for local, shared in self.renamed.items():
            source = template.rename(source, shared, local)
        return "".join(
            template.escape(literal + self.lifted.get(name or "", ""))
            + (template.reference(name) if name and name not in self.lifted else "")
            for literal, name in template.parts(source)
        )


@dataclass(frozen=True)
class Link:
    hub: str
    name: str  # OWNER/NAME
    number: int
    version: str  # the shared version's id
    scope: str  # the consent scope of the local version that matches it, step for step
    names: Names = field(default_factory=Names)
    reports: bool = True
    pinned: bool = False
    trusts_owner: bool = False
    terms: Mapping[str, Any] = field(default_factory=dict)  # the publishing options; the name is a stored key
    words: Sequence[str] = ()  # those of the shared version, which a repair may hold
    sites: Mapping[str, str] = field(default_factory=dict)  # the origin that a puller gave for each one left open
    withheld: Sequence[str] = ()  # the texts that repairs have left without, until the user has reviewed them

    @property
    def can_report(self) -> bool:
        """Runs of a private task, or on another site than the published one, report nothing."""
        return self.terms.get("visibility") != "private" and not self.terms.get("site")

    @property
    def owner(self) -> str:
        return self.name.partition("/")[0]


class Links(Repository):
    def get(self, task_id: int) -> Link | None:
        document = self._value(select(links.c.document).filter_by(task_id=task_id))
        return document and Link(**document | {"names": Names(**document["names"])})

    def task_names(self) -> list[str]:
        return self._values(select(tasks.c.name).join(links).order_by(tasks.c.name))

    def set(self, task_id: int, link: Link | None) -> None:
        with self._database.transaction(write=True) as connection:
            connection.execute(delete(links).filter_by(task_id=task_id))
            if link:
                connection.execute(insert(links).values(task_id=task_id, document=asdict(link)))
            if link is None or link.pinned:
                connection.execute(delete(offers).filter_by(task_id=task_id))

    def withhold(self, task_id: int, texts: Sequence[str]) -> None:
        """Adds to the texts that wait for review. The link is read anew, since a run may have held it for long."""
        with self._database.transaction(write=True) as connection:
            if document := connection.scalar(select(links.c.document).filter_by(task_id=task_id)):
                waiting = list(dict.fromkeys([*document.get("withheld", ()), *texts]))[-MOST_WITHHELD:]
                connection.execute(
                    update(links).filter_by(task_id=task_id).values(document=document | {"withheld": waiting})
                )

    def unlink_others(self, task_id: int, link: Link) -> None:
        """Unlinks the user's other tasks that were published under that name. A pulled copy stays linked."""
        others = select(links).join(tasks).where(links.c.task_id != task_id, ~tasks.c.name.contains("/"))
        for row in self._rows(others):
            if (row.document["hub"], row.document["name"]) == (link.hub, link.name):
                self.set(row.task_id, None)

    def keep_offers(self, task_id: int, origin: str, taken: Sequence[tuple[str, dict[str, Any]]]) -> None:
        """Replaces what was taken for this task. Each entry is a step's id and an offer."""
        rows = [
            {"task_id": task_id, "rank": rank, "origin": origin, "step_id": step_id, "document": document}
            for rank, (step_id, document) in enumerate(taken)
        ]
        with self._database.transaction(write=True) as connection:
            connection.execute(delete(offers).filter_by(task_id=task_id))
            if rows and connection.execute(select(links).filter_by(task_id=task_id)).first():
                connection.execute(insert(offers), rows)

    def offers(self, origin: str, step_id: str) -> list[tuple[int, dict[str, Any]]]:
        """Returns a step's offers, whichever task fetched them, so that a public repair serves a private task too."""
        query = select(offers.c.task_id, offers.c.document).filter_by(origin=origin, step_id=step_id)
        return [(row.task_id, row.document) for row in self._rows(query.order_by(offers.c.rank))]
