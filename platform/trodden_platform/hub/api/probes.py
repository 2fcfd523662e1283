"""Routes for an orchestrator and for Prometheus. They are not rate-limited, and do not use Redis."""

import secrets

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from trodden_platform.hub.api.context import Hub
from trodden_platform.hub.errors import Unidentified

router = APIRouter(include_in_schema=False)


@router.get("/healthz")
async def alive() -> dict[str, str]:
    return {"status": "alive"}


@router.get("/readyz")
def ready(hub: Hub) -> JSONResponse:
    if hub.database.is_current():
        return JSONResponse({"status": "ready"})
    return JSONResponse({"error": "The schema is not this version's. Run `trodden hub migrate`, or upgrade."}, 503)


@router.get("/metrics")
def metrics(request: Request, hub: Hub) -> Response:
    given, token = request.headers.get("authorization", ""), hub.settings.metrics_token
    if token and not secrets.compare_digest(given.encode(), f"Bearer {token}".encode()):
        raise Unidentified("The metrics need TRODDEN_HUB_METRICS_TOKEN as a bearer token.")
    return Response(generate_latest(hub.metrics.registry), media_type=CONTENT_TYPE_PLAIN_0_0_4)
