"""Reviewing repairs: a task's own, and those that its hub holds."""

from fastapi import APIRouter, HTTPException
from fastapi.responses import Response

from trodden_platform.dashboard import reading
from trodden_platform.dashboard.context import Chosen, Here, Id, Sent, Visit
from trodden_platform.web import pages, views
from trodden_platform.web.shield import whole_number
from trodden_platform.web.views import RepairView
from trodden_runner.hub import offers
from trodden_taskgraph.api.crowd import Offer
from trodden_taskgraph.errors import BadInput, HubError
from trodden_taskgraph.store.library.tasks import Task

OWN = (
    "Runs use this repair already. Approving says that you have looked at it. Rejecting takes it out of the task, "
    "and a run that would make it again stops to ask you."
)
GONE = "The task no longer has that repair. Look at its repairs again."

router = APIRouter(prefix="/tasks/{task_id}")


async def _offered(here: Visit, task: Task) -> list[tuple[Offer, RepairView]]:
    link, address = offers.link_of(here.home, task), here.services.address
    if not (link and address and link.hub == address.url):
        return []
    async with here.services.hub() as hub:
        found = await offers.fetch(hub, task, link, ["candidate", "promoted", "withdrawn"])
        owns = bool(found and address.token) and (await hub.profile()).name == link.owner
    return [(one, views.offer_view(f"/tasks/{task.id}/offers/{one.id}", one, task.version, owns)) for one in found]


def _own(here: Visit, task: Task, step: int, key: str) -> RepairView:
    if found := [one for one in reading.own_repairs(here.home, task) if one.href.endswith(f"/{step}/{key}")]:
        return found[0]
    raise HTTPException(404, GONE)


async def _offer(here: Visit, task: Task, key: str) -> tuple[Offer, RepairView]:
    if found := [pair for pair in await _offered(here, task) if pair[0].id == key]:
        return found[0]
    raise HTTPException(404, GONE)


def _verdict(form: dict[str, str], repair: RepairView) -> str:
    if form.get("verdict") not in repair.verdicts:
        raise BadInput("That repair has been reviewed meanwhile. Look at it again.")
    return form["verdict"]


@router.get("/repairs")
async def repairs(here: Here, task: Chosen) -> Response:
    found, problem = list(reading.own_repairs(here.home, task)), ""
    try:
        found += [view for _, view in await _offered(here, task)]
    except (HubError, BadInput) as error:
        problem = f"The community's repairs are not listed. {error}"
    found.sort(key=lambda one: one.status != "candidate")
    return here.page("repairs", task=reading.task_view(here.home, task), repairs=found, problem=problem)


@router.get("/repairs/{step}/{key}")
def own_repair(here: Here, task: Chosen, step: int, key: Id) -> Response:
    return here.page("repair", task=reading.task_view(here.home, task), repair=_own(here, task, step, key), meaning=OWN)


@router.post("/repairs/{step}/{key}")
def review_own(here: Here, form: Sent, task: Chosen, step: int, key: Id) -> Response:
    repair = _own(here, task, step, key)
    if _verdict(form, repair) == "approve":
        here.home.repairs.approve(task.id, repair.node.step, repair.variant)
    else:
        here.home.tasks.reject_repair(task.name, step - 1, repair.variant)
    waiting = (
        one.href for one in reading.own_repairs(here.home, here.home.tasks.get(task.name)) if one.status == "candidate"
    )
    return pages.see(next(waiting, f"/tasks/{task.id}/repairs"))


@router.post("/repairs")
def approve_all(here: Here, form: Sent, task: Chosen) -> Response:
    if whole_number(form, "head") != task.number:
        raise BadInput(
            "The task has been repaired again meanwhile, so nothing was approved. Look at its repairs again."
        )
    for repair in reading.own_repairs(here.home, task):
        here.home.repairs.approve(task.id, repair.node.step, repair.variant)
    return pages.see(f"/tasks/{task.id}")


@router.get("/offers/{key}")
async def offer(here: Here, task: Chosen, key: Id) -> Response:
    view, (_, repair) = reading.task_view(here.home, task), await _offer(here, task, key)
    return here.page("repair", live=False, task=view, repair=repair, meaning=views.OWNERS_WORD)


@router.post("/offers/{key}")
async def review_offer(here: Here, form: Sent, task: Chosen, key: Id) -> Response:
    (offer, repair), link = await _offer(here, task, key), offers.link_of(here.home, task)
    if link:
        async with here.services.hub() as hub:
            await hub.review(link.name, offer, _verdict(form, repair))
    return pages.see(f"/tasks/{task.id}/repairs")
