"""The hub's tasks: search, preview and pull."""

import asyncio

from fastapi import APIRouter
from fastapi.responses import Response

from trodden_platform.dashboard.context import Context, PostedForm
from trodden_platform.web import pages
from trodden_platform.web.pages import PageNumber, QueryText
from trodden_platform.web.views import CARDS
from trodden_runner.hub import pulling
from trodden_runner.hub.privacy import search_for
from trodden_taskgraph.editing.changes import changes
from trodden_taskgraph.errors import BadInput, HubError
from trodden_taskgraph.search.recall import recall

router = APIRouter(prefix="/library")


@router.get("")
async def search(ctx: Context, q: QueryText = "", page: PageNumber = 1) -> Response:
    address, found, problem = ctx.services.address, None, ""
    if address:
        query = await asyncio.to_thread(lambda: search_for(ctx.home, q.strip(), recall(ctx.home, q)))
        if (left := query.value.text) != " ".join(q.split()):
            problem = (
                f"The hub was asked for “{left}”" if left else "The hub was not asked"
            ) + ", since values stay here."
        try:
            async with ctx.services.hub() as hub:
                found = await hub.search(query, None, (page - 1) * CARDS, CARDS) if left or not q.strip() else None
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
        sites = {one: form.get(f"site.{one}", "") for one in found.open_sites}
        task = await pulling.accept(ctx.home, hub, found.with_sites(sites))
    return pages.redirect(f"/tasks/{task.id}")
