"""The overview, the sites, and the events that keep every page live."""

from datetime import date

from fastapi import APIRouter, Request
from fastapi.responses import Response

from trodden_platform.dashboard import presenter
from trodden_platform.dashboard.context import Context, Services
from trodden_platform.web import drawing, figures, live, views, words
from trodden_platform.web.pages import PageNumber, QueryText
from trodden_platform.web.views import PAGE, RECENT
from trodden_taskgraph.store.health import WORST_FIRST, Health
from trodden_taskgraph.store.home import Home

POLL_SECONDS = 0.08  # also the mirror's frame interval

router = APIRouter()


def _runners(home: Home, alive: list[str]) -> tuple[str, str]:
    runs = [one for one in alive if home.runs.get(one)]  # teachings and questions hold such locks too
    busy = f"{words.count(len(runs), 'run')} under way. " * bool(runs)
    if home.is_watched():
        return "Watching", f"{busy}Its results arrive here as they come."
    return "No watcher", f"{busy}`trodden watch` checks your tasks around the clock."


def _remark(home: Home, health: Health) -> str:
    if health.condition == "drifting":
        return f"The site has changed: {words.count(home.repairs.to_review(health.task_id), 'repair')} to review"
    return health.detail or home.descriptions.get(health.task_id).description


@router.get("/")
def overview(
    ctx: Context, q: QueryText = "", site: QueryText = "", condition: QueryText = "", page: PageNumber = 1
) -> Response:
    home, alive, today = ctx.home, ctx.home.running_now(), date.today()
    condition, counted = condition * (condition in WORST_FIRST), home.health.counts(q, site)
    rows = [
        views.Row(
            one.name,
            f"/tasks/{one.task_id}",
            one.origin,
            one.condition,
            _remark(home, one),
            recent[0].started_at if (recent := home.runs.newest(one.task_id, RECENT)) else one.seen_at,
            [presenter.run_line(run, alive) for run in recent],
        )
        for one in home.health.worst_first(q, site, (condition,) * bool(condition), (page - 1) * PAGE, PAGE)
    ]
    days = figures.every_day(home.health.days(figures.first_day(today)), today)
    view = views.Overview({name: counted.get(name, 0) for name in WORST_FIRST}, rows, days, _runners(home, alive))
    return ctx.render("overview", view=view, q=q, site=site, condition=condition, page=page, mine=None)


@router.get("/sites")
def sites(ctx: Context, page: PageNumber = 1) -> Response:
    lines = views.site_lines(ctx.home.health.by_site(), WORST_FIRST)
    return ctx.render("sites", sites=lines[(page - 1) * PAGE :], page=page)


@router.get("/sites/graph")
def graph(ctx: Context, origin: QueryText) -> Response:
    home, drawn, seen = ctx.home, [], dict[str, str]()
    for health in home.health.worst_first(origin=origin or " ", most=drawing.MOST_TASKS + 1):
        task = home.tasks.get(health.name)
        conditions = [one.condition for one in presenter.step_states(home, task, health.condition)]
        drawn.append(views.GraphTask(task.name, f"/tasks/{task.id}", task.version, conditions))
        seen |= {node.step.digest(): one for node, one in zip(task.version.body, conditions, strict=True)}
    for task in map(home.tasks.get, home.tasks.names(workflows=True, origin=origin)[: drawing.MOST_TASKS]):
        conditions = [seen.get(node.step.digest(), "unseen") for node in task.version.body]
        about = home.descriptions.get(task.id).description
        drawn.append(views.GraphTask(task.name, f"/tasks/{task.id}", task.version, conditions, about))
    return ctx.render("graph", origin=origin, drawing=drawing.draw(drawn))


@router.get("/events")
async def events(request: Request, errand: QueryText = "") -> Response:
    services: Services = request.app.state.services
    shown = services.activities.get(errand)

    async def stamps() -> dict[str, object]:
        if not shown:
            return {"changed": services.stamp()}
        return {"changed": hash((services.stamp(), shown.mirror.url)), "picture": shown.mirror.serial}

    return live.stream(live.events(request, stamps, POLL_SECONDS if shown else 4 * POLL_SECONDS))
