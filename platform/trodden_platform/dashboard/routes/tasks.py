"""A task's steps, versions, script and badge."""

from dataclasses import replace

from fastapi import APIRouter
from fastapi.responses import Response

from trodden_platform.dashboard import presenter
from trodden_platform.dashboard.context import Context, PostedForm, StoredTask
from trodden_platform.web import pages, views
from trodden_platform.web.pages import PageNumber
from trodden_platform.web.security import whole_number
from trodden_runner.editor.editor import Saved
from trodden_runner.predictor import model
from trodden_runner.predictor.step_signs import step_risks
from trodden_runner.replay.calling import called_tasks
from trodden_taskgraph.editing.changes import changes
from trodden_taskgraph.errors import BadInput
from trodden_taskgraph.format.taskfile import short_name
from trodden_taskgraph.script.compile import python_script

router = APIRouter(prefix="/tasks/{task_id}")


@router.get("")
def steps(ctx: Context, task: StoredTask, published: bool = False) -> Response:
    view, link = presenter.task_view(ctx.home, task), ctx.home.links.get(task.id)
    view = replace(view, news=f"Published as {link.name}.") if published and link else view
    public = link and link.terms.get("visibility") == "public" and f"{link.hub}/tasks/{link.name}"
    risks = step_risks(model.load(ctx.home), task.version, ctx.home.experience.records(task.id))
    states = zip(presenter.step_states(ctx.home, task, view.condition), risks, strict=True)
    weighed = [replace(one, risk=risk, risky=risk >= model.ASK_FROM) for one, risk in states]
    return ctx.render("steps", task=view, states=weighed, public_badge=public)


@router.get("/versions")
def versions(ctx: Context, task: StoredTask, page: PageNumber = 1) -> Response:
    newest = task.number - (page - 1) * views.VERSIONS
    loaded = [ctx.home.tasks.get(task.name, n) for n in range(newest, max(newest - views.VERSIONS - 1, 0), -1)]
    lines = [
        views.VersionLine(
            one.number, one.created_at, one.note, changes(before.version, one.version) if before else (), one != task
        )
        for one, before in zip(loaded[: views.VERSIONS], [*loaded[1:], None], strict=False)
    ]
    view = presenter.task_view(ctx.home, task)
    return ctx.render("versions", task=view, versions=lines, page=page, more=newest > views.VERSIONS)


@router.post("/rollback")
def rollback(ctx: Context, form: PostedForm, task: StoredTask) -> Response:
    if whole_number(form, "head") != task.number:
        raise BadInput(
            f"'{task.name}' got a new version meanwhile, so nothing was changed. Look at its versions again."
        )
    restored = ctx.home.tasks.rollback(task.name, whole_number(form, "number"))
    if form.get("back") == "editor":
        ctx.services.edits[task.id] = Saved(restored, changes(task.version, restored.version), is_new_version=True)
        return pages.redirect(f"/tasks/{task.id}/edit")
    return pages.redirect(f"/tasks/{task.id}/versions")


def _script(ctx: Context, task: StoredTask) -> str:
    called = {one.name: one.version for one in called_tasks(ctx.home.tasks, task)}
    return python_script(short_name(task.name), task.version, called)


@router.get("/script")
def script(ctx: Context, task: StoredTask) -> Response:
    text = _script(ctx, task)
    return ctx.render("script", task=presenter.task_view(ctx.home, task), script=text)


@router.get("/script.py")
def download(ctx: Context, task: StoredTask) -> Response:
    return pages.download(task.name, _script(ctx, task))


@router.get("/badge.svg")
def badge(ctx: Context, task: StoredTask) -> Response:
    return pages.badge(health.condition if (health := ctx.home.health.of(task.id)) else "new")
