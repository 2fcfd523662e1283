"""A task's pages: steps, runs, repairs, versions, script and badge."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from fastapi import APIRouter
from fastapi.responses import Response
from sqlalchemy import Connection

from trodden_platform.hub.api.context import IdPath, TaskName
from trodden_platform.hub.db.tables import reports, versions
from trodden_platform.hub.errors import Missing, Refused
from trodden_platform.hub.health import health, recompute
from trodden_platform.hub.library import catalog, publishing
from trodden_platform.hub.repairs import audiences, repairs
from trodden_platform.hub.site import presenter
from trodden_platform.hub.site.context import Context, PageContext, PostedForm
from trodden_platform.hub.tasks import access, audience
from trodden_platform.hub.tasks.access import Task
from trodden_platform.hub.tasks.audience import Audience
from trodden_platform.web import pages, views
from trodden_platform.web.pages import PageNumber
from trodden_platform.web.security import whole_number
from trodden_platform.web.views import PAGE, VERSIONS
from trodden_taskgraph.api.crowd import Health
from trodden_taskgraph.editing.changes import changes
from trodden_taskgraph.format.describe import describe_step
from trodden_taskgraph.format.version import Version

# The timeline's state and note for each first letter of a step's result.
STEP_STATES = {
    "f": ("done", "It was done as it was taught"),
    "a": ("repaired", "The page has changed, and it was done another way"),
    "s": ("stopped", ""),
    "u": ("not-reached", ""),
}

router = APIRouter(prefix="/tasks/{owner}/{name}", include_in_schema=False)


@dataclass(frozen=True)
class TaskPage:
    """A task, opened in a transaction for one of its pages."""

    ctx: PageContext
    connection: Connection
    task: Task
    health: Health

    @property
    def is_owner(self) -> bool:
        return self.ctx.viewer is not None and self.ctx.viewer.id == self.task.owner_id

    def render(self, name: str, **variables: Any) -> Response:
        task = presenter.task_view(self.connection, self.task, self.ctx.viewer, self.health)
        return self.ctx.render(name, task=task, **variables)

    def repairs(self) -> list[views.RepairView]:
        return presenter.repair_views(self.connection, self.ctx.viewer, self.task)

    def script(self) -> str:
        return catalog.script(self.connection, self.ctx.viewer, self.task, self.task.head, True)


@contextmanager
def _task_page(ctx: PageContext, name: str) -> Iterator[TaskPage]:
    with ctx.hub.database.transaction() as connection:
        task = access.find(connection, ctx.viewer, name)
        yield TaskPage(ctx, connection, task, health.assess(connection, ctx.hub.settings, task))


@router.get("")
def steps(ctx: Context, task: TaskName) -> Response:
    with _task_page(ctx, task) as view:
        public = view.task.visibility == "public" and ctx.address + presenter.href_of(view.task)
        return view.render("steps", states=presenter.step_states(view.health), public_badge=public)


@router.get("/runs")
def runs(ctx: Context, task: TaskName, page: PageNumber = 1) -> Response:
    with _task_page(ctx, task) as view:
        lines = presenter.runs(view.connection, view.task, ctx.viewer, PAGE + 1, (page - 1) * PAGE)
        return view.render("runs", runs=lines, page=page)


@router.get("/runs/{run}")
def timeline(ctx: Context, task: TaskName, run: IdPath) -> Response:
    with _task_page(ctx, task) as view:
        # Runners choose the ids, so a later report of another account must not take over this one's page.
        query = presenter.counted_runs(view.task, ctx.viewer).where(reports.c.id == run).order_by(reports.c.kept_from)
        if (row := view.connection.execute(query).first()) is None:
            raise Missing("The hub keeps no such run. Old ones are removed.")
        line, timeline = presenter.run_line(view.task, ctx.viewer, row), []
        body = access.version_of(view.connection, view.task, row.version, ctx.viewer).body
        for number, (node, letter) in enumerate(zip(body, row.steps or "", strict=False), 1):
            state, reason = STEP_STATES[letter]
            reasons = [row.stop.replace("-", " ")] if state == "stopped" else [reason] * bool(reason)
            timeline.append(
                views.TimelineStep(number, describe_step(node.step), state, reasons, node.step.effect == "commit")
            )
        return view.render("run", run=line, timeline=timeline, message=line.note, seconds=None, video="")


@router.get("/repairs")
def list_repairs(ctx: Context, task: TaskName) -> Response:
    with _task_page(ctx, task) as view:
        return view.render(
            "repairs", repairs=sorted(view.repairs(), key=lambda one: one.status != "candidate"), problem=""
        )


@router.get("/repairs/{repair}")
def show_repair(ctx: Context, task: TaskName, repair: IdPath) -> Response:
    with _task_page(ctx, task) as view:
        if found := [one for one in view.repairs() if one.href.endswith(repair)]:
            shown = found[0]
            if shown.only_for:
                published = audiences.words_in(access.version_of(view.connection, view.task).data())
                shown = replace(shown, new_words=sorted(audiences.words_in(shown.variant.data()) - published))
            return view.render("repair", repair=shown, review_help=views.OWNER_REVIEW_HELP)
    raise Missing(f"'{task}' has no such repair. Look at its repairs again.")


@router.post("/repairs/{repair}")
def review(ctx: Context, form: PostedForm, task: TaskName, repair: IdPath) -> Response:
    if form.get("verdict") not in ("approve", "reject"):
        raise Refused("Choose whether to approve it or to reject it.")
    with ctx.hub.database.transaction(write=True) as connection:
        owned = access.owned(connection, ctx.caller, task)
        reviewed = repairs.review(connection, ctx.caller, owned, repair, form["verdict"] == "approve")
        recompute.queue(connection, ctx.hub.settings, repairs=[reviewed])
    return pages.redirect(f"/tasks/{task}/repairs")


@router.get("/versions")
def list_versions(ctx: Context, task: TaskName, page: PageNumber = 1) -> Response:
    with _task_page(ctx, task) as view:
        query = access.versions_for(ctx.viewer, view.task, versions, audience.team_name(versions).label("team"))
        rows = view.connection.execute(query.offset((page - 1) * VERSIONS).limit(VERSIONS + 1)).all()
        kept = [row.document and Version.model_validate(row.document) for row in rows]
        lines = [
            views.VersionLine(
                row.number,
                row.created_at,
                "erased" if version is None else "forked" if row.forked else "published",
                changes(before, version) if before and version else (),
                view.is_owner
                and version is not None
                and row.number != view.task.head
                and Audience.of(row).covers(Audience.of(view.task)),
                presenter.audience_label(row),
            )
            for row, version, before in zip(rows[:VERSIONS], kept, [*kept[1:], None], strict=False)
        ]
        return view.render("versions", versions=lines, page=page, more=len(rows) > VERSIONS)


@router.post("/rollback")
def rollback(ctx: Context, form: PostedForm, task: TaskName) -> Response:
    number, head = whole_number(form, "number"), whole_number(form, "head")
    with ctx.hub.database.transaction(write=True) as connection:
        publishing.roll_back(connection, ctx.hub.settings, ctx.caller, task, number, head)
    return pages.redirect(f"/tasks/{task}/versions")


@router.get("/script")
def script(ctx: Context, task: TaskName) -> Response:
    with _task_page(ctx, task) as view:
        return view.render("script", script=view.script())


@router.get("/script.py")
def download(ctx: Context, task: TaskName) -> Response:
    with _task_page(ctx, task) as view:
        return pages.download(task, view.script())


@router.get("/badge.svg")
def badge(ctx: Context, task: TaskName) -> Response:
    with ctx.hub.database.transaction() as connection:
        found = access.find(connection, ctx.viewer, task)
    response = pages.badge(health.listed_condition(ctx.hub.settings, found))
    if found.visibility == "public":
        response.headers.update({"Cross-Origin-Resource-Policy": "cross-origin", "Cache-Control": "max-age=60"})
    return response
