"""The forms that start an activity: teach, run and check."""

import re
import secrets
from dataclasses import replace
from functools import partial
from pathlib import Path

from fastapi import APIRouter
from fastapi.responses import Response
from platformdirs import user_downloads_path

from trodden_platform.dashboard import operations, presenter
from trodden_platform.dashboard.answers import path_of
from trodden_platform.dashboard.context import Context, PageContext, PostedForm, StoredTask
from trodden_platform.web import pages
from trodden_platform.web.pages import QueryText
from trodden_platform.web.security import Form, whole_number
from trodden_runner.agent.context import Options
from trodden_runner.agent.request import TeachingRequest, begin
from trodden_runner.browser.chromium import has_display
from trodden_runner.llm.endpoint import Endpoint
from trodden_runner.ports import Unattended
from trodden_runner.runs import values
from trodden_runner.runs.request import Request, WatcherCheck
from trodden_taskgraph.errors import BadInput
from trodden_taskgraph.format import consent
from trodden_taskgraph.format.site import web_address
from trodden_taskgraph.format.taskfile import check_name
from trodden_taskgraph.format.version import names_needed
from trodden_taskgraph.store.library.tasks import Task
from trodden_taskgraph.store.waiting import Wait
from trodden_taskgraph.values.typed import check_value

router = APIRouter()


def _activity_id(form: Form) -> str:
    return given if re.fullmatch("[0-9a-f]{32}", given := form.get("errand", "")) else secrets.token_hex(16)


def _form(ctx: PageContext, name: str, form: Form, problem: str, **variables: object) -> Response:
    common = {"activity_id": secrets.token_hex(16), "profiles": ctx.home.profiles.names(), "display": has_display()}
    status = 422 if problem else 200
    return ctx.render(f"dashboard/{name}", status, live=False, form=form, problem=problem, **common, **variables)


def _teach_form(ctx: PageContext, form: Form, problem: str = "") -> Response:
    busy = {one.teaching for one in ctx.activities.running}
    paused = [one for one in ctx.home.teachings.all() if one.status == "open" and one.id not in busy]
    return _form(ctx, "teach", form, problem, endpoint=Endpoint.configured(), paused=paused)


def _request_from(ctx: PageContext, form: Form) -> TeachingRequest:
    lines = [line.partition("=") for line in form.get("values", "").splitlines() if line.strip()]
    if not all(equals for _, equals, _ in lines):
        raise BadInput("Give each value as NAME=VALUE, on a line of its own.")
    named = {name.strip(): value.strip() for name, _, value in lines}
    values.check_new_names(named)
    name, profile = form.get("name", "").strip(), form.get("profile") or None
    if name and ctx.home.tasks.exists(check_name(name)) and "again" not in form:
        raise BadInput(f"There is a task named '{name}' already. Choose another name, or teach it again under 'More'.")
    if profile:
        ctx.home.profiles.get(profile)
    return TeachingRequest(
        web_address(form.get("url", "").strip()), form.get("goal", ""), name or None, named, profile=profile
    )


@router.get("/teach")
def teach_form(ctx: Context) -> Response:
    return _teach_form(ctx, {})


@router.post("/teach")
async def teach(ctx: Context, form: PostedForm) -> Response:
    home, headed, activity_id = ctx.home, "window" in form, _activity_id(form)
    try:
        if form.get("how") == "demonstrate":
            if not (asked := _request_from(ctx, form)).name:
                raise BadInput("Give the task a name, such as pay-invoice.")
            job = partial(operations.teach_by_recording, home, asked, headed, "no_commit" in form)
            ctx.activities.start(activity_id, f"Teach {asked.name}", None, job)
        elif "no_commit" in form:
            raise BadInput("A commit can be held back only when you demonstrate. With a goal, each commit asks you.")
        else:
            endpoint = Endpoint.required("A goal")
            paused = home.teachings.get(whole_number(form, "resume")) if "resume" in form else None
            if paused and (paused.status != "open" or any(one.teaching == paused.id for one in ctx.activities.running)):
                raise BadInput("That teaching is no longer paused.")
            teaching, known = begin(
                home, TeachingRequest() if paused else _request_from(ctx, form), paused, Options(Unattended())
            )
            job = partial(operations.teach_with_model, home, teaching, known, endpoint, headed, "predicted" in form)
            ctx.activities.start(activity_id, teaching.goal, None, job)
    except BadInput as error:
        return _teach_form(ctx, form, str(error))
    return pages.redirect(f"/errands/{activity_id}")


