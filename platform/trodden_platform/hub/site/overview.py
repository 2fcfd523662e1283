"""The overview, the sites and the library."""

from datetime import timedelta

from fastapi import APIRouter, HTTPException, Request
from fastapi.responses import Response

from trodden_platform.hub.db.store import PageRange
from trodden_platform.hub.db.tables import tasks
from trodden_platform.hub.health import daily_runs, health
from trodden_platform.hub.library import catalog
from trodden_platform.hub.site import presenter
from trodden_platform.hub.site.context import Context
from trodden_platform.hub.tasks import access
from trodden_platform.web import drawing, figures, live, views
from trodden_platform.web.pages import PageNumber, QueryText
from trodden_platform.web.views import CARDS, PAGE, RECENT
from trodden_taskgraph.store.database import now

router = APIRouter(include_in_schema=False)


@router.get("/")
def overview(
    ctx: Context,
    q: QueryText = "",
    site: QueryText = "",
    condition: QueryText = "",
    mine: QueryText = "",
    page: PageNumber = 1,
) -> Response:
    settings, viewer, today = ctx.hub.settings, ctx.viewer, now().date()
    condition, wanted = condition * (condition in presenter.WORST_FIRST), presenter.filters(viewer, q, site, bool(mine))
    listed = [*wanted, *[health.listed_conditions(settings) == condition] * bool(condition)]
    with ctx.hub.database.transaction() as connection:
        rows = [
            views.Row(
                task.full_name,
                presenter.href_of(task),
                task.origin,
                health.listed_condition(settings, task),
                task.description,
                recent[0].at if (recent := presenter.runs(connection, task, viewer, RECENT)) else None,
                recent,
                task.users,
                presenter.audience_label(task),
            )
            for task in presenter.worst_first(connection, settings, listed, PageRange((page - 1) * PAGE, PAGE))
        ]
        days = figures.every_day(daily_runs.days(connection, figures.first_day(today)), today)
        runners = daily_runs.runners(connection, today - timedelta(days=6))
        counts = presenter.counts(connection, settings, wanted)
    view = views.Overview(counts, rows, days, (f"{runners:,}", "Accounts that ran a public task this week."))
    return ctx.render("overview", view=view, q=q, site=site, condition=condition, page=page, mine=viewer and mine)


@router.get("/sites")
def sites(ctx: Context, page: PageNumber = 1) -> Response:
    with ctx.hub.database.transaction() as connection:
        lines = views.site_lines(presenter.by_site(connection, ctx.hub.settings, ctx.viewer), presenter.WORST_FIRST)
    return ctx.render("sites", sites=lines[(page - 1) * PAGE :], page=page)


@router.get("/sites/graph")
def graph(ctx: Context, origin: QueryText) -> Response:
    settings, wanted, drawn = ctx.hub.settings, [*presenter.filters(ctx.viewer), tasks.c.origin == origin], []
    with ctx.hub.database.transaction() as connection:
        for task in presenter.worst_first(connection, settings, wanted, PageRange(0, drawing.MOST_TASKS + 1)):
            conditions = [one.condition for one in presenter.step_states(health.assess(connection, settings, task))]
            version = access.version_of(connection, task)
            drawn.append(
                views.GraphTask(task.full_name, presenter.href_of(task), version, conditions, task.description)
            )
    return ctx.render("graph", live=False, origin=origin, drawing=drawing.draw(drawn))


@router.get("/library")
def library(ctx: Context, q: QueryText = "", page: PageNumber = 1) -> Response:
    hub, paging = ctx.hub, PageRange((page - 1) * CARDS, CARDS)
    with hub.database.transaction() as connection:
        found = catalog.search(connection, hub.settings, ctx.viewer, q, None, paging, hub.nearest)
    return ctx.render("library", live=False, q=q, page=page, problem="", found=found)


@router.get("/events")
async def events(request: Request, _: Context) -> Response:
    if request.app.state.change_feed.is_full:
        raise HTTPException(503, "Too many pages are open on this hub to keep them all live. Reload it to see news.")
    return live.stream(request.app.state.change_feed.listen(request))
