"""Repairs that arrive by themselves, once their proposer has read their words."""

from sqlalchemy import Connection, delete, select

from trodden_platform.hub.db import locks, tables
from trodden_platform.hub.db.tables import versions
from trodden_platform.hub.errors import Conflict, Missing, Refused
from trodden_platform.hub.repairs import repairs
from trodden_platform.hub.tasks import access, audience
from trodden_platform.hub.tasks.access import Task
from trodden_platform.hub.tasks.audience import Audience
from trodden_platform.hub.tasks.graph import graph_of
from trodden_platform.hub.users.accounts import Account
from trodden_taskgraph.api.crowd import Proposal, Proposals
from trodden_taskgraph.format.step import Variant
from trodden_taskgraph.sharing import crowd
from trodden_taskgraph.store.database import now


def _drop_wordless(connection: Connection, account: Account, subject: repairs.Subject, proposal: Proposal) -> None:
    """The same repair, as its run sent it, would only stand beside this one in the owner's list."""
    place = {
        "graph": graph_of(subject.task, subject.version),
        "step_id": subject.version.body[proposal.step - 1].step.digest(),
    }
    own = select(tables.repairs).filter_by(**place, proposer_id=account.id, status="candidate")
    for row in connection.execute(own).all():
        earlier = Variant.model_validate(row.variant)
        if (
            not crowd.has_words(earlier)
            and crowd.has_words(proposal.variant)
            and crowd.is_same_way(earlier, proposal.variant)
        ):
            connection.execute(delete(tables.repairs).filter_by(id=row.id))


def store(connection: Connection, account: Account, task: Task, body: Proposals) -> list[str]:
    """Returns the repairs' ids."""
    locks.owners(connection, [task.owner_id])
    query = select(versions).filter_by(task_id=task.id, id=body.version).where(audience.admits(versions, account))
    if (stored := connection.execute(query.order_by(versions.c.number.desc())).first()) is None:
        raise Missing(f"'{task.full_name}' has no such version. Pull it again.")
    subject = repairs.Subject(task, access.version_of(connection, task, stored.number, account), Audience.of(stored))
    ids = []
    for proposal in body.repairs:
        if proposal.step > len(subject.version.body):
            raise Refused(f"'{task.full_name}' has no step {proposal.step}. Pull it again.")
        repairs.check_fit(subject.version, proposal)
        _drop_wordless(connection, account, subject, proposal)
        if (repair_id := repairs.propose(connection, account, subject, proposal, "run")) is None:
            raise Conflict(f"You have too many repairs of step {proposal.step} waiting. Ask its owner to review them.")
        repairs.vote(connection, account, task, repair_id, True, now())
        ids.append(repair_id)
    return ids
