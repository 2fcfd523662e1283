"""The publishing page, which previews what would leave the machine and sends exactly that."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from typing import cast

from fastapi import APIRouter
from fastapi.responses import Response

from trodden_platform.dashboard.context import Context, PageContext, PostedForm, StoredTask
from trodden_platform.web import pages
from trodden_platform.web.security import Form
from trodden_runner.hub.options import PublishOptions, checked_terms, complete_options
from trodden_runner.publishing import NameInUse, Part, Publisher
from trodden_taskgraph.api.tasks import Visibility
from trodden_taskgraph.contract.describe import describe_constants
from trodden_taskgraph.errors import BadInput, HubError, MissingExtra
from trodden_taskgraph.sharing.page_texts import texts_of
from trodden_taskgraph.store.library.tasks import Task

CHANGED = "Your changes are in the preview now. Read it again, and then publish."

router = APIRouter(prefix="/tasks/{task_id}/publish")


def _options_from(form: Form) -> PublishOptions:
    def listed(name: str) -> list[str]:
        given = [line.strip() for line in form.get(name, "").splitlines() if line.strip()]
        return checked_terms(given)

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


def _digest(parts: Sequence[Part]) -> str:
    return " ".join(one.prepared.publication.value.digest() for one in parts)


async def _page(ctx: PageContext, task: Task, form: Form | None) -> Response:
    address, options = ctx.services.address, PublishOptions(task.name)
    parts: list[Part] = []
    problem, replaces, name_in_use = "", bool(form and form.get("replace")), False
    async with ctx.services.hub() if address and address.token else nullcontext() as hub:
        publisher = Publisher(ctx.home, hub, replaces)
        try:
            asked = _options_from(form) if form else PublishOptions()
            options = complete_options(ctx.home, task, asked)
            try:
                options = await publisher.complete(task, asked)
            except HubError as error:  # the preview needs no hub
                publisher, problem = Publisher(ctx.home), str(error)
            if form:  # the form lists all the privacy rules, so one that the user deleted there is dropped
                options = replace(options, site=asked.site, remove=asked.remove, keep=asked.keep)
            parts = await publisher.prepare(task, options)
            if form and form.get("do") == "publish" and publisher.hub:
                if form.get("previewed") == _digest(parts):
                    await publisher.send()
                    return pages.redirect(f"/tasks/{task.id}?published=1")
                problem = CHANGED
        except NameInUse as error:
            problem, name_in_use = f"{error.cause} Choose another name, or tick the box to replace it.", True
        except (BadInput, HubError, MissingExtra) as error:
            problem = str(error)
    shown = form or {
        key: "\n".join(item) if isinstance(item, list | tuple) else item for key, item in vars(options).items()
    }
    publications = ((one, one.prepared.publication.value) for one in reversed(parts))
    leaving = [(part, texts_of(one), describe_constants(one.version)) for part, one in publications]
    return ctx.render(
        "dashboard/publish", live=False, task=task, form=shown, previewed=_digest(parts), address=address,
        leaving=leaving, problem=problem,
        owner=publisher.hub and publisher.owner, may_replace=replaces or name_in_use,
    )  # fmt: skip


@router.get("")
async def preview(ctx: Context, task: StoredTask) -> Response:
    return await _page(ctx, task, None)


@router.post("")
async def publish(ctx: Context, form: PostedForm, task: StoredTask) -> Response:
    return await _page(ctx, task, form)
