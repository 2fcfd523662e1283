"""The dashboard as an ASGI application."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import Response
from starlette.exceptions import HTTPException

from trodden_platform.dashboard.authentication import LaunchKey, RequireToken
from trodden_platform.dashboard.context import PageContext, Services
from trodden_platform.dashboard.routes import (
    approval,
    batches,
    editor,
    inbox,
    library,
    overview,
    predictor,
    publishing,
    repairs,
    runs,
    schedules,
    starting,
    tasks,
    teaching,
)
from trodden_platform.web import pages
from trodden_platform.web.security import SecurityHeaders
from trodden_runner.hub.transport import Address
from trodden_taskgraph.errors import BadInput, StoreError, TroddenError, UnknownTask
from trodden_taskgraph.store.home import Home


def _refuse(request: Request, error: Exception) -> Response:
    match error:
        case HTTPException():
            status, message = error.status_code, error.detail
        case RequestValidationError():
            status, message = 404, pages.BAD_ADDRESS
        case BadInput():
            status, message = 404 if isinstance(error, UnknownTask) else 422, str(error)
        case TroddenError():
            status, message = 503, str(error)
        case _:
            status = 500
            message = f"It was a {type(error).__name__}. Reload the page; if it comes again, please report it."
    layout = pages.Layout(is_dashboard=True)
    with suppress(StoreError, OSError):
        layout = PageContext(request).layout(live=False)
    return pages.problem(request, layout, status, message)


def create_app(home: Home, key: LaunchKey, hub: Address | None) -> FastAPI:
    services = Services(home, key, hub)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        yield
        await services.scheduler.stop()
        await services.activities.stop_all()

    app = FastAPI(openapi_url=None, lifespan=lifespan)
    app.state.services = services
    app.router.redirect_slashes = False  # such a redirect would lack the prefix
    of_tasks = (tasks, editor, runs, repairs, publishing, starting, batches, schedules)
    for part in (pages, overview, library, teaching, approval, inbox, predictor, *of_tasks):
        app.include_router(part.router)
    for kind in (TroddenError, RequestValidationError, HTTPException, Exception):
        app.add_exception_handler(kind, _refuse)
    app.add_middleware(RequireToken, key=key)
    app.add_middleware(SecurityHeaders)
    return app
