"""The forms that start a run or a check."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from fastapi import APIRouter
from fastapi.responses import Response
from platformdirs import user_downloads_path

from trodden_platform.dashboard.answers import path_of
from trodden_platform.dashboard.context import Context, PageContext, PostedForm, StoredTask, activity_id
from trodden_platform.dashboard.operations import running as operations
from trodden_platform.web import pages
from trodden_platform.web.pages import QueryText
from trodden_platform.web.security import Form
from trodden_runner.runs.request import Request
from trodden_taskgraph.errors import BadInput
from trodden_taskgraph.format import consent
from trodden_taskgraph.format.version import StepNode, names_needed
from trodden_taskgraph.store.library.tasks import Task
from trodden_taskgraph.store.run_details import Details
from trodden_taskgraph.store.waiting import Wait
from trodden_taskgraph.values.typed import check_value

GONE_ON = "That run has been gone on with already, or dismissed. See the task's runs before you run it."

router = APIRouter()


def _waiting(ctx: PageContext, task: Task, run_id: str) -> Wait | None:
    """The run, if it can be gone on with: it waits for a person, or it has committed and did not finish."""
    home = ctx.home
    if wait := next((one for one in home.waiting.runs() if (one.run_id, one.task_id) == (run_id, task.id)), None):
        return wait
    chain = home.journal.chain_of(run_id)
    if chain.name != task.name or chain.is_teaching or chain.running or chain.status != "unfinished":
        return None
    last = chain.commits[-1]
    kept = home.run_details.get(run_id)
    kept = kept or Details((last.checkpoint or {}).get("values", {}), profile=home.logins.profile_of(task.id) or "")
    return Wait(task.id, task.name, run_id, last.at, {}, kept.values, kept.profile)


def _has_committed(ctx: PageContext, run_id: str) -> bool:
    return ctx.home.journal.chain_of(run_id).status != "unsent"


def uses_of(task: Task) -> dict[str, list[StepNode]]:
    """The steps that need each parameter."""
    body = task.version.body
    return {one.name: [node for node in body if one.name in names_needed(node)] for one in task.version.parameters}


def default_values(task: Task) -> Form:
    kept = (one.name for one in task.version.parameters if one.kind not in ("secret", "date") and not one.fresh)
    return {f"value.{name}": task.run_defaults[name] for name in kept if name in task.run_defaults}


def _run_form(ctx: PageContext, task: Task, form: Form, problem: str = "", earlier: Wait | None = None) -> Response:
    committed = earlier is not None and _has_committed(ctx, earlier.run_id)
    shown = {"uses": uses_of(task), "scope": consent.scope(task.version), "committed": committed}
    return ctx.form("run", form, problem, task=task, earlier=earlier, sites=_details(ctx, task, form).sites, **shown)


def _details(ctx: PageContext, task: Task, form: Form) -> Details:
    """Those of the run that the form repeats or goes on with."""
    found = ctx.home.runs.get(run_id := form.get("like") or form.get("after", ""))
    return (ctx.home.run_details.get(run_id) if found and found[0].task_id == task.id else None) or Details()


@router.get("/tasks/{task_id}/run")
def run_form(ctx: Context, task: StoredTask, after: QueryText = "", like: QueryText = "") -> Response:
    """Shows the run form, filled in from the run `after` that it goes on with, or the run `like` that it repeats."""
    if after and ctx.home.journal.chain_of(after).status == "unknown":
        return pages.redirect(f"/runs/{after}")  # it must be settled first
    if (earlier := _waiting(ctx, task, after)) is None and after:
        raise BadInput(GONE_ON)
    form = {"profile": ctx.home.logins.profile_of(task.id) or "", "downloads": str(user_downloads_path())}
    if earlier:
        form |= {f"value.{name}": value for name, value in earlier.values.items()}
        form |= {"profile": earlier.profile, "after": after}
        form |= {"predicted": "on"} if earlier.error.get("kind") == "left-to-person" else {}
    elif like and (details := _details(ctx, task, {"like": like})) != Details():
        form |= {f"value.{name}": one for name, one in details.values.items() if name not in details.made_afresh}
        form |= {"profile": details.profile, "like": like}
    elif like and task.version.parameters:
        return _run_form(ctx, task, form, "That run's values are no longer kept. Enter them again.")
    else:
        form |= default_values(task)
    return _run_form(ctx, task, form, earlier=earlier)


def form_values(task: Task, form: Form) -> dict[str, str]:
    """Returns the form's values. An empty secret is left out, so that the run looks it up or asks for it."""
    given = {}
    for one in task.version.parameters:
        check_value(one.name, value := form.get(f"value.{one.name}", ""))
        if one.required and not value.strip():
            raise BadInput(f"'{one.name}' is required. Give it a value.")
        if one.kind == "file":
            given[one.name] = path_of(value, must_exist=True)
        elif value or not (one.kind == "secret" or one.fresh):
            given[one.name] = value
    return given


@router.post("/tasks/{task_id}/run")
async def run(ctx: Context, form: PostedForm, task: StoredTask) -> Response:
    try:
        if form.get("scope") != consent.scope(task.version):
            raise BadInput("The task has been changed since this form was shown. Read what it does now, and run it.")
        downloads = Path(path_of(form.get("downloads", "").strip() or str(user_downloads_path())))
        request = Request(
            task.name, form_values(task, form), _details(ctx, task, form).sites,
            dry_run=form.get("do") == "dry-run", downloads=downloads,
            hub=ctx.services.address, profile=form.get("profile"), ask="predicted" if "predicted" in form else "never",
        )  # fmt: skip
        if form.get("after") and not request.dry_run and _has_committed(ctx, form["after"]):
            request = replace(request, resume=True, continues=form["after"])
        job = partial(operations.run, ctx.home, task, request, "film" in form, "window" in form)
        resumes = form.get("after") and not request.dry_run and not ctx.activities.get(activity_id(form))
        if resumes and not _waiting(ctx, task, form["after"]):
            raise BadInput(GONE_ON)
        activity = ctx.activities.start(activity_id(form), f"Run {task.name}", task.id, job)
        if resumes:
            ctx.home.waiting.dismiss(form["after"])
    except BadInput as error:
        return _run_form(ctx, task, form, str(error), _waiting(ctx, task, form.get("after", "")))
    return pages.redirect(f"/errands/{activity.id}")


@router.post("/tasks/{task_id}/check")
async def check(ctx: Context, form: PostedForm, task: StoredTask) -> Response:
    title = f"Check {task.name}"
    if (activity := next((one for one in ctx.activities.running if one.title == title), None)) is None:
        job = partial(operations.check, ctx.home, task, Request(task.name, hub=ctx.services.address))
        activity = ctx.activities.start(activity_id(form), title, task.id, job)
    return pages.redirect(f"/errands/{activity.id}")
