"""Routes for reports, repairs, health and leases."""

from collections import Counter
from typing import Annotated

from fastapi import APIRouter, Query, Response

from trodden_platform.hub.api.bodies import GuardedRoute
from trodden_platform.hub.api.context import Caller, Hub, IdPath, Paging, TaskName, Viewer
from trodden_platform.hub.health import health, leases, recompute, reports
from trodden_platform.hub.repairs import repairs, reviewed
from trodden_platform.hub.tasks import access, screening
from trodden_platform.hub.users import audit
from trodden_taskgraph import limits
from trodden_taskgraph.api.base import Paged
from trodden_taskgraph.api.crowd import Event, Health, Offer, Proposals, Receipts, Reports, Review, Status
from trodden_taskgraph.api.leases import LeaseRequest, Leases

router = APIRouter(tags=["crowd"], route_class=GuardedRoute)


@router.post("/reports")
def report(hub: Hub, caller: Caller, body: Reports) -> Receipts:
    """Each report has a receipt of its own. One that was recorded before is a `duplicate`, and counts once."""
    refusals = reports.screen(body.reports)
    with hub.database.transaction(write=True) as connection:
        receipts = reports.ReportBatch(connection, hub.settings, caller, body.reports, refusals).run()
    for result, count in Counter(receipt.result for receipt in receipts).items():
        hub.metrics.reports.labels(result).inc(count)
    return Receipts(receipts=tuple(receipts))


@router.get("/tasks/{owner}/{name}/repairs", response_model_exclude_defaults=True)
def list_repairs(
    hub: Hub,
    viewer: Viewer,
    task: TaskName,
    paging: Paging,
    version: Annotated[int | None, Query(ge=1, le=1_000_000)] = None,
    step: Annotated[int | None, Query(ge=1, le=limits.STEPS)] = None,
    status: Annotated[tuple[Status, ...], Query()] = ("promoted", "candidate"),
) -> Paged[Offer]:
    """In the order in which a runner should try them."""
    with hub.database.transaction() as connection:
        found = access.find(connection, viewer, task)
        stored = access.version_row(connection, found, version, viewer)
        return repairs.offers(connection, viewer, found, stored, step, status, paging)


@router.post("/tasks/{owner}/{name}/repairs", status_code=204)
def propose(hub: Hub, caller: Caller, task: TaskName, body: Proposals) -> None:
    """Repairs that the caller's runs have proved, now with the words that the caller has read and let go."""
    screening.check_no_personal_data(body)
    with hub.database.transaction(write=True) as connection:
        ids = reviewed.store(connection, caller, access.find(connection, caller, task), body)
        recompute.queue(connection, hub.settings, repairs=ids)


@router.post("/tasks/{owner}/{name}/repairs/{repair}/review", status_code=204)
def review(hub: Hub, caller: Caller, task: TaskName, repair: IdPath, body: Review) -> None:
    """The owner promotes a repair, or withdraws it."""
    with hub.database.transaction(write=True) as connection:
        owned = access.owned(connection, caller, task)
        repair_id = repairs.review(connection, caller, owned, repair, body.verdict == "approve")
        recompute.queue(connection, hub.settings, repairs=[repair_id])


@router.get("/tasks/{owner}/{name}/health")
def get_health(hub: Hub, viewer: Viewer, task: TaskName) -> Health:
    with hub.database.transaction() as connection:
        return health.assess(connection, hub.settings, access.find(connection, viewer, task))


@router.get("/tasks/{owner}/{name}/events")
def list_events(hub: Hub, caller: Caller, task: TaskName, paging: Paging) -> Paged[Event]:
    """The audit trail. It says who runs the task, so only the owner may read it."""
    with hub.database.transaction() as connection:
        return audit.trail(connection, access.owned(connection, caller, task).id, paging)


@router.post("/leases")
def take_leases(hub: Hub, caller: Caller, body: LeaseRequest, response: Response) -> Leases:
    """Those of the named tasks that are due, and that the caller should now check and report."""
    with hub.database.transaction(write=True) as connection:
        answer = leases.grant(connection, hub.settings, caller, body)
    hub.metrics.leases.inc(len(answer.leases))
    response.headers["Retry-After"] = str(answer.retry_after)
    return answer
