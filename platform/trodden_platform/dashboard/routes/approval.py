"""The approval page: an activity's mirrored browser, its prompt, and the person's answers and gestures."""

import asyncio
from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Request
from fastapi.responses import Response
from pydantic import TypeAdapter, ValidationError

from trodden_platform.dashboard import answers
from trodden_platform.dashboard.activities import Activity, Prompt
from trodden_platform.dashboard.context import Context, Id, PostedForm
from trodden_platform.web import pages
from trodden_runner import replies
from trodden_runner.browser.mirror import Gesture
from trodden_runner.publishing import preview_of
from trodden_runner.teach.builder.naming import is_secret_field
from trodden_taskgraph.errors import BadInput
from trodden_taskgraph.store.home import Home

GESTURES = TypeAdapter(list[Gesture])
ALLOWED = {"watch": ("wheel", "up"), "point": ("wheel", "move", "down", "up", "cancel")}

router = APIRouter(prefix="/errands/{activity_id}")


async def _activity(request: Request, activity_id: Id) -> Activity:
    activity: Activity | None = request.app.state.services.activities.get(activity_id)
    if activity is None:
        raise HTTPException(
            404, "That job is over. Its run is listed under its task, and a paused teaching under Teach."
        )
    return activity


Current = Annotated[Activity, Depends(_activity)]


@router.get("")
async def page(ctx: Context, activity: Current) -> Response:
    helpers: dict[str, Any] = {"replies": replies, "how_of": answers.how_of, "is_secret_field": is_secret_field}
    return ctx.render("dashboard/activity", activity=activity, prompt=activity.prompt, **helpers)


@router.get("/picture")
async def picture(activity: Current) -> Response:
    image = activity.mirror.picture
    return Response(image, media_type="image/jpeg") if image else Response(None, 204)


async def _apply_answer(home: Home, prompt: Prompt, form: dict[str, str]) -> None:
    prompt.problem, prompt.typed, prompt.tries = "", form, prompt.tries + 1
    try:
        if prompt.kind == "review" and form.get("reply") == "a":
            draft = answers.reviewed(prompt.subject, form)
            values = draft.defaults | prompt.subject.unkept
            prompt.preview = await asyncio.to_thread(preview_of, home, draft.version, values)
        else:
            prompt.answer.set_result(answers.answer_to(prompt, form))
    except BadInput as error:
        prompt.problem = str(error)


@router.post("/answer")
async def answer(ctx: Context, form: PostedForm, activity: Current) -> Response:
    """Takes an answer only for the prompt that it names, so that a late or repeated one approves nothing unseen."""
    if (prompt := activity.prompt) and prompt.id == form.get("ask"):
        await _apply_answer(ctx.home, prompt, form)
        ctx.activities.changed()
    return pages.redirect(f"/errands/{activity.id}")


@router.post("/gestures", status_code=204)
async def gestures(form: PostedForm, activity: Current) -> None:
    try:
        made = GESTURES.validate_json(form.get("gestures", ""))
    except ValidationError:
        raise HTTPException(400, "Those are not gestures. Reload the page.") from None
    for gesture in made:
        if activity.mode == "work" or gesture.do in ALLOWED[activity.mode]:
            activity.mirror.send(gesture)


@router.post("/stop")
async def stop(_: PostedForm, activity: Current) -> Response:
    activity.stop()
    return pages.redirect(f"/errands/{activity.id}")
