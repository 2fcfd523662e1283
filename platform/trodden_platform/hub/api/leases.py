"""The route by which watchers share out the checking of tasks."""

from fastapi import APIRouter, Response

from trodden_platform.hub.api.context import Caller, Hub
from trodden_platform.hub.health import leases
from trodden_taskgraph.api.leases import LeaseRequest, Leases

router = APIRouter(tags=["crowd"])


@router.post("/leases")
def take_leases(hub: Hub, caller: Caller, body: LeaseRequest, response: Response) -> Leases:
    """Those of the named tasks that are due, and that the caller should now check and report."""
    with hub.database.transaction(write=True) as connection:
        answer = leases.grant(connection, hub.settings, caller, body)
    hub.metrics.leases.inc(len(answer.leases))
    response.headers["Retry-After"] = str(answer.retry_after)
    return answer
