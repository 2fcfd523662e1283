"""The overview, the sites, and the events that keep every page live."""

from datetime import date

from fastapi import APIRouter, Request
from fastapi.responses import Response

from trodden_platform.dashboard import reading
from trodden_platform.dashboard.context import Here, Services
from trodden_platform.web import drawing, figures, live, views, words
from trodden_platform.web.pages import PageNumber, Words
from trodden_platform.web.views import PAGE, RECENT
from trodden_taskgraph.store.health import WORST_FIRST, Health
from trodden_taskgraph.store.home import Home

LOOK_SECONDS = 0.08  # also the mirror's frame interval

router = APIRouter()


def _runners(home: Home, alive: list[str]) -> tuple[str, str]:
    busy = f"{words.count(len(alive), 'run')} under way. " * bool(alive)
    if home.is_watched():
        return "Watching", f"{busy}Its results arrive here as they come."
    return "No watcher", f"{busy}`trodden watch` checks your tasks around the clock."


def _remark(home: Home, health: Health) -> str:
    if health.condition == "drifting":
        return f"The site has changed: {words.count(home.repairs.to_review(health.task_id), 'repair')} to review"
    return health.detail or home.descriptions.get(health.task_id).description


@router.get("/")
def overview(here: Here, q: Words = "", site: Words = "", condition: Words = "", page: PageNumber = 1) -> Response:
    home, alive, today = here.home, here.home.running_now(), date.today()
    condition, counted = condition * (condition in WORST_FIRST), home.health.counts(q, site)
    rows = [
        views.Row(
            one.name,
            f"/tasks/{one.task_id}",
            one.origin,
            one.condition,
            _remark(home, one),
            recent[0].started_at if (recent := home.runs.newest(one.task_id, RECENT)) else one.seen_at,
            [reading.run_line(run, alive) for run in recent],
        )
        for one in home.health.worst_first(q, site, (condition,) * bool(condition), (page - 1) * PAGE, PAGE)
    ]
    days = figures.every_day(home.health.days(figures.first_day(today)), today)
    view = views.Overview({name: counted.get(name, 0) for name in WORST_FIRST}, rows, days, _runners(home, alive))
    return here.page("overview", view=view, q=q, site=site, condition=condition, page=page, mine=None)


@router.get("/sites")
def sites(here: Here, page: PageNumber = 1) -> Response:
    lines = views.site_lines(here.home.health.by_site(), WORST_FIRST)
    return here.page("sites", sites=lines[(page - 1) * PAGE :], page=page)


@router.get("/sites/graph")
def graph(here: Here, origin: Words) -> Response:
    home, walks, seen = here.home, [], dict[str, str]()
    for health in home.health.worst_first(origin=origin or " ", most=drawing.MOST_WALKS + 1):
        task = home.tasks.get(health.name)
        conditions = [one.condition for one in reading.step_states(home, task, health.condition)]
        walks.append(views.Walk(task.name, f"/tasks/{task.id}", task.version, conditions))
        seen |= {node.step.digest(): one for node, one in zip(task.version.body, conditions, strict=True)}
    for task in map(home.tasks.get, home.tasks.names(workflows=True, origin=origin)[: drawing.MOST_WALKS]):
        conditions = [seen.get(node.step.digest(), "unseen") for node in task.version.body]
        about = home.descriptions.get(task.id).description
        walks.append(views.Walk(task.name, f"/tasks/{task.id}", task.version, conditions, about))
    return here.page("graph", origin=origin, drawing=drawing.draw(walks))


@router.get("/events")
async def events(request: Request, errand: Words = "") -> Response:
    services: Services = request.app.state.services
    shown = services.errands.get(errand)

    async def stamps() -> dict[str, object]:
        if not shown:
            return {"changed": services.stamp()}
        return {"changed": hash((services.stamp(), shown.mirror.url)), "picture": shown.mirror.serial}

    return live.stream(live.events(request, stamps, LOOK_SECONDS if shown else 4 * LOOK_SECONDS))
