"""The overview, the sites and the library."""

from datetime import timedelta

from fastapi import APIRouter, HTTPException, Request
from fastapi.responses import Response

from trodden_platform.hub.db.store import Window
from trodden_platform.hub.db.tables import tasks
from trodden_platform.hub.health import health, tallies
from trodden_platform.hub.library import catalog
from trodden_platform.hub.site import reading
from trodden_platform.hub.site.visit import Here
from trodden_platform.hub.tasks import access
from trodden_platform.web import drawing, figures, live, views
from trodden_platform.web.pages import PageNumber, Words
from trodden_platform.web.views import CARDS, PAGE, RECENT
from trodden_taskgraph.store.database import now

router = APIRouter(include_in_schema=False)


@router.get("/")
def overview(
    here: Here, q: Words = "", site: Words = "", condition: Words = "", mine: Words = "", page: PageNumber = 1
) -> Response:
    settings, viewer, today = here.hub.settings, here.viewer, now().date()
    condition, wanted = condition * (condition in reading.WORST_FIRST), reading.chosen(viewer, q, site, bool(mine))
    listed = [*wanted, *[health.listed_conditions(settings) == condition] * bool(condition)]
    with here.hub.database.transaction() as connection:
        rows = [
            views.Row(
                task.full_name,
                reading.href_of(task),
                task.origin,
                health.listed_condition(settings, task),
                task.description,
                recent[0].at if (recent := reading.runs(connection, task, viewer, RECENT)) else None,
                recent,
                task.users,
            )
            for task in reading.worst_first(connection, settings, listed, Window((page - 1) * PAGE, PAGE))
        ]
        view = views.Overview(
            reading.counts(connection, settings, wanted),
            rows,
            figures.every_day(tallies.days(connection, figures.first_day(today)), today),
            (
                f"{tallies.runners(connection, today - timedelta(days=6)):,}",
                "Accounts that ran a public task this week.",
            ),
        )
    return here.page("overview", view=view, q=q, site=site, condition=condition, page=page, mine=viewer and mine)


@router.get("/sites")
def sites(here: Here, page: PageNumber = 1) -> Response:
    with here.hub.database.transaction() as connection:
        lines = views.site_lines(reading.by_site(connection, here.hub.settings, here.viewer), reading.WORST_FIRST)
    return here.page("sites", sites=lines[(page - 1) * PAGE :], page=page)


@router.get("/sites/graph")
def graph(here: Here, origin: Words) -> Response:
    settings, wanted, walks = here.hub.settings, [*reading.chosen(here.viewer), tasks.c.origin == origin], []
    with here.hub.database.transaction() as connection:
        for task in reading.worst_first(connection, settings, wanted, Window(0, drawing.MOST_WALKS + 1)):
            conditions = [one.condition for one in reading.step_states(health.assess(connection, settings, task))]
            version = access.version_of(connection, task)
            walks.append(views.Walk(task.full_name, reading.href_of(task), version, conditions, task.description))
    return here.page("graph", live=False, origin=origin, drawing=drawing.draw(walks))


@router.get("/library")
def library(here: Here, q: Words = "", page: PageNumber = 1) -> Response:
    hub, window = here.hub, Window((page - 1) * CARDS, CARDS)
    with hub.database.transaction() as connection:
        found = catalog.search(connection, hub.settings, here.viewer, q, None, window, hub.nearest)
    return here.page("library", live=False, q=q, page=page, problem="", found=found)


@router.get("/events")
async def events(request: Request, _: Here) -> Response:
    if request.app.state.pulse.is_full:
        raise HTTPException(503, "Too many pages are open on this hub to keep them all live. Reload it to see news.")
    return live.stream(request.app.state.pulse.listen(request))
