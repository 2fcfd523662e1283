"""Counts, times and logs each request by its route's template, so that no name, query or address is kept."""

import logging
import time
from http import HTTPMethod

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from trodden_platform.hub.fleet.metrics import Metrics

API = "/api/v1"
PROBES = ("/healthz", "/readyz", "/metrics")

log = logging.getLogger("trodden.hub.requests")


def _template(scope: Scope) -> str:
    path: str | None = getattr(scope.get("route"), "path", None)
    if path is None:
        return "other"
    # An included router's route does not know its prefix.
    return API + path.removeprefix(API) if scope["path"].startswith(API) else path


class RequestLog:
    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self._app, self._metrics = app, metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        began, status = time.perf_counter(), 500

        async def note_status(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await self._app(scope, receive, note_status)
        finally:
            spent, route = time.perf_counter() - began, _template(scope)
            method = scope["method"] if scope["method"] in HTTPMethod.__members__ else "other"
            self._metrics.requests.labels(method, route, status).inc()
            self._metrics.seconds.labels(method, route).observe(spent)
            if route not in PROBES:
                fields = {"method": method, "route": route, "status": status, "ms": round(spent * 1000, 1)}
                log.info("Request.", extra={"fields": fields})
        return None
