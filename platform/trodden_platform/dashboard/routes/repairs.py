"""Reviewing repairs: a task's own, and those that its hub holds."""

from fastapi import APIRouter, HTTPException
from fastapi.responses import Response

from trodden_platform.dashboard import presenter
from trodden_platform.dashboard.context import Context, Id, PageContext, PostedForm, StoredTask
from trodden_platform.web import pages, views
from trodden_platform.web.security import whole_number
from trodden_platform.web.views import RepairView
from trodden_runner.hub import offers
from trodden_taskgraph.api.crowd import Offer
from trodden_taskgraph.errors import BadInput, HubError
from trodden_taskgraph.store.library.tasks import Task

OWN_REVIEW_HELP = (
    "Runs use this repair already. Approving says that you have looked at it. Rejecting takes it out of the task, "
    "and a run that would make it again stops to ask you."
)
GONE = "The task no longer has that repair. Look at its repairs again."

router = APIRouter(prefix="/tasks/{task_id}")


async def _offered(ctx: PageContext, task: Task) -> list[tuple[Offer, RepairView]]:
    link, address = offers.link_of(ctx.home, task), ctx.services.address
    if not (link and address and link.hub == address.url):
        return []
    async with ctx.services.hub() as hub:
        found = await offers.fetch(hub, task, link, ["candidate", "promoted", "withdrawn"])
        owns = bool(found and address.token) and (await hub.profile()).name == link.owner
    return [(one, views.offer_view(f"/tasks/{task.id}/offers/{one.id}", one, task.version, owns)) for one in found]


def _own(ctx: PageContext, task: Task, step: int, key: str) -> RepairView:
    if found := [one for one in presenter.own_repairs(ctx.home, task) if one.href.endswith(f"/{step}/{key}")]:
        return found[0]
    raise HTTPException(404, GONE)


async def _offer(ctx: PageContext, task: Task, key: str) -> tuple[Offer, RepairView]:
    if found := [pair for pair in await _offered(ctx, task) if pair[0].id == key]:
        return found[0]
    raise HTTPException(404, GONE)


def _verdict(form: dict[str, str], repair: RepairView) -> str:
    if form.get("verdict") not in repair.verdicts:
        raise BadInput("That repair has been reviewed meanwhile. Look at it again.")
    return form["verdict"]


@router.get("/repairs")
async def repairs(ctx: Context, task: StoredTask) -> Response:
    found, problem = list(presenter.own_repairs(ctx.home, task)), ""
    try:
        found += [view for _, view in await _offered(ctx, task)]
    except (HubError, BadInput) as error:
        problem = f"The community's repairs are not listed. {error}"
    found.sort(key=lambda one: one.status != "candidate")
    return ctx.render("repairs", task=presenter.task_view(ctx.home, task), repairs=found, problem=problem)


@router.get("/repairs/{step}/{key}")
def own_repair(ctx: Context, task: StoredTask, step: int, key: Id) -> Response:
    view, repair = presenter.task_view(ctx.home, task), _own(ctx, task, step, key)
    return ctx.render("repair", task=view, repair=repair, review_help=OWN_REVIEW_HELP)


@router.post("/repairs/{step}/{key}")
def review_own(ctx: Context, form: PostedForm, task: StoredTask, step: int, key: Id) -> Response:
    repair = _own(ctx, task, step, key)
    if _verdict(form, repair) == "approve":
        ctx.home.repairs.approve(task.id, repair.node.step, repair.variant)
    else:
        ctx.home.tasks.reject_repair(task.name, step - 1, repair.variant)
    remaining = presenter.own_repairs(ctx.home, ctx.home.tasks.get(task.name))
    waiting = (one.href for one in remaining if one.status == "candidate")
    return pages.redirect(next(waiting, f"/tasks/{task.id}/repairs"))


@router.post("/repairs")
def approve_all(ctx: Context, form: PostedForm, task: StoredTask) -> Response:
    if whole_number(form, "head") != task.number:
        raise BadInput(
            "The task has been repaired again meanwhile, so nothing was approved. Look at its repairs again."
        )
    for repair in presenter.own_repairs(ctx.home, task):
        ctx.home.repairs.approve(task.id, repair.node.step, repair.variant)
    return pages.redirect(f"/tasks/{task.id}")


@router.get("/offers/{key}")
async def offer(ctx: Context, task: StoredTask, key: Id) -> Response:
    view, (_, repair) = presenter.task_view(ctx.home, task), await _offer(ctx, task, key)
    return ctx.render("repair", live=False, task=view, repair=repair, review_help=views.OWNER_REVIEW_HELP)


@router.post("/offers/{key}")
async def review_offer(ctx: Context, form: PostedForm, task: StoredTask, key: Id) -> Response:
    (offer, repair), link = await _offer(ctx, task, key), offers.link_of(ctx.home, task)
    if link:
        async with ctx.services.hub() as hub:
            await hub.review(link.name, offer, _verdict(form, repair))
    return pages.redirect(f"/tasks/{task.id}/repairs")
