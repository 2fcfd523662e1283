"""The predictor's quality, and the user's style."""

from fastapi import APIRouter
from fastapi.responses import Response

from trodden_platform.dashboard.context import Context, PostedForm
from trodden_platform.web import pages
from trodden_runner.predictor import styles
from trodden_runner.predictor.status import status_of

router = APIRouter(prefix="/predictor")


@router.get("")
def predictor_page(ctx: Context) -> Response:
    return ctx.render("dashboard/predictor", 200, False, standing=status_of(ctx.home), descriptions=styles.MEANINGS)


@router.post("/style")
def choose_style(ctx: Context, form: PostedForm) -> Response:
    styles.choose(ctx.home, next((one for one in styles.STYLES if one == form.get("style")), None))
    return pages.redirect("/predictor")
