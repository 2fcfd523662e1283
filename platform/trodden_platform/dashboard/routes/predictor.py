"""The predictor's quality, and the user's style."""

from fastapi import APIRouter
from fastapi.responses import Response

from trodden_platform.dashboard.context import Here, Sent
from trodden_platform.web import pages
from trodden_runner.predictor import styles
from trodden_runner.predictor.standing import standing_of

router = APIRouter(prefix="/predictor")


@router.get("")
def standing(here: Here) -> Response:
    return here.page("local/predictor", 200, False, standing=standing_of(here.home), meanings=styles.MEANINGS)


@router.post("/style")
def choose_style(here: Here, form: Sent) -> Response:
    styles.choose(here.home, next((one for one in styles.STYLES if one == form.get("style")), None))
    return pages.see("/predictor")
