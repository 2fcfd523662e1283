"""Routes for the hub's predictor."""

from fastapi import APIRouter, HTTPException

from trodden_platform.hub import predictor
from trodden_platform.hub.api.bodies import GuardedRoute
from trodden_platform.hub.api.context import Caller, Hub, Viewer
from trodden_taskgraph.api.predictor import SharedExamples, Weights

router = APIRouter(prefix="/predictor", tags=["predictor"], route_class=GuardedRoute)


@router.get("")
def get_predictor(hub: Hub, _: Viewer) -> Weights:
    with hub.database.transaction() as connection:
        if weights := predictor.served(connection):
            return weights
    raise HTTPException(404, "This hub has no predictor yet. It trains one once enough members share examples.")


@router.post("/examples", status_code=204)
def share_examples(hub: Hub, caller: Caller, body: SharedExamples) -> None:
    with hub.database.transaction(write=True) as connection:
        predictor.store_examples(connection, caller, body.examples)


@router.delete("/examples", status_code=204)
def withdraw_examples(hub: Hub, caller: Caller) -> None:
    with hub.database.transaction(write=True) as connection:
        predictor.withdraw(connection, caller)
