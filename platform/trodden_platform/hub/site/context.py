"""The context of a request for a page: who is logged in, and the layout around the page."""

import logging
from typing import Annotated, Any
from urllib.parse import urlencode

from fastapi import Depends, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import Response
from starlette.exceptions import HTTPException

from trodden_platform.hub.api.context import Services, address_of, rate_limit
from trodden_platform.hub.errors import Refused, Unidentified
from trodden_platform.hub.users import accounts
from trodden_platform.hub.users.accounts import Account
from trodden_platform.web import pages, security
from trodden_taskgraph import limits

LINKS = (("Overview", "/", 0), ("Sites", "/sites", 0), ("Library", "/library", 0))
# The forms that log in have a cookie of their own. It outlasts the log-in, so that a second press is not refused.
SESSION_COOKIE, VISITOR_COOKIE = "trodden-hub", "trodden-hub-visitor"

log = logging.getLogger("trodden.hub")


def _is_secure(request: Request) -> bool:
    return "https" in (request.url.scheme, request.headers.get("x-forwarded-proto"))


def _cookie_name(request: Request, name: str) -> str:
    """Returns the cookie's name. Over HTTPS, the `__Host-` prefix keeps other hosts from setting it."""
    return "__Host-" * _is_secure(request) + name


def cookie_of(request: Request, name: str = SESSION_COOKIE) -> str:
    return request.cookies.get(_cookie_name(request, name), "")


def with_cookie(request: Request, response: Response, value: str, name: str = SESSION_COOKIE) -> Response:
    seconds = int(accounts.SESSION.total_seconds()) * bool(value)
    response.set_cookie(
        _cookie_name(request, name), value, seconds, secure=_is_secure(request), httponly=True, samesite="lax"
    )
    return response


class PageContext:
    def __init__(self, request: Request) -> None:
        self.request, self.cookie = request, cookie_of(request)
        self.viewer: Account | None = None
        self.hub: Services = request.app.state.services
        self._stamp = request.app.state.change_feed.stamp
        if self.cookie:
            with self.hub.database.transaction() as connection:
                self.viewer = accounts.of_session(connection, self.cookie)
        rate_limit(self.hub.requests, f"account {self.viewer.id}" if self.viewer else address_of(request))

    @property
    def caller(self) -> Account:
        if self.viewer is None:
            raise Unidentified("Log in first.")
        return self.viewer

    @property
    def address(self) -> str:
        return f"http{'s' * _is_secure(self.request)}://{self.request.url.netloc}"

    def render(
        self, name: str, /, status: int = 200, live: bool = True, csrf_key: str = "", **variables: Any
    ) -> Response:
        action = (self.viewer.name, "/account") if self.viewer else _log_in_link(self.request)
        stamp = self._stamp * (live and self.request.method == "GET")
        layout = pages.Layout(False, LINKS, action, security.csrf_token(csrf_key or self.cookie), stamp)
        response = pages.render(
            self.request, layout, name, status, address=self.address, viewer=self.viewer, **variables
        )
        return response if self.cookie == cookie_of(self.request) else with_cookie(self.request, response, self.cookie)


def _log_in_link(request: Request) -> tuple[str, str]:
    """Returns a link to the log-in form that leads back to the task's page, if the request is for one."""
    path = pages.path_of(request)
    returns = request.method == "GET" and path.startswith("/tasks/")
    return "Log in", "/log-in" + f"?{urlencode({'next': path})}" * returns


async def _form(request: Request) -> security.Form:
    if not cookie_of(request):
        raise Unidentified("Log in first.")
    return await security.read_form(request, cookie_of(request), limits.SMALL_BODY_BYTES)


async def _visitor_form(request: Request) -> security.Form:
    return await security.read_form(request, cookie_of(request, VISITOR_COOKIE), limits.SMALL_BODY_BYTES)


Context = Annotated[PageContext, Depends(PageContext)]
PostedForm = Annotated[security.Form, Depends(_form)]
VisitorForm = Annotated[security.Form, Depends(_visitor_form)]


def refusal_page(request: Request, error: Exception) -> Response:
    match error:
        case Unidentified():
            return pages.redirect("/log-in")
        case Refused():
            status, message = error.status, str(error)
        case HTTPException():
            status, message = error.status_code, error.detail
        case RequestValidationError():
            status, message = 404, pages.BAD_ADDRESS
        case _:
            log.error("%s", error)
            status, message = 503, "The hub cannot reach its database. Try again later."
    action = ("Account", "/account") if cookie_of(request) else _log_in_link(request)
    response = pages.problem(request, pages.Layout(False, LINKS, action), status, message)
    response.headers.update(getattr(error, "headers", None) or {})
    return response
