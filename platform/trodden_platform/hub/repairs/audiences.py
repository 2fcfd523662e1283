"""Carries repairs along when a task changes its audience or its owner, and decides when more people may see one."""

import re
from collections.abc import Iterator
from typing import Any

from sqlalchemy import Connection, Row, select, update

from trodden_platform.hub.db.statements import upsert
from trodden_platform.hub.db.store import insert_new
from trodden_platform.hub.db.tables import edges, repairs, votes
from trodden_platform.hub.tasks.access import Task
from trodden_platform.hub.tasks.audience import Audience
from trodden_platform.hub.tasks.graph import digest, graph_at, graph_of
from trodden_taskgraph.format.version import Version

# These keys hold the page's structure or the format's own terms, and never a page's text.
STRUCTURE = frozenset({"role", "tag", "path", "region", "do", "by", "slot"})
_PLACEHOLDER = re.compile(r"<[A-Z_]+>")
_WORD = re.compile(r"\w+|[^\s\x00-\x7f]")


def _texts(value: Any, skipped: frozenset[str]) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from _texts(item, skipped)
    elif isinstance(value, dict):
        for key in value.keys() - skipped:
            yield from _texts(value[key], frozenset() if key == "attributes" else skipped)


def words_in(document: dict[str, Any]) -> set[str]:
    """Returns the words and numbers of a stored version or variant."""
    return set(_WORD.findall(_PLACEHOLDER.sub(" ", " ".join(_texts(document, STRUCTURE))).casefold()))


def copy_to(connection: Connection, task: Task, repair: Row[Any], **changes: Any) -> str:
    """Puts a repair into the task's graph, and returns its id there. If the graph has the same one, they are merged."""
    graph = graph_at(task, repair.origin)
    repair_id = digest(graph, repair.step_id, repair.way)
    row = {name: getattr(repair, name) for name in repairs.columns.keys()}  # noqa: SIM118
    row |= {"id": repair_id, "graph": graph, "owner_id": task.owner_id, **changes}
    if insert_new(connection, repairs, **row):
        return repair_id
    there = connection.execute(select(repairs).filter_by(id=repair_id)).one()
    # The text that more people may see is the one that stays. An approval is of one text, and goes with it.
    kept = dict(there._mapping) if Audience.of(there).covers(Audience.of(repair)) else row
    if there.variant == repair.variant:
        kept["approver_id"] = there.approver_id or row["approver_id"]
    if there.rejected or row["rejected"]:
        kept |= {"rejected": True, "approver_id": None}
    connection.execute(update(repairs).filter_by(id=repair_id).values(kept))
    return repair_id


def carry(connection: Connection, task: Task) -> list[str]:
    """Copies repairs and votes from the graphs that the task's edges are still in to those that it now belongs to.

    Each repair keeps the audience that it was given to. Returns the ids of the copies.
    """
    through = (edges.c.graph == repairs.c.graph) & (edges.c.step_id == repairs.c.step_id)
    carried = []
    for repair in connection.execute(select(repairs).join(edges, through).where(edges.c.task_id == task.id)).all():
        same_owner = repair.owner_id == task.owner_id
        # A new owner would see every repair, so gets only those that the task's whole audience has.
        if repair.graph == graph_at(task, repair.origin) or not (
            same_owner or Audience.of(repair).covers(Audience.of(task))
        ):
            continue
        repair_id = copy_to(connection, task, repair, approver_id=repair.approver_id if same_owner else None)
        cast = select(votes).where(votes.c.repair_id.in_([repair.id, repair_id])).order_by(votes.c.at)
        latest = {vote.account_id: dict(vote._mapping) | {"repair_id": repair_id} for vote in connection.execute(cast)}
        upsert(connection, votes, list(latest.values()))
        carried.append(repair_id)
    return carried


def widen(connection: Connection, repair_id: str, audience: Audience, **changes: Any) -> None:
    connection.execute(update(repairs).filter_by(id=repair_id).values(**audience.columns, **changes))


def widen_wordless(connection: Connection, task: Task, version: Version) -> None:
    """Gives the task's whole audience those repairs of its latest version that hold no word beyond that version."""
    audience, steps = Audience.of(task), {node.step.digest() for node in version.body}
    query = select(repairs).filter_by(graph=graph_of(task, version)).where(repairs.c.step_id.in_(steps))
    limited = [row for row in connection.execute(query) if not Audience.of(row).covers(audience)]
    published = words_in(version.data()) if limited else set()
    for repair in limited:
        if words_in(repair.variant) <= published:
            widen(connection, repair.id, audience)
