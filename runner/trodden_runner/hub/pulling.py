"""Pulls a task from a hub. Nothing is stored until the user has seen what the task will do."""

from dataclasses import dataclass, replace

from trodden_runner.hub import offers
from trodden_runner.hub.client import Hub
from trodden_taskgraph.api.tasks import Listing
from trodden_taskgraph.errors import HubError
from trodden_taskgraph.format import consent
from trodden_taskgraph.format.version import Version
from trodden_taskgraph.sharing.inspection import inconsistency
from trodden_taskgraph.store.home import Home
from trodden_taskgraph.store.library.links import Link
from trodden_taskgraph.store.library.tasks import Task


@dataclass(frozen=True)
class Pull:
    name: str
    listing: Listing
    version: Version
    link: Link
    present: Task | None  # what the user has under that name now

    @property
    def is_new(self) -> bool:
        """Whether the version differs from the one that the user has accepted, ignoring their own repairs."""
        if self.present is None:
            return True
        body = tuple(node.replace(variants=(node.taught,)) for node in self.present.version.body)
        return self.present.version.replace(parent=None, body=body) != self.version


async def fetch(home: Home, hub: Hub, name: str, number: int | None) -> Pull:
    listing = await hub.listing(name)
    version = (await hub.version(name, number or listing.head)).version
    if problem := inconsistency(version):
        raise HubError(f"'{name}' was not taken, because {problem}. Tell the hub's operator with `trodden flag`.")
    present = home.tasks.get(name) if home.tasks.exists(name) else None
    link = Link(hub.address.url, name, number or listing.head, version.digest(), consent.scope(version))
    options = listing.model_dump(include={"description", "visibility", "team"})
    link = replace(link, pinned=number is not None, terms=options)
    before = present and home.links.get(present.id)
    if before and before.hub == link.hub:
        link = replace(link, reports=before.reports, trusts_owner=before.trusts_owner)
    return Pull(name, listing, version.replace(parent=None), link, present)


async def accept(home: Home, hub: Hub, pull: Pull) -> Task:
    task = pull.present
    if task is None or pull.is_new:
        task = home.tasks.save(pull.name, pull.version, f"pulled version {pull.link.number}", {})
    home.links.set(task.id, pull.link)
    if not (about := home.descriptions.get(task.id)).description and pull.listing.description:
        home.descriptions.set(task.id, replace(about, description=pull.listing.description))
    if not pull.link.pinned:
        await offers.take_promoted(home, hub, task, pull.link)
    return task
