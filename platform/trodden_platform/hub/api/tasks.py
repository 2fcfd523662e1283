"""Routes for tasks and their versions."""

from typing import Annotated

from fastapi import APIRouter, Query
from fastapi.responses import PlainTextResponse

from trodden_platform.hub.api.bodies import GuardedRoute
from trodden_platform.hub.api.context import Caller, Hub, NumberPath, Paging, TaskName, Viewer
from trodden_platform.hub.library import catalog, moderation, publishing
from trodden_platform.hub.tasks import access, screening
from trodden_taskgraph.api.base import ACCOUNT_NAME, Paged
from trodden_taskgraph.api.tasks import Flag, Fork, Listing, Publication, SharedVersion, VersionEntry
from trodden_taskgraph.format.taskfile import FORMAT

router = APIRouter(prefix="/tasks", tags=["tasks"], route_class=GuardedRoute)


@router.get("")
def search(
    hub: Hub,
    viewer: Viewer,
    paging: Paging,
    q: Annotated[str, Query(max_length=300)] = "",
    owner: Annotated[str | None, Query(pattern=f"^{ACCOUNT_NAME}$")] = None,
    meaning: Annotated[bool, Query(description="False finds by words alone.")] = True,
) -> Paged[Listing]:
    """The tasks that have every word of `q`, the most used first; then those near it in meaning, the nearest first."""
    with hub.database.transaction() as connection:
        return catalog.search(connection, hub.settings, viewer, q, owner, paging, hub.nearest if meaning else None)


@router.post("")
def publish(hub: Hub, caller: Caller, body: Publication) -> Listing:
    """Adds a task of the caller's, or a version of one. Sending the same again changes nothing."""
    publishing.check(hub.settings, body)
    with hub.database.transaction(write=True) as connection:
        return catalog.listing(hub.settings, publishing.publish(connection, hub.settings, caller, body))


@router.get("/{owner}/{name}")
def get_task(hub: Hub, viewer: Viewer, task: TaskName) -> Listing:
    with hub.database.transaction() as connection:
        return catalog.listing(hub.settings, access.find(connection, viewer, task))


@router.delete("/{owner}/{name}", status_code=204)
def erase_task(hub: Hub, caller: Caller, task: TaskName) -> None:
    """Erases every version, for good."""
    with hub.database.transaction(write=True) as connection:
        publishing.erase(connection, hub.settings, caller.name, access.owned(connection, caller, task), None)


@router.get("/{owner}/{name}/versions")
def list_versions(hub: Hub, viewer: Viewer, task: TaskName, paging: Paging) -> Paged[VersionEntry]:
    with hub.database.transaction() as connection:
        return catalog.history(connection, viewer, access.find(connection, viewer, task), paging)


@router.get("/{owner}/{name}/versions/{number}", response_model_exclude_defaults=True)
def get_version(hub: Hub, viewer: Viewer, task: TaskName, number: NumberPath) -> SharedVersion:
    with hub.database.transaction() as connection:
        version = access.version_of(connection, access.find(connection, viewer, task), number, viewer)
    return SharedVersion(number=number, format=FORMAT, version=version)


@router.delete("/{owner}/{name}/versions/{number}", status_code=204)
def erase_version(hub: Hub, caller: Caller, task: TaskName, number: NumberPath) -> None:
    """Erases it for good, from forks too."""
    with hub.database.transaction(write=True) as connection:
        publishing.erase(connection, hub.settings, caller.name, access.owned(connection, caller, task), number, caller)


@router.get("/{owner}/{name}/versions/{number}/script", response_class=PlainTextResponse)
def get_script(hub: Hub, viewer: Viewer, task: TaskName, number: NumberPath, repaired: bool = False) -> str:
    """The Playwright script. With `repaired`, it has the repairs that the owner has approved."""
    with hub.database.transaction() as connection:
        return catalog.script(connection, viewer, access.find(connection, viewer, task), number, repaired)


@router.post("/{owner}/{name}/forks", status_code=201)
def fork(hub: Hub, caller: Caller, task: TaskName, body: Fork) -> Listing:
    screening.check_no_personal_data(body)
    with hub.database.transaction(write=True) as connection:
        upstream = access.find(connection, caller, task)
        copy = publishing.fork(connection, hub.settings, caller, upstream, body.name or upstream.name)
        return catalog.listing(hub.settings, copy)


@router.post("/{owner}/{name}/flags", status_code=204)
def flag(hub: Hub, caller: Caller, task: TaskName, body: Flag) -> None:
    """Asks the operator to look at the task."""
    screening.check_no_personal_data(body)
    with hub.database.transaction(write=True) as connection:
        moderation.flag(connection, caller, access.find(connection, caller, task), body)
