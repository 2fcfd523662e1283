"""The inbox page: waiting activities, runs in other processes, and tasks that a watcher could not repair."""

from fastapi import APIRouter, HTTPException
from fastapi.responses import Response

from trodden_platform.dashboard.context import Context, Id, PostedForm
from trodden_platform.dashboard.pending import inbox_of
from trodden_platform.web import pages
from trodden_platform.web.security import whole_number
from trodden_runner.runs import doubts

router = APIRouter(prefix="/inbox")


@router.get("")
def inbox(ctx: Context) -> Response:
    working = [one for one in ctx.activities.running if not one.prompt]
    pending = inbox_of(ctx.home, ctx.activities)
    names = {one.name for one in pending.chains if not one.is_teaching}
    hrefs = {name: f"/tasks/{ctx.home.tasks.get(name).id}" for name in names}
    values = {one.id: details.values for one in pending.chains if (details := ctx.home.run_details.get(one.id))}
    return ctx.render(
        "dashboard/inbox", pending=pending, working=working, hrefs=hrefs, values=values, describe_chain=doubts.describe
    )


@router.get("/questions/{question_id}.png")
def picture(ctx: Context, question_id: Id) -> Response:
    if image := ctx.home.waiting.picture(question_id):
        return Response(image, media_type="image/png")
    raise HTTPException(404, "That question has no picture.")


@router.post("/questions/{question_id}")
def answer(ctx: Context, form: PostedForm, question_id: Id) -> Response:
    question = next((one for one in inbox_of(ctx.home, ctx.activities).questions if one.id == question_id), None)
    if question is None or (index := whole_number(form, "answer")) >= len(question.answers):
        raise HTTPException(410, "The run is no longer waiting for that answer. See what it did under its task's runs.")
    ctx.home.waiting.answer(question_id, index)
    return pages.redirect("/inbox")


@router.post("/runs/{run_id}/dismiss")
def dismiss(ctx: Context, _: PostedForm, run_id: Id) -> Response:
    ctx.home.waiting.dismiss(run_id)
    return pages.redirect("/inbox")
