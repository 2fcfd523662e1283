"""The hub as an ASGI application."""

import logging
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, Response
from starlette.exceptions import HTTPException

from trodden_platform.hub.api import accounts, crowd, predictor, probes, tasks
from trodden_platform.hub.api.context import Services
from trodden_platform.hub.api.rates import Rate
from trodden_platform.hub.api.request_log import API, PROBES, RequestLog
from trodden_platform.hub.errors import Refused
from trodden_platform.hub.fleet.metrics import Metrics
from trodden_platform.hub.settings import Settings
from trodden_platform.hub.site import account, overview, task
from trodden_platform.hub.site.change_feed import ChangeFeed
from trodden_platform.hub.site.context import refusal_page
from trodden_platform.web import pages
from trodden_platform.web.security import SecurityHeaders
from trodden_taskgraph.api.base import Refusal
from trodden_taskgraph.errors import StoreError
from trodden_taskgraph.format.taskfile import explain_problems
from trodden_taskgraph.store.database import Database

SIGN_UPS_PER_HOUR = 60  # from one address: a class or an office can join together
REFUSALS: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": Refusal, "description": "Refused. `error` names the cause and the remedy."},
    "503": {"model": Refusal, "description": "The hub's database cannot be reached."},
}

log = logging.getLogger("trodden.hub")


def _refuse(request: Request, error: Exception) -> Response:
    if not request.url.path.startswith(("/api/", *PROBES)):
        return refusal_page(request, error)
    match error:
        case Refused():
            challenge = {"WWW-Authenticate": "Bearer"} if error.status == 401 else None
            return JSONResponse({"error": str(error)}, error.status, challenge)
        case RequestValidationError():
            return JSONResponse({"error": f"The request is not valid:\n{explain_problems(error.errors())}"}, 422)
        case HTTPException():
            return JSONResponse({"error": error.detail}, error.status_code, error.headers)
    log.error("%s", error)
    return JSONResponse({"error": "The hub cannot reach its database. Try again later."}, 503, {"Retry-After": "5"})


def create_app(database: Database, settings: Settings) -> FastAPI:
    app = FastAPI(
        title="Trodden hub",
        version="1",
        openapi_url=f"{API}/openapi.json",
        # Swagger UI and ReDoc load scripts from a CDN.
        docs_url=None,
        redoc_url=None,
        generate_unique_id_function=lambda route: route.name,
    )
    metrics = Metrics(database)
    app.state.change_feed = ChangeFeed(database)
    app.state.services = Services(
        settings, database, Rate(settings.requests_per_minute, 60), Rate(SIGN_UPS_PER_HOUR, 3600), metrics
    )
    for router in (accounts.router, tasks.router, crowd.router, predictor.router):
        app.include_router(router, prefix=API, responses=REFUSALS)
    for router in (probes.router, pages.router, overview.router, task.router, account.router):
        app.include_router(router)
    for kind in (Refused, RequestValidationError, HTTPException, StoreError):
        app.add_exception_handler(kind, _refuse)
    app.add_middleware(SecurityHeaders)
    app.add_middleware(RequestLog, metrics=metrics)
    return app
