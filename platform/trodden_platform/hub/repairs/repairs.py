"""Repairs: proposing them, voting on them, reviewing them, and offering them to runners."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from sqlalchemy import ColumnElement, Connection, Row, case, delete, func, select, update

from trodden_platform.hub.db import locks
from trodden_platform.hub.db.statements import upsert
from trodden_platform.hub.db.store import PageRange, insert_new
from trodden_platform.hub.db.tables import accounts, edges, repairs, tasks, votes
from trodden_platform.hub.errors import Missing, Refused
from trodden_platform.hub.repairs import audiences, promotion
from trodden_platform.hub.tasks import access, audience
from trodden_platform.hub.tasks.access import Task
from trodden_platform.hub.tasks.audience import Audience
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


@dataclass(frozen=True)
class Subject:
    """The version that a repair is proposed for. The repair is given to that version's audience."""

    task: Task
    version: Version
    audience: Audience


def check_fit(version: Version, proposal: Proposal) -> None:
    if not crowd.fits(version.body[proposal.step - 1], proposal.variant):
        raise Refused(
            f"The repair of step {proposal.step} is not a way to do that step. A repair names a target or an address."
        )


def _lent() -> ColumnElement[bool]:
    """Selects the repairs that are promoted for a public task, and so are on offer for anyone's like step."""
    in_public = (
        select(edges.c.task_id)
        .join_from(edges, tasks)
        .join(accounts, accounts.c.id == tasks.c.owner_id)
        .where(edges.c.graph == repairs.c.graph, edges.c.step_id == repairs.c.step_id)
        .where(access.visible_to(None), access.available)
        .correlate(repairs)
        .exists()
    )
    return (repairs.c.status == "promoted") & audience.admits(repairs, None) & in_public


def _adopt(connection: Connection, task: Task, origin: str, step_ids: Collection[str], repair_id: str) -> str | None:
    """Makes another task's repair a candidate of this task's own, still in its proposer's name. Returns its new id."""
    query = select(repairs).filter_by(id=repair_id, origin=origin).where(repairs.c.step_id.in_(step_ids), _lent())
    if (lent := connection.execute(query).first()) is None:
        return None
    return audiences.copy_to(connection, task, lent, status="candidate", approver_id=None, changed_at=now())


def _widen(
    connection: Connection, account: Account, subject: Subject, known: Row[Any], variant: dict[str, Any]
) -> None:
    """Gives the whole audience a repair that was proposed again. No word that only the first proposal had is shown."""
    if audiences.words_in(known.variant) <= audiences.words_in(variant) | audiences.words_in(subject.version.data()):
        audiences.widen(connection, known.id, subject.audience)
    else:
        changes = {"variant": variant, "proposer_id": account.id, "approver_id": None, "copy": None}
        audiences.widen(connection, known.id, subject.audience, **changes)


def propose(connection: Connection, account: Account, subject: Subject, proposal: Proposal, proof: Proof) -> str | None:
    """Stores a repair unless it is known, and returns its id. Returns None if the account has proposed too many."""
    task, version, origin = subject.task, subject.version, subject.version.site["main"]
    place = {"graph": graph_of(task, version), "step_id": version.body[proposal.step - 1].step.digest()}
    way, variant = crowd.repair_key(proposal.variant), crowd.as_hint(proposal.variant).data()
    repair_id = digest(*place.values(), way)
    query = select(repairs, audience.admits(repairs, account).label("offered")).filter_by(**place)
    known = {row.id: row for row in connection.execute(query.where(repairs.c.id.in_([repair_id, proposal.follows])))}
    same = None
    followed = connection.scalar(select(repairs.c.variant).filter_by(id=proposal.follows)) if proposal.follows else None
    # A run that set out by an offer, and got there another way, has found a new repair.
    is_repeated = followed is not None and crowd.is_same_way(Variant.model_validate(followed), proposal.variant)
    if is_repeated and proposal.follows in known and known[proposal.follows].offered:
        same = proposal.follows
    elif is_repeated and proposal.follows and proposal.follows not in known:
        same = _adopt(connection, task, origin, [place["step_id"]], proposal.follows)
    if same is None and (row := known.get(repair_id)):
        same = repair_id
        # Those who were offered it may only be repeating it. What its owner publishes, the owner has read.
        if not Audience.of(row).covers(subject.audience) and (proof == "publication" or not row.offered):
            _widen(connection, account, subject, row, variant)
    if same:
        repair_id = same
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
    content = {"origin": origin, "way": way, "variant": variant, **subject.audience.columns}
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


