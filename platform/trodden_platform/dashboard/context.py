"""The dependencies of the dashboard's routes."""

import re
import secrets
from dataclasses import dataclass, field
from typing import Annotated, Any

from fastapi import Depends, Path, Request
from fastapi.responses import HTMLResponse

from trodden_platform.dashboard.activities import Activities
from trodden_platform.dashboard.authentication import LaunchKey
from trodden_platform.dashboard.pending import inbox_of
from trodden_platform.dashboard.scheduling import OwnScheduler
from trodden_platform.dashboard.uploads import Uploads
from trodden_platform.web import pages, security
from trodden_runner.browser.chromium import has_display
from trodden_runner.editor.editor import Saved
from trodden_runner.hub.client import Hub
from trodden_runner.hub.transport import Address
from trodden_taskgraph import extras
from trodden_taskgraph.errors import BadInput
from trodden_taskgraph.store.home import Home
from trodden_taskgraph.store.library.tasks import Task

HUB_SECONDS = 20


@dataclass(frozen=True)
class Services:
    home: Home
    key: LaunchKey
    address: Address | None
    activities: Activities = field(default_factory=Activities)
    uploads: Uploads = field(default_factory=Uploads)
    scheduler: OwnScheduler = field(default_factory=OwnScheduler)
    edits: dict[int, Saved] = field(default_factory=dict)  # each task's last edit, until its page has shown it

    def stamp(self) -> str:
        return f"{self.home.stamp()}.{self.activities.serial}"

    def hub(self) -> Hub:
        extras.require("Using a hub", "sharing")
        if self.address is None:
            raise BadInput("No hub is set. Set TRODDEN_HUB and TRODDEN_TOKEN, and start `trodden ui` again.")
        return Hub(self.address, HUB_SECONDS)


class PageContext:
    """What a route needs to answer one request for a page."""

    def __init__(self, request: Request) -> None:
        self.request = request
        self.services: Services = request.app.state.services
        self.home: Home = self.services.home
        self.activities: Activities = self.services.activities
        self._stamp = self.services.stamp()

    def layout(self, live: bool = True) -> pages.Layout:
        waiting = len(inbox_of(self.home, self.activities))
        links = (
            ("Overview", "/", 0),
            ("Needs you", "/inbox", waiting),
            ("Schedules", "/schedules", 0),
            ("Sites", "/sites", 0),
            ("Library", "/library", 0),
        )
        csrf = security.csrf_token(self.services.key.token)
        return pages.Layout(True, links, ("Teach a task", "/teach"), csrf, self._stamp * live)

    def render(self, name: str, /, status: int = 200, live: bool = True, **variables: Any) -> HTMLResponse:
        """Renders a template. The response to a POST never updates itself, since it cannot be fetched again."""
        layout = self.layout(live and self.request.method == "GET")
        return pages.render(self.request, layout, name, status, **variables)

    def form(self, name: str, form: security.Form, problem: str = "", **variables: Any) -> HTMLResponse:
        """Renders a form that starts an activity, with what was entered and what is wrong with it."""
        variables |= {
            "activity_id": secrets.token_hex(16),
            "profiles": self.home.profiles.names(),
            "display": has_display(),
        }
        return self.render(f"dashboard/{name}", 422 if problem else 200, False, form=form, problem=problem, **variables)


Context = Annotated[PageContext, Depends(PageContext)]


async def _form(request: Request) -> security.Form:
    return await security.read_form(request, request.app.state.services.key.token)


def _task(ctx: Context, task_id: Annotated[int, Path(ge=1, lt=2**31)]) -> Task:
    return ctx.home.tasks.get(ctx.home.tasks.name_of(task_id))


PostedForm = Annotated[security.Form, Depends(_form)]
StoredTask = Annotated[Task, Depends(_task)]
Id = Annotated[str, Path(pattern="^[0-9a-f]{32}$")]


def activity_id(form: security.Form) -> str:
    """A form brings the id of the activity that it starts, so that sending it twice starts only one."""
    return given if re.fullmatch("[0-9a-f]{32}", given := form.get("errand", "")) else secrets.token_hex(16)
