"""Repairs: proposing them, voting on them, reviewing them, and offering them to runners."""

from collections.abc import Collection
from datetime import datetime
from typing import Any, Literal

from sqlalchemy import Connection, Row, case, delete, exists, func, select, update

from trodden_platform.hub.db import locks
from trodden_platform.hub.db.statements import upsert
from trodden_platform.hub.db.store import PageRange, insert_new
from trodden_platform.hub.db.tables import accounts, edges, repairs, tasks, votes
from trodden_platform.hub.errors import Missing, Refused
from trodden_platform.hub.repairs import promotion
from trodden_platform.hub.tasks import access
from trodden_platform.hub.tasks.access import Task
from trodden_platform.hub.tasks.graph import digest, graph_of
from trodden_platform.hub.users import audit
from trodden_platform.hub.users.accounts import Account
from trodden_taskgraph.api.base import Paged
from trodden_taskgraph.api.crowd import Offer, Proposal, Status
from trodden_taskgraph.editing.changes import describe_variant
from trodden_taskgraph.format.step import Variant
from trodden_taskgraph.format.version import Version
from trodden_taskgraph.sharing import crowd
from trodden_taskgraph.store.database import now

MOST_OPEN_CANDIDATES = 3  # from one account for one step, so that nobody can crowd out the others' repairs
MOST_OFFERS = 2_000

Proof = Literal["run", "validation", "publication"]


def check_fit(version: Version, proposal: Proposal) -> None:
    if not crowd.fits(version.body[proposal.step - 1], proposal.variant):
        raise Refused(
            f"The repair of step {proposal.step} is not a way to do that step. A repair names a target or an address."
        )


def propose(
    connection: Connection, account: Account, task: Task, version: Version, proposal: Proposal, proof: Proof
) -> str | None:
    """Stores a repair unless it is known, and returns its id. Returns None if the account has proposed too many."""
    place = {"graph": graph_of(task, version), "step_id": version.body[proposal.step - 1].step.digest()}
    way = crowd.repair_key(proposal.variant)
    repair_id = digest(*place.values(), way)
    known = connection.scalars(
        select(repairs.c.id).filter_by(**place).where(repairs.c.id.in_([repair_id, proposal.follows]))
    ).all()
    if known:
        repair_id = proposal.follows if proposal.follows and proposal.follows in known else repair_id
        if proof == "run":
            marked = update(repairs).filter_by(id=repair_id, validation_only=True)
            if not account.trusted and account.id != task.owner_id:
                marked = marked.filter_by(proposer_id=account.id)
            connection.execute(marked.values(validation_only=False))
        return repair_id
    own = select(func.count()).select_from(repairs).filter_by(**place, proposer_id=account.id, status="candidate")
    if account.id != task.owner_id and (connection.scalar(own) or 0) >= MOST_OPEN_CANDIDATES:
        return None
    people = {"proposer_id": account.id, "owner_id": task.owner_id}
    state = {"status": "candidate", "rejected": False, "validation_only": proof == "validation", "changed_at": now()}
    content = {"origin": version.site["main"], "way": way, "variant": crowd.as_hint(proposal.variant).data()}
    if insert_new(connection, repairs, id=repair_id, **place, **people, **state, **content):
        audit.record(connection, account.name, "proposed", f"repair {repair_id[:8]} of step {proposal.step}", task.id)
    return repair_id


def vote(connection: Connection, account: Account, task: Task, repair_id: str, works: bool, at: datetime) -> None:
    key = {"repair_id": repair_id, "account_id": account.id}
    earlier = connection.execute(select(votes).filter_by(**key)).first()
    if earlier and earlier.at > at:
        return
    upsert(connection, votes, [key | {"works": works, "at": at}])
    proposer = connection.scalar(select(repairs.c.proposer_id).filter_by(id=repair_id))
    if earlier.works != works if earlier else (proposer != account.id or not works):
        audit.record(connection, account.name, "confirmed" if works else "failed", f"repair {repair_id[:8]}", task.id)


