"""Schedules: add one, see how its runs went, and pause it."""

import asyncio
from datetime import UTC, datetime

from fastapi import APIRouter
from fastapi.responses import Response
from platformdirs import user_downloads_path
from tzlocal import get_localzone_name

from trodden_platform.dashboard.answers import path_of
from trodden_platform.dashboard.context import Context, PageContext, PostedForm, StoredTask
from trodden_platform.dashboard.routes.starting import default_values, form_values, uses_of
from trodden_platform.web import pages
from trodden_platform.web.security import Form
from trodden_runner.batch.job_options import JobOptions
from trodden_runner.browser.preferences import zone_named
from trodden_runner.schedule import calendar, planning
from trodden_taskgraph.errors import BadInput
from trodden_taskgraph.format.taskfile import check_name, short_name
from trodden_taskgraph.store.history.schedules import Schedule
from trodden_taskgraph.store.library.tasks import Task

RECENT = 5  # runs of each schedule
PERIODS = ("day", "weekday", "week", "month")

router = APIRouter()


@router.get("/schedules")
def schedules(ctx: Context) -> Response:
    home = ctx.home
    lines = [
        {
            "schedule": one,
            "href": f"/tasks/{home.tasks.get(one.task).id}",
            "when": calendar.in_words(one),
            "next": calendar.next_due(one, one.since),
            "runs": home.schedules.occurrences(most=RECENT, schedule=one.name)[::-1],
        }
        for one in home.schedules.all()
    ]
    here = ctx.services.scheduler.is_running
    return ctx.render("dashboard/schedules", lines=lines, here=here, served=here or home.is_held("scheduler"))


@router.post("/schedules")
async def change(ctx: Context, form: PostedForm) -> Response:
    stored = ctx.home.schedules
    match form.get("do"):
        case "serve":
            ctx.services.scheduler.start(ctx.home)
            await asyncio.sleep(0)
        case "stop-serving":
            await ctx.services.scheduler.stop()
        case "pause":
            stored.pause(stored.get(form.get("name", "")).name)
        case "resume":
            stored.resume(stored.get(form.get("name", "")).name, datetime.now(UTC))
        case "remove":
            stored.remove(stored.get(form.get("name", "")).name)
    return pages.redirect("/schedules")


def _form(ctx: PageContext, task: Task, form: Form, problem: str = "") -> Response:
    return ctx.form("schedule", form, problem, task=task, uses=uses_of(task))


@router.get("/tasks/{task_id}/schedule")
def new(ctx: Context, task: StoredTask) -> Response:
    form = {"name": short_name(task.name), "at": "07:00", "downloads": str(user_downloads_path())}
    return _form(ctx, task, form | default_values(task))


@router.post("/tasks/{task_id}/schedule")
def add(ctx: Context, form: PostedForm, task: StoredTask) -> Response:
    try:
        if (every := form.get("every", "")) not in PERIODS:
            raise BadInput("Choose how often it runs.")
        if any(one.name == form.get("name", "").strip() for one in ctx.home.schedules.all()):
            raise BadInput("There is a schedule of that name already. Give this one another.")
        rule = calendar.rule(every, form.get("on", "").strip() * (every in PERIODS[2:]), form.get("at", ""))
        zone = zone_named(get_localzone_name() or "UTC").key
        schedule = Schedule(check_name(form.get("name", "").strip()), task.name, rule, zone, {}, datetime.now(UTC))
        downloads = path_of(form.get("downloads", "").strip() or str(user_downloads_path()))
        output = form.get("output", "").strip()
        orders = JobOptions(form_values(task, form), downloads=downloads, output=output and path_of(output))
        planning.add(ctx.home, schedule, orders.settled(), "distinct")
    except BadInput as error:
        return _form(ctx, task, form, str(error))
    return pages.redirect("/schedules")
