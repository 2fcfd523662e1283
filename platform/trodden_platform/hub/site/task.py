"""A task's pages: steps, runs, repairs, versions, script and badge."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from fastapi import APIRouter
from fastapi.responses import Response
from sqlalchemy import Connection, select

from trodden_platform.hub.api.context import IdPath, TaskName
from trodden_platform.hub.db.tables import reports, versions
from trodden_platform.hub.errors import Missing, Refused
from trodden_platform.hub.health import health, recompute
from trodden_platform.hub.library import catalog, publishing
from trodden_platform.hub.repairs import repairs
from trodden_platform.hub.site import reading
from trodden_platform.hub.site.visit import Here, Sent, Visit
from trodden_platform.hub.tasks import access
from trodden_platform.hub.tasks.access import Task
from trodden_platform.web import pages, views
from trodden_platform.web.pages import PageNumber
from trodden_platform.web.shield import whole_number
from trodden_platform.web.views import PAGE, VERSIONS
from trodden_taskgraph.api.crowd import Health
from trodden_taskgraph.editing.changes import changes
from trodden_taskgraph.format.describe import describe_step
from trodden_taskgraph.format.version import Version

# The timeline's state and note for each first letter of a step's result.
MOMENTS = {
    "f": ("done", "It was done as it was taught"),
    "a": ("repaired", "The page has changed, and it was done another way"),
    "s": ("stopped", ""),
    "u": ("not-reached", ""),
}

router = APIRouter(prefix="/tasks/{owner}/{name}", include_in_schema=False)


@dataclass(frozen=True)
class Reading:
    here: Visit
    connection: Connection
    task: Task
    health: Health

    @property
    def is_owner(self) -> bool:
        return self.here.viewer is not None and self.here.viewer.id == self.task.owner_id

    def page(self, name: str, **facts: Any) -> Response:
        view = reading.task_view(self.connection, self.task, self.here.viewer, self.health)
        return self.here.page(name, task=view, **facts)

    def repairs(self) -> list[views.RepairView]:
        href, version = f"{reading.href_of(self.task)}/repairs", access.version_of(self.connection, self.task)
        offers = reading.offers(self.connection, self.task)
        own = repairs.of_task(self.connection, self.task, [one.id for one in offers]) if self.is_owner else ()
        return [views.offer_view(f"{href}/{one.id}", one, version, one.id in own) for one in offers]


@contextmanager
def _reading(here: Visit, name: str) -> Iterator[Reading]:
    with here.hub.database.transaction() as connection:
        task = access.find(connection, here.viewer, name)
        yield Reading(here, connection, task, health.assess(connection, here.hub.settings, task))


@router.get("")
def steps(here: Here, task: TaskName) -> Response:
    with _reading(here, task) as read:
        public = read.task.visibility == "public" and here.address + reading.href_of(read.task)
        return read.page("steps", states=reading.step_states(read.health), public_badge=public)


@router.get("/runs")
def runs(here: Here, task: TaskName, page: PageNumber = 1) -> Response:
    with _reading(here, task) as read:
        lines = reading.runs(read.connection, read.task, here.viewer, PAGE + 1, (page - 1) * PAGE)
        return read.page("runs", runs=lines, page=page)


@router.get("/runs/{run}")
def timeline(here: Here, task: TaskName, run: IdPath) -> Response:
    with _reading(here, task) as read:
        keys = {"task": read.task.id, "owner": read.task.owner_id}
        if (row := read.connection.execute(reading.COUNTED_RUNS.where(reports.c.id == run), keys).first()) is None:
            raise Missing("The hub keeps no such run. Old ones are removed.")
        line, moments = reading.run_line(read.task, here.viewer, row), []
        body = access.version_of(read.connection, read.task, row.version).body
        for number, (node, letter) in enumerate(zip(body, row.steps or "", strict=False), 1):
            state, reason = MOMENTS[letter]
            reasons = [row.stop.replace("-", " ")] if state == "stopped" else [reason] * bool(reason)
            moments.append(views.Moment(number, describe_step(node.step), state, reasons, node.step.effect == "commit"))
        return read.page("run", run=line, moments=moments, message=line.note, seconds=None, video="")


@router.get("/repairs")
def list_repairs(here: Here, task: TaskName) -> Response:
    with _reading(here, task) as read:
        return read.page(
            "repairs", repairs=sorted(read.repairs(), key=lambda one: one.status != "candidate"), problem=""
        )


@router.get("/repairs/{repair}")
def show_repair(here: Here, task: TaskName, repair: IdPath) -> Response:
    with _reading(here, task) as read:
        if found := [one for one in read.repairs() if one.href.endswith(repair)]:
            return read.page("repair", repair=found[0], meaning=views.OWNERS_WORD)
    raise Missing(f"'{task}' has no such repair. Look at its repairs again.")


@router.post("/repairs/{repair}")
def review(here: Here, form: Sent, task: TaskName, repair: IdPath) -> Response:
    if form.get("verdict") not in ("approve", "reject"):
        raise Refused("Choose whether to approve it or to reject it.")
    with here.hub.database.transaction(write=True) as connection:
        owned = access.owned(connection, here.caller, task)
        repairs.review(connection, here.caller, owned, repair, form["verdict"] == "approve")
        recompute.queue(connection, here.hub.settings, repairs=[repair])
    return pages.see(f"/tasks/{task}/repairs")


@router.get("/versions")
def list_versions(here: Here, task: TaskName, page: PageNumber = 1) -> Response:
    with _reading(here, task) as read:
        query = select(versions).filter_by(task_id=read.task.id).order_by(versions.c.number.desc())
        rows = read.connection.execute(query.offset((page - 1) * VERSIONS).limit(VERSIONS + 1)).all()
        kept = [row.document and Version.model_validate(row.document) for row in rows]
        lines = [
            views.VersionLine(
                row.number,
                row.created_at,
                "erased" if version is None else "forked" if row.forked else "published",
                changes(before, version) if before and version else (),
                read.is_owner and version is not None and row.number != read.task.head,
            )
            for row, version, before in zip(rows[:VERSIONS], kept, [*kept[1:], None], strict=False)
        ]
        return read.page("versions", versions=lines, page=page, more=len(rows) > VERSIONS)


@router.post("/rollback")
def rollback(here: Here, form: Sent, task: TaskName) -> Response:
    number, head = whole_number(form, "number"), whole_number(form, "head")
    with here.hub.database.transaction(write=True) as connection:
        publishing.roll_back(connection, here.hub.settings, here.caller, task, number, head)
    return pages.see(f"/tasks/{task}/versions")


@router.get("/script")
def script(here: Here, task: TaskName) -> Response:
    with _reading(here, task) as read:
        return read.page("script", script=catalog.script(read.connection, read.task, read.task.head, True))


@router.get("/script.py")
def download(here: Here, task: TaskName) -> Response:
    with _reading(here, task) as read:
        return pages.download(task, catalog.script(read.connection, read.task, read.task.head, True))


@router.get("/badge.svg")
def badge(here: Here, task: TaskName) -> Response:
    with here.hub.database.transaction() as connection:
        found = access.find(connection, here.viewer, task)
    response = pages.badge(health.listed_condition(here.hub.settings, found))
    if found.visibility == "public":
        response.headers.update({"Cross-Origin-Resource-Policy": "cross-origin", "Cache-Control": "max-age=60"})
    return response