def of_task(connection: Connection, task: Task, ids: Collection[str]) -> list[str]:
    """Returns the repair ids that belong to the task's own graph."""
    through = exists().where(
        edges.c.task_id == task.id, edges.c.graph == repairs.c.graph, edges.c.step_id == repairs.c.step_id
    )
    return list(connection.scalars(select(repairs.c.id).where(repairs.c.id.in_(ids), through)))


def review(connection: Connection, owner: Account, task: Task, repair_id: str, approve: bool) -> None:
    locks.owners(connection, [owner.id])
    if not of_task(connection, task, [repair_id]):
        raise Missing(f"'{task.full_name}' has no such repair. `trodden repairs {task.full_name}` lists them.")
    verdict = {"approver_id": owner.id if approve else None, "rejected": not approve}
    connection.execute(update(repairs).filter_by(id=repair_id).values(verdict))
    if approve:  # the owner overrules the failures so far, not those to come
        connection.execute(delete(votes).filter_by(repair_id=repair_id, works=False))
    audit.record(connection, owner.name, "approved" if approve else "rejected", f"repair {repair_id[:8]}", task.id)


def _rows(connection: Connection, task: Task, version: Version, step_ids: Collection[str]) -> list[Row[Any]]:
    """Returns the graph's own repairs, then those promoted for the same step in other public tasks, best first."""
    proposer, approver = accounts.alias("proposer"), accounts.alias("approver")
    own = repairs.c.graph == graph_of(task, version)
    in_public = (
        select(edges.c.task_id)
        .join_from(edges, tasks)
        .join(accounts, accounts.c.id == tasks.c.owner_id)
        .where(edges.c.graph == repairs.c.graph, edges.c.step_id == repairs.c.step_id)
        .where(access.visible_to(None), access.available)
        .correlate(repairs)
        .exists()
    )
    rank = case({"promoted": 0, "candidate": 1}, value=repairs.c.status, else_=2)
    query = (
        select(repairs, own.label("own"), proposer.c.name.label("proposer"), approver.c.name.label("approver"))
        .join(proposer, proposer.c.id == repairs.c.proposer_id)
        .outerjoin(approver, approver.c.id == repairs.c.approver_id)
        .where(repairs.c.origin == version.site["main"], repairs.c.step_id.in_(step_ids))
        .where(own | ((repairs.c.status == "promoted") & in_public))
        .where(~proposer.c.suspended | (repairs.c.status == "promoted"))
        .order_by(own.desc(), rank, proposer.c.trusted.desc(), repairs.c.changed_at.desc(), repairs.c.id)
    )
    distinct: dict[tuple[str, str], Row[Any]] = {}
    for row in connection.execute(query.limit(MOST_OFFERS)):
        distinct.setdefault((row.step_id, row.way), row)
    return list(distinct.values())


def _offer(connection: Connection, version: Version, step: int, row: Row[Any]) -> Offer:
    variant = Variant.model_validate(row.variant)
    ballots = promotion.counted_votes(connection, row) if row.own else []
    return Offer(
        id=row.id,
        step=step,
        status=row.status if row.own else "candidate",
        summary=describe_variant(version.body[step - 1].taught, variant),
        variant=variant,
        proposed_by=row.proposer,
        approved_by=row.approver if row.own else None,
        confirmations=sum(vote.works for vote in ballots),
        failures=sum(not vote.works for vote in ballots),
        validation_only=row.validation_only,
    )


def offers(
    connection: Connection,
    task: Task,
    version: Version,
    step: int | None,
    statuses: Collection[Status],
    paging: PageRange,
) -> Paged[Offer]:
    numbers: dict[str, list[int]] = {}
    for number, node in enumerate(version.body, 1):
        if step in (None, number):
            numbers.setdefault(node.step.digest(), []).append(number)
    rows = [
        (number, row)
        for row in _rows(connection, task, version, numbers.keys())
        if (row.status if row.own else "candidate") in statuses
        for number in numbers[row.step_id]
    ]
    page = paging.of(rows)
    return Paged(items=tuple(_offer(connection, version, *entry) for entry in page.items), next=page.next)
