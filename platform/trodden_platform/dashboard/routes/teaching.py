"""The form that starts a teaching, and going on with one that was paused."""

from functools import partial

from fastapi import APIRouter
from fastapi.responses import Response

from trodden_platform.dashboard.context import Context, PageContext, PostedForm, activity_id
from trodden_platform.dashboard.operations import teaching as operations
from trodden_platform.dashboard.pending import paused_teachings
from trodden_platform.web import pages
from trodden_platform.web.security import Form, whole_number
from trodden_runner.agent.context import Options
from trodden_runner.agent.request import TeachingRequest, begin
from trodden_runner.llm.endpoint import Endpoint
from trodden_runner.ports import Unattended
from trodden_runner.runs import values
from trodden_taskgraph.errors import BadInput
from trodden_taskgraph.format.site import web_address
from trodden_taskgraph.format.taskfile import check_name
from trodden_taskgraph.store.library.teachings import Teaching

router = APIRouter()


def _teach_form(ctx: PageContext, form: Form, problem: str = "") -> Response:
    paused = paused_teachings(ctx.home, ctx.activities)
    return ctx.form("teach", form, problem, endpoint=Endpoint.configured(), paused=paused)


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


def _paused(ctx: PageContext, number: int) -> Teaching:
    if found := [one for one in paused_teachings(ctx.home, ctx.activities) if one.id == number]:
        return found[0]
    raise BadInput("That teaching is no longer paused.")


def _start(ctx: PageContext, form: Form, errand: str) -> None:
    home, headed = ctx.home, "window" in form
    paused = _paused(ctx, whole_number(form, "resume")) if "resume" in form else None
    if paused and paused.status == "unsaved":
        ctx.activities.start(errand, f"Teach {paused.name}", None, partial(operations.review_unsaved, home, paused))
    elif form.get("how") == "demonstrate":
        if not (asked := _request_from(ctx, form)).name:
            raise BadInput("Give the task a name, such as pay-invoice.")
        teaching = Teaching(
            "", asked.url or "", asked.name, asked.profile, dict(asked.params), replaces="again" in form
        )
        job = partial(operations.teach_by_recording, home, teaching, headed, "no_commit" in form)
        ctx.activities.start(errand, f"Teach {asked.name}", None, job)
    elif "no_commit" in form:
        raise BadInput("A commit can be held back only when you demonstrate. With a goal, each commit asks you.")
    else:
        endpoint = Endpoint.required("A goal")
        teaching, known = begin(
            home, TeachingRequest() if paused else _request_from(ctx, form), paused, Options(Unattended())
        )
        teaching.replaces |= "again" in form
        job = partial(operations.teach_with_model, home, teaching, known, endpoint, headed, "predicted" in form)
        ctx.activities.start(errand, teaching.goal, None, job)


@router.post("/teach")
async def teach(ctx: Context, form: PostedForm) -> Response:
    try:
        _start(ctx, form, errand := activity_id(form))
    except BadInput as error:
        return _teach_form(ctx, form, str(error))
    return pages.redirect(f"/errands/{errand}")


@router.post("/teach/discard")
def discard(ctx: Context, form: PostedForm) -> Response:
    teaching = _paused(ctx, whole_number(form, "teaching"))
    if ctx.home.journal.chain_of(teaching.chain).status == "unknown":
        raise BadInput("That teaching has a commit of unknown result. First say under 'Needs you' what became of it.")
    ctx.home.teachings.delete(teaching.id)
    return pages.redirect("/inbox")
