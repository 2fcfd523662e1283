"""The hub's tasks: search, preview and pull."""

from fastapi import APIRouter
from fastapi.responses import Response

from trodden_platform.dashboard.context import Context, PostedForm
from trodden_platform.web import pages
from trodden_platform.web.pages import PageNumber, QueryText
from trodden_platform.web.views import CARDS
from trodden_runner.hub import pulling
from trodden_taskgraph.editing.changes import changes
from trodden_taskgraph.errors import BadInput, HubError

router = APIRouter(prefix="/library")


@router.get("")
async def search(ctx: Context, q: QueryText = "", page: PageNumber = 1) -> Response:
    address, found, problem = ctx.services.address, None, ""
    if address:
        try:
            async with ctx.services.hub() as hub:
                found = await hub.search(q, None, (page - 1) * CARDS, CARDS)
        except (HubError, BadInput) as error:
            problem = str(error)
    url = address and address.url
    return ctx.render("library", live=False, address=url, q=q, page=page, problem=problem, found=found)


@router.get("/{owner}/{name}")
async def preview(ctx: Context, owner: str, name: str) -> Response:
    async with ctx.services.hub() as hub:
        pull = await pulling.fetch(ctx.home, hub, f"{owner}/{name}", None)
    lines = changes(pull.present.version, pull.version) if pull.present and pull.is_new else []
    return ctx.render("dashboard/preview", live=False, pull=pull, changed=lines)


@router.post("/{owner}/{name}")
async def pull(ctx: Context, form: PostedForm, owner: str, name: str) -> Response:
    async with ctx.services.hub() as hub:
        found = await pulling.fetch(ctx.home, hub, f"{owner}/{name}", None)
        if found.link.version != form.get("version"):
            raise BadInput("The task has changed since you looked at it, so it was not taken. Look at it again.")
        task = await pulling.accept(ctx.home, hub, found)
    return pages.redirect(f"/tasks/{task.id}")