def _waiting(ctx: PageContext, task: Task, run_id: str) -> Wait | None:
    """The run, if it can be gone on with: it waits for a person, or it has committed and did not finish."""
    home = ctx.home
    if wait := next((one for one in home.waiting.runs() if (one.run_id, one.task_id) == (run_id, task.id)), None):
        return wait
    chain = home.journal.chain_of(run_id)
    if chain.name != task.name or chain.is_teaching or chain.running or chain.status != "unfinished":
        return None
    given = (chain.commits[-1].checkpoint or {}).get("values", {})
    return Wait(task.id, task.name, run_id, chain.commits[-1].at, {}, given, home.logins.profile_of(task.id) or "")


def _has_committed(ctx: PageContext, run_id: str) -> bool:
    return ctx.home.journal.chain_of(run_id).status != "unsent"


def _run_form(ctx: PageContext, task: Task, form: Form, problem: str = "", earlier: Wait | None = None) -> Response:
    uses = {
        one.name: [node for node in task.version.body if one.name in names_needed(node)]
        for one in task.version.parameters
    }
    stop, scope = earlier and presenter.stop_message(earlier.error), consent.scope(task.version)
    committed = earlier is not None and _has_committed(ctx, earlier.run_id)
    return _form(
        ctx, "run", form, problem, task=task, uses=uses, earlier=earlier, stop=stop, scope=scope, committed=committed
    )


@router.get("/tasks/{task_id}/run")
def run_form(ctx: Context, task: StoredTask, after: QueryText = "") -> Response:
    """Shows the run form, filled in from the run `after` if that one stopped because it needed a person."""
    if after and ctx.home.journal.chain_of(after).status == "unknown":
        return pages.redirect(f"/runs/{after}")  # it must be settled first
    earlier = _waiting(ctx, task, after)
    kept = {
        one.name for one in task.version.parameters if one.kind not in ("secret", "date") and not one.fresh
    } & task.defaults.keys()
    given = earlier.values if earlier else {name: task.defaults[name] for name in kept}
    profile = earlier.profile if earlier else ctx.home.logins.profile_of(task.id) or ""
    form = {f"value.{name}": value for name, value in given.items()}
    form |= {"predicted": "on"} if earlier and earlier.error.get("kind") == "left-to-person" else {}
    return _run_form(ctx, task, form | {"profile": profile, "downloads": str(user_downloads_path())}, earlier=earlier)


def _values(task: Task, form: Form) -> dict[str, str]:
    """Returns the form's values. An empty secret is left out, so that the run looks it up or asks for it."""
    given = {}
    for one in task.version.parameters:
        check_value(one.name, value := form.get(f"value.{one.name}", ""))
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
            task.name, _values(task, form), dry_run=form.get("do") == "dry-run", downloads=downloads,
            hub=ctx.services.address, profile=form.get("profile"), ask="predicted" if "predicted" in form else "never",
        )  # fmt: skip
        if form.get("after") and not request.dry_run and _has_committed(ctx, form["after"]):
            request = replace(request, resume=True, continues=form["after"])
        job = partial(operations.run, ctx.home, task, request, "film" in form, "window" in form)
        resumes = form.get("after") and not request.dry_run and not ctx.activities.get(_activity_id(form))
        if resumes and not _waiting(ctx, task, form["after"]):
            raise BadInput(
                "That run has been gone on with already, or dismissed. See the task's runs before you run it."
            )
        activity = ctx.activities.start(_activity_id(form), f"Run {task.name}", task.id, job)
        if resumes:
            ctx.home.waiting.dismiss(form["after"])
    except BadInput as error:
        return _run_form(ctx, task, form, str(error), _waiting(ctx, task, form.get("after", "")))
    return pages.redirect(f"/errands/{activity.id}")


@router.post("/tasks/{task_id}/check")
async def check(ctx: Context, form: PostedForm, task: StoredTask) -> Response:
    title = f"Check {task.name}"
    if (activity := next((one for one in ctx.activities.running if one.title == title), None)) is None:
        request = Request(task.name, dry_run=True, hub=ctx.services.address, check=WatcherCheck())
        job = partial(operations.run, ctx.home, task, request, False, False)
        activity = ctx.activities.start(_activity_id(form), title, task.id, job)
    return pages.redirect(f"/errands/{activity.id}")
