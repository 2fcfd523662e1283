"""A task's steps, versions, script and badge."""

from dataclasses import replace

from fastapi import APIRouter
from fastapi.responses import Response

from trodden_platform.dashboard import reading
from trodden_platform.dashboard.context import Chosen, Here, Sent
from trodden_platform.web import pages, views
from trodden_platform.web.pages import PageNumber
from trodden_platform.web.shield import whole_number
from trodden_runner.predictor import model
from trodden_runner.predictor.reading import outlook
from trodden_taskgraph.editing.changes import changes
from trodden_taskgraph.errors import BadInput
from trodden_taskgraph.format.taskfile import short_name
from trodden_taskgraph.script.compile import python_script

router = APIRouter(prefix="/tasks/{task_id}")


@router.get("")
def steps(here: Here, task: Chosen, published: bool = False) -> Response:
    view, link = reading.task_view(here.home, task), here.home.links.get(task.id)
    view = replace(view, news=f"Published as {link.name}.") if published and link else view
    public = link and link.terms.get("visibility") == "public" and f"{link.hub}/tasks/{link.name}"
    risks = outlook(model.load(here.home), task.version, here.home.experience.records(task.id))
    states = zip(reading.step_states(here.home, task, view.condition), risks, strict=True)
    weighed = [replace(one, risk=risk, risky=risk >= model.ASK_FROM) for one, risk in states]
    return here.page("steps", task=view, states=weighed, public_badge=public)


@router.get("/versions")
def versions(here: Here, task: Chosen, page: PageNumber = 1) -> Response:
    newest = task.number - (page - 1) * views.VERSIONS
    loaded = [here.home.tasks.get(task.name, n) for n in range(newest, max(newest - views.VERSIONS - 1, 0), -1)]
    lines = [
        views.VersionLine(
            one.number, one.created_at, one.note, changes(before.version, one.version) if before else (), one != task
        )
        for one, before in zip(loaded[: views.VERSIONS], [*loaded[1:], None], strict=False)
    ]
    view = reading.task_view(here.home, task)
    return here.page("versions", task=view, versions=lines, page=page, more=newest > views.VERSIONS)


@router.post("/rollback")
def rollback(here: Here, form: Sent, task: Chosen) -> Response:
    if whole_number(form, "head") != task.number:
        raise BadInput(
            f"'{task.name}' got a new version meanwhile, so nothing was changed. Look at its versions again."
        )
    here.home.tasks.rollback(task.name, whole_number(form, "number"))
    return pages.see(f"/tasks/{task.id}/versions")


@router.get("/script")
def script(here: Here, task: Chosen) -> Response:
    text = python_script(short_name(task.name), task.version)
    return here.page("script", task=reading.task_view(here.home, task), script=text)


@router.get("/script.py")
def download(task: Chosen) -> Response:
    return pages.download(task.name, python_script(short_name(task.name), task.version))


@router.get("/badge.svg")
def badge(here: Here, task: Chosen) -> Response:
    return pages.badge(health.condition if (health := here.home.health.of(task.id)) else "new")
