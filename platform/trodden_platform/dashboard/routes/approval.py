"""The approval page: an activity's mirrored browser, its prompt, and the person's answers and gestures."""

import asyncio
from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Request
from fastapi.responses import Response
from pydantic import TypeAdapter, ValidationError

from trodden_platform.dashboard import answers
from trodden_platform.dashboard.activities import Activity, Ask
from trodden_platform.dashboard.context import Here, Id, Sent
from trodden_platform.web import pages
from trodden_runner import replies
from trodden_runner.browser.mirror import Gesture
from trodden_runner.hub.publishing import preview_of
from trodden_runner.teach.builder.naming import is_secret_field
from trodden_taskgraph.errors import BadInput
from trodden_taskgraph.store.home import Home

GESTURES = TypeAdapter(list[Gesture])
ALLOWED = {"watch": ("wheel", "up"), "point": ("wheel", "move", "down", "up", "cancel")}

router = APIRouter(prefix="/errands/{errand_id}")


async def _errand(request: Request, errand_id: Id) -> Activity:
    errand: Activity | None = request.app.state.services.errands.get(errand_id)
    if errand is None:
        raise HTTPException(
            404, "That job is over. Its run is listed under its task, and a paused teaching under Teach."
        )
    return errand


Which = Annotated[Activity, Depends(_errand)]


@router.get("")
async def page(here: Here, errand: Which) -> Response:
    helpers: dict[str, Any] = {"replies": replies, "how_of": answers.how_of, "is_secret_field": is_secret_field}
    return here.page("local/errand", errand=errand, ask=errand.ask, **helpers)


@router.get("/picture")
async def picture(errand: Which) -> Response:
    return Response(errand.mirror.picture, media_type="image/jpeg") if errand.mirror.picture else Response(None, 204)


async def _take(home: Home, ask: Ask, form: dict[str, str]) -> None:
    ask.problem, ask.typed, ask.tries = "", form, ask.tries + 1
    try:
        if ask.kind == "review" and form.get("reply") == "a":
            draft = answers.reviewed(ask.subject, form)
            ask.preview = await asyncio.to_thread(preview_of, home, draft.version, draft.defaults | ask.subject.unkept)
        else:
            ask.answer.set_result(answers.answer_to(ask, form))
    except BadInput as error:
        ask.problem = str(error)


@router.post("/answer")
async def answer(here: Here, form: Sent, errand: Which) -> Response:
    """Takes an answer only for the prompt that it names, so that a late or repeated one approves nothing unseen."""
    if (ask := errand.ask) and ask.id == form.get("ask"):
        await _take(here.home, ask, form)
        here.errands.changed()
    return pages.see(f"/errands/{errand.id}")


@router.post("/gestures", status_code=204)
async def gestures(form: Sent, errand: Which) -> None:
    try:
        made = GESTURES.validate_json(form.get("gestures", ""))
    except ValidationError:
        raise HTTPException(400, "Those are not gestures. Reload the page.") from None
    for gesture in made:
        if errand.mode == "work" or gesture.do in ALLOWED[errand.mode]:
            errand.mirror.send(gesture)


@router.post("/stop")
async def stop(_: Sent, errand: Which) -> Response:
    errand.stop()
    return pages.see(f"/errands/{errand.id}")
