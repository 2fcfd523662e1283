"""The rules by which votes promote or withdraw a repair."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, Row, select, update

from trodden_platform.hub.db import locks
from trodden_platform.hub.db.tables import accounts, repairs, votes
from trodden_platform.hub.settings import Settings
from trodden_platform.hub.tasks import graph
from trodden_platform.hub.users import audit
from trodden_taskgraph.api.crowd import Status
from trodden_taskgraph.store.database import now

# However few confirmations the operator asks for, no single account can withdraw what works for others.
LEAST_FAILURES = 2


@dataclass(frozen=True)
class Vote:
    account_id: int
    works: bool
    at: datetime


def counted_votes(connection: Connection, repair: Row[Any]) -> list[Vote]:
    """Returns the votes of trusted accounts and of the owner. The proposer's vote counts only against the repair."""
    query = (
        select(votes.c.account_id, votes.c.works, votes.c.at)
        .join(accounts)
        .where(votes.c.repair_id == repair.id, ~accounts.c.suspended)
        .where(accounts.c.trusted | (accounts.c.id == repair.owner_id))
        .where(~votes.c.works | (votes.c.account_id != repair.proposer_id))
    )
    return [Vote(*row) for row in connection.execute(query)]


def _owner_approves(repair: Row[Any], ballots: Sequence[Vote]) -> bool:
    return repair.approver_id is not None or any(vote.works and vote.account_id == repair.owner_id for vote in ballots)


def status_from_votes(repair: Row[Any], ballots: Sequence[Vote], confirmations: int) -> Status:
    working = [vote for vote in ballots if vote.works]
    # A thousand old confirmations say nothing about a repair that has started to fail.
    failures = sorted(vote.at for vote in ballots if not vote.works)
    failing = any(
        len(failures) - n >= LEAST_FAILURES and len(failures) - n > sum(vote.at > since for vote in working)
        for n, since in enumerate(failures)
    )
    if repair.rejected or failing:
        return "withdrawn"
    return "promoted" if _owner_approves(repair, ballots) or len(working) >= confirmations else "candidate"


def update_status(connection: Connection, settings: Settings, repair_id: str) -> list[int]:
    """Updates a repair's status from its votes, and returns the ids of the tasks that a change affects."""
    locks.owners(connection, connection.scalars(select(repairs.c.owner_id).filter_by(id=repair_id)).all())
    repair = connection.execute(select(repairs).filter_by(id=repair_id)).first()
    if repair is None:
        return []
    ballots = counted_votes(connection, repair)
    status = status_from_votes(repair, ballots, settings.confirmations)
    if status == repair.status:
        return []
    connection.execute(update(repairs).filter_by(id=repair.id).values(status=status, changed_at=now()))
    works = sum(vote.works for vote in ballots)
    detail = f"repair {repair.id[:8]}: {works} confirmed, {len(ballots) - works} failed"
    if repair.rejected or (status == "promoted" and _owner_approves(repair, ballots)):
        detail += ", on its owner's word"
    concerned = graph.tasks_through(connection, repair.graph, repair.step_id)
    for task_id in concerned:
        audit.record(connection, audit.CROWD, "demoted" if status == "candidate" else status, detail, task_id)
    return concerned
