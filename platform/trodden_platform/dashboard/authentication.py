"""Admits only the browser that was given the launch token, since the dashboard can drive a logged-in browser."""

import re
import secrets
from urllib.parse import urlencode

from fastapi import Request
from fastapi.responses import Response
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from trodden_platform.web import pages, security

COOKIE = "trodden"
# Any other host name may be a DNS rebinding attack. Any port is allowed, since it may be a tunnel's.
LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d{1,5})?")


class LaunchKey:
    """The secret that unlocks the dashboard, valid until the process ends."""

    def __init__(self) -> None:
        self.token = secrets.token_urlsafe(32)
        # A browser sends a host's cookies to all its ports, but only with addresses under the cookie's path.
        # No other server knows this one, so none is sent the cookie.
        self.prefix = f"/{secrets.token_hex(12)}"
        self._single_use = ""

    def single_use_token(self) -> str:
        """Returns a single-use token to pass on a browser's command line, which other local users can read."""
        self._single_use = secrets.token_urlsafe(32)
        return self._single_use

    def accepts(self, token: str) -> bool:
        if security.same_secret(token, self._single_use):
            self._single_use = ""
            return True
        return security.same_secret(token, self.token)


class RequireToken:
    def __init__(self, app: ASGIApp, key: LaunchKey) -> None:
        self._app, self._key = app, key

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        prefix = self._key.prefix
        first, _, rest = scope["path"][1:].partition("/")
        if security.same_secret(f"/{first}", prefix):
            scope = {**scope, "path": f"/{rest}", "prefix": prefix}

        async def send_with_prefix(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                if headers.get("location", "").startswith("/"):
                    headers["location"] = prefix + headers["location"]
            await send(message)

        await (self._intercept(Request(scope)) or self._app)(scope, receive, send_with_prefix)

    def _intercept(self, request: Request) -> Response | None:
        def refusal(status: int, message: str) -> Response:
            layout = pages.Layout(is_dashboard=True)
            return pages.render(request, layout, "problem", status, title="Locked", message=message)

        key, host, origin = self._key, request.headers.get("host", ""), request.headers.get("origin")
        if not LOOPBACK.fullmatch(host):
            return Response("These pages answer only to 127.0.0.1 and localhost.", 403, media_type="text/plain")
        if origin not in (None, f"http://{host}"):
            return refusal(403, security.CSRF_REFUSED)
        known = pages.prefix_of(request) and security.same_secret(request.cookies.get(COOKIE, ""), key.token)
        if "token" in request.query_params and (key.accepts(request.query_params["token"]) or known):
            rest = urlencode({name: value for name, value in request.query_params.items() if name != "token"})
            welcome = pages.redirect(pages.path_of(request) + f"?{rest}" * bool(rest))
            welcome.set_cookie(COOKIE, key.token, path=key.prefix, httponly=True, samesite="lax")
            return welcome
        if known or request.url.path.startswith("/static/"):
            return None
        return refusal(403, "Open the address that `trodden ui` printed, token and all. Each start has a new one.")
