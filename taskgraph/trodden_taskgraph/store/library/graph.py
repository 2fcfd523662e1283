"""Steps and variants, stored once by hash and shared by every task that passes through them."""

from collections.abc import Iterable
from typing import Any

from sqlalchemy import Connection, Table, delete, insert, select, update

from trodden_taskgraph.format.step import Step, Variant
from trodden_taskgraph.format.version import Version
from trodden_taskgraph.store.database import now
from trodden_taskgraph.store.tables import standings, steps, variants, versions

CHUNK = 500  # ids in one IN clause


def _chunks(ids: Iterable[str]) -> list[list[str]]:
    unique = list(set(ids))
    return [unique[start : start + CHUNK] for start in range(0, len(unique), CHUNK)]


def _documents(connection: Connection, table: Table, ids: Iterable[str]) -> dict[str, Any]:
    rows = (row for chunk in _chunks(ids) for row in connection.execute(select(table).where(table.c.id.in_(chunk))))
    return {row.id: row.document for row in rows}


def fold(connection: Connection, version: Version) -> dict[str, Any]:
    """Stores the version's steps and variants, and returns its document with hashes in their place."""
    body = []
    found: dict[Table, dict[str, Any]] = {steps: {}, variants: {}}
    for node in version.body:
        ways = {variant.digest(): variant.data() for variant in node.variants}
        found[steps][node.step.digest()] = node.step.data()
        found[variants] |= ways
        around = node.model_dump(mode="json", exclude={"step", "variants"}, exclude_defaults=True)
        body.append(around | {"step": node.step.digest(), "variants": list(ways)})
    for table, documents in found.items():
        if new := documents.keys() - _documents(connection, table, documents):
            connection.execute(insert(table), [{"id": key, "document": documents[key]} for key in new])
    return version.replace(body=()).data() | {"body": body}


def unfold(connection: Connection, document: dict[str, Any]) -> Version:
    body = document["body"]
    step = _documents(connection, steps, (node["step"] for node in body))
    variant = _documents(connection, variants, (key for node in body for key in node["variants"]))
    nodes = [
        node | {"step": step[node["step"]], "variants": [variant[key] for key in node["variants"]]} for node in body
    ]
    return Version.model_validate(document | {"body": nodes})


def set_standing(connection: Connection, step: Step, variant: Variant, origin: str, status: str) -> None:
    key = {"step_id": step.digest(), "origin": origin, "variant_id": variant.digest()}
    state = {"status": status, "updated_at": now()}
    if not connection.execute(update(standings).filter_by(**key).values(state)).rowcount:
        connection.execute(insert(standings).values(**key, **state, page=variant.page.url))


def withdraw(connection: Connection, step: Step, variant: Variant) -> None:
    edge = update(standings).filter_by(step_id=step.digest(), variant_id=variant.digest())
    connection.execute(edge.values(status="withdrawn", updated_at=now()))


def promoted(connection: Connection, step: Step, origin: str, most: int) -> list[Variant]:
    """Returns the variants that have worked for this step on this site, in any task, newest first."""
    edges = select(variants.c.document).join(standings, standings.c.variant_id == variants.c.id)
    query = edges.filter_by(step_id=step.digest(), origin=origin, status="promoted")
    query = query.order_by(standings.c.updated_at.desc()).limit(most)
    return [Variant.model_validate(document) for document in connection.scalars(query)]


def sweep(connection: Connection) -> None:
    """Erases the steps and variants that no version uses any more."""
    nodes = [node for document in connection.scalars(select(versions.c.document)) for node in document["body"]]
    used = {steps: {node["step"] for node in nodes}, variants: {key for node in nodes for key in node["variants"]}}
    for table, ids in used.items():
        for chunk in _chunks(set(connection.scalars(select(table.c.id))) - ids):
            connection.execute(delete(table).where(table.c.id.in_(chunk)))
