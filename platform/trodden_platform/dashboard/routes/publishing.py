"""The publishing page, which previews what would leave the machine and sends exactly that."""

import asyncio
from dataclasses import replace
from typing import cast

from fastapi import APIRouter
from fastapi.responses import Response

from trodden_anonymizer.gate.clear import Prepared
from trodden_platform.dashboard.context import Context, PageContext, PostedForm, StoredTask
from trodden_platform.web import pages
from trodden_platform.web.security import Form
from trodden_runner.hub import publishing
from trodden_runner.hub.publishing import PublishOptions
from trodden_runner.keys import keys_of
from trodden_runner.runs.values import available_secrets
from trodden_taskgraph.api.tasks import Visibility
from trodden_taskgraph.errors import BadInput, HubError
from trodden_taskgraph.sharing.page_texts import texts_of
from trodden_taskgraph.store.home import Home
from trodden_taskgraph.store.library.tasks import Task

CHANGED = "Your changes are in the preview now. Read it again, and then publish."

router = APIRouter(prefix="/tasks/{task_id}/publish")


def _options_from(form: Form) -> PublishOptions:
    def listed(name: str) -> list[str]:
        given = [line.strip() for line in form.get(name, "").splitlines() if line.strip()]
        return publishing.checked_terms(given)

    visibility = form.get("visibility")
    if visibility not in ("public", "team", "private"):
        raise BadInput("Choose who can see the task.")
    team = form.get("team", "").strip() if visibility == "team" else None
    if team == "":
        raise BadInput("Give the name of the team.")
    name, description, site = (form.get(key, "").strip() for key in ("name", "description", "site"))
    return PublishOptions(
        name or None, description, cast(Visibility, visibility), team, site or None, listed("remove"), listed("keep")
    )


def _prepare(home: Home, task: Task, options: PublishOptions) -> Prepared:
    secrets = available_secrets(task.version, keys_of(home.path, home.logins.profile_of(task.id)))
    return publishing.prepare(home, task, options, secrets)


async def _page(ctx: PageContext, task: Task, form: Form | None) -> Response:
    home, address, options = ctx.home, ctx.services.address, PublishOptions(task.name)
    prepared, owner, problem = None, "", ""
    try:
        asked = _options_from(form) if form else PublishOptions()
        options = publishing.complete_options(home, task, asked)
        if form:  # the form lists all the privacy rules, so one that the user deleted there is dropped
            options = replace(options, site=asked.site, remove=asked.remove, keep=asked.keep)
        prepared = await asyncio.to_thread(_prepare, home, task, options)
        if address and address.token:
            async with ctx.services.hub() as hub:
                owner = (await hub.profile()).name
                if (
                    not form
                    and (there := await publishing.complete_options_with(hub, owner, home, task, asked)) != options
                ):
                    options, prepared = there, await asyncio.to_thread(_prepare, home, task, there)
                if form and form.get("do") == "publish":
                    if form.get("previewed") == prepared.publication.value.digest():
                        await publishing.send(home, hub, task, options, prepared)
                        return pages.redirect(f"/tasks/{task.id}?published=1")
                    problem = CHANGED
    except (BadInput, HubError) as error:
        problem = str(error)
    shown = form or {
        key: "\n".join(item) if isinstance(item, list | tuple) else item for key, item in vars(options).items()
    }
    texts = prepared and texts_of(prepared.publication.value)
    return ctx.render(
        "dashboard/publish", live=False, task=task, form=shown, prepared=prepared, texts=texts, owner=owner,
        address=address, problem=problem,
    )  # fmt: skip


@router.get("")
async def preview(ctx: Context, task: StoredTask) -> Response:
    return await _page(ctx, task, None)


@router.post("")
async def publish(ctx: Context, form: PostedForm, task: StoredTask) -> Response:
    return await _page(ctx, task, form)