def of_task(
    connection: Connection, viewer: Account | None, task: Task, *conditions: ColumnElement[bool]
) -> list[Row[Any]]:
    """Returns the id, step and audience of each repair in the task's own graph that the viewer may see."""
    through = (edges.c.graph == repairs.c.graph) & (edges.c.step_id == repairs.c.step_id)
    query = select(*repairs.c["id", "step_id", "visibility", "team_id"]).join(edges, through)
    return list(
        connection.execute(query.where(edges.c.task_id == task.id, audience.admits(repairs, viewer), *conditions))
    )


def review(connection: Connection, owner: Account, task: Task, repair_id: str, approve: bool) -> str:
    """Records the owner's verdict on any repair that is on offer for the task, and returns the repair's id in it."""
    locks.owners(connection, [owner.id])
    newest = access.newest_with_steps(connection, owner, task)
    if not of_task(connection, owner, task, repairs.c.id == repair_id):
        repair_id = _adopt(connection, task, task.origin, newest.keys(), repair_id) or repair_id
    if not (found := of_task(connection, owner, task, repairs.c.id == repair_id)):
        raise Missing(f"'{task.full_name}' has no such repair. `trodden repairs {task.full_name}` lists them.")
    if approve and (version := newest.get(found[0].step_id)) and not Audience.of(found[0]).covers(Audience.of(version)):
        audiences.widen(connection, repair_id, Audience.of(version))
    verdict = {"approver_id": owner.id if approve else None, "rejected": not approve}
    connection.execute(update(repairs).filter_by(id=repair_id).values(verdict))
    if approve:  # the owner overrules the failures so far, not those to come
        connection.execute(delete(votes).filter_by(repair_id=repair_id, works=False))
    audit.record(connection, owner.name, "approved" if approve else "rejected", f"repair {repair_id[:8]}", task.id)
    return repair_id


def _rows(
    connection: Connection, viewer: Account | None, task: Task, version: Version, step_ids: Collection[str]
) -> list[Row[Any]]:
    """Returns the graph's own repairs, then those promoted for the same step in other public tasks, best first."""
    proposer, approver = accounts.alias("proposer"), accounts.alias("approver")
    own = repairs.c.graph == graph_of(task, version)
    rank = case({"promoted": 0, "candidate": 1}, value=repairs.c.status, else_=2)
    query = (
        select(repairs, own.label("own"), proposer.c.name.label("proposer"), approver.c.name.label("approver"))
        .add_columns(audience.team_name(repairs).label("team"))
        .join(proposer, proposer.c.id == repairs.c.proposer_id)
        .outerjoin(approver, approver.c.id == repairs.c.approver_id)
        .where(repairs.c.origin == version.site["main"], repairs.c.step_id.in_(step_ids))
        .where((own & audience.admits(repairs, viewer)) | _lent())
        .where(~proposer.c.suspended | (repairs.c.status == "promoted"))
        .order_by(own.desc(), rank, proposer.c.trusted.desc(), repairs.c.changed_at.desc(), repairs.c.id)
    )
    distinct: dict[tuple[str, str], Row[Any]] = {}
    for row in connection.execute(query.limit(MOST_OFFERS)):
        distinct.setdefault((row.step_id, row.way), row)
    return list(distinct.values())


def _offer(connection: Connection, version: Version, readers: Audience, step: int, row: Row[Any]) -> Offer:
    variant = Variant.model_validate(row.variant)
    ballots = promotion.counted_votes(connection, row) if row.own else []
    limit = f"team {row.team}" if row.team else "owner"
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
        only_for=None if Audience.of(row).covers(readers) else limit,
    )


def offers(
    connection: Connection,
    viewer: Account | None,
    task: Task,
    stored: Row[Any],
    step: int | None,
    statuses: Collection[Status],
    paging: PageRange,
) -> Paged[Offer]:
    """Returns the repairs of a stored version that the viewer may see, in the order in which to try them."""
    version, readers = Version.model_validate(stored.document), Audience.of(stored)
    numbers: dict[str, list[int]] = {}
    for number, node in enumerate(version.body, 1):
        if step in (None, number):
            numbers.setdefault(node.step.digest(), []).append(number)
    rows = [
        (number, row)
        for row in _rows(connection, viewer, task, version, numbers.keys())
        if (row.status if row.own else "candidate") in statuses
        for number in numbers[row.step_id]
    ]
    page = paging.of(rows)
    return Paged(items=tuple(_offer(connection, version, readers, *entry) for entry in page.items), next=page.next)
