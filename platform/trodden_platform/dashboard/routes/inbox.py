"""The inbox page: waiting activities, runs in other processes, and tasks that a watcher could not repair."""

from fastapi import APIRouter, HTTPException
from fastapi.responses import Response

from trodden_platform.dashboard.context import Here, Id, Sent
from trodden_platform.dashboard.pending import needs_of
from trodden_platform.web import pages
from trodden_platform.web.shield import whole_number

router = APIRouter(prefix="/inbox")


@router.get("")
def inbox(here: Here) -> Response:
    working = [one for one in here.errands.under_way if not one.ask]
    return here.page("local/inbox", needs=needs_of(here.home, here.errands), working=working)


@router.get("/questions/{question_id}.png")
def picture(here: Here, question_id: Id) -> Response:
    if image := here.home.waiting.picture(question_id):
        return Response(image, media_type="image/png")
    raise HTTPException(404, "That question has no picture.")


@router.post("/questions/{question_id}")
def answer(here: Here, form: Sent, question_id: Id) -> Response:
    question = next((one for one in needs_of(here.home, here.errands).questions if one.id == question_id), None)
    if question is None or (index := whole_number(form, "answer")) >= len(question.answers):
        raise HTTPException(410, "The run is no longer waiting for that answer. See what it did under its task's runs.")
    here.home.waiting.answer(question_id, index)
    return pages.see("/inbox")


@router.post("/runs/{run_id}/dismiss")
def dismiss(here: Here, _: Sent, run_id: Id) -> Response:
    here.home.waiting.dismiss(run_id)
    return pages.see("/inbox")
