"""Fetches a hub's repairs for a linked task, and translates them to the task's local parameter names."""

from collections.abc import Sequence

from trodden_runner.hub.client import Hub
from trodden_taskgraph.api.crowd import Offer, Status
from trodden_taskgraph.format import consent
from trodden_taskgraph.format.base import map_text
from trodden_taskgraph.sharing import crowd
from trodden_taskgraph.store.home import Home
from trodden_taskgraph.store.library.links import Link
from trodden_taskgraph.store.library.tasks import Task


def link_of(home: Home, task: Task) -> Link | None:
    """Returns the task's link to a hub, or None if it has none or its steps have been edited since."""
    link = home.links.get(task.id)
    return link if link and link.scope == consent.scope(task.version) else None


async def fetch(hub: Hub, task: Task, link: Link, statuses: Sequence[Status]) -> list[Offer]:
    body = task.version.body
    offers = (
        one.replace(variant=map_text(crowd.as_hint(one.variant), link.names.to_local))
        for one in await hub.offers(link.name, link.number, statuses)
        if one.status in statuses and one.step <= len(body)
    )
    return [one for one in offers if crowd.fits(body[one.step - 1], one.variant)]


async def take_promoted(home: Home, hub: Hub, task: Task, link: Link) -> int:
    """Stores the promoted repairs locally, for when the hub is down and for other tasks with the same step."""
    offers = await fetch(hub, task, link, ["promoted"])
    taken = [(task.version.body[one.step - 1].step.digest(), one.data()) for one in offers]
    home.links.keep_offers(task.id, task.version.site["main"], taken)
    return len(taken)
