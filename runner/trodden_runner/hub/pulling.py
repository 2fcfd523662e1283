"""Pulls a task from a hub, with those that it calls. Nothing is stored until the user has seen what they will do."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from urllib.parse import urlsplit

from trodden_anonymizer.gate.allow_list import published_words
from trodden_runner.hub import calls, offers
from trodden_runner.hub.client import Hub
from trodden_runner.hub.transport import Refused
from trodden_taskgraph import limits
from trodden_taskgraph.api.tasks import Listing
from trodden_taskgraph.editing import structure
from trodden_taskgraph.errors import BadInput, HubError
from trodden_taskgraph.format import consent
from trodden_taskgraph.format.actions import Call
from trodden_taskgraph.format.site import origin_of, web_address
from trodden_taskgraph.format.version import Version
from trodden_taskgraph.sharing import open_sites
from trodden_taskgraph.sharing.inspection import inconsistency
from trodden_taskgraph.store.home import Home
from trodden_taskgraph.store.library.links import Link
from trodden_taskgraph.store.library.tasks import Task

MOST_CALLEES = 50


@dataclass(frozen=True)
class Pull:
    name: str  # in this home
    listing: Listing
    shared: Version
    link: Link
    present: Task | None  # what the user has under that name now
    callees: tuple["Pull", ...] = ()  # called directly or not, each before those that call it

    @property
    def version(self) -> Version:
        """The version as it is stored here."""
        return calls.localized(open_sites.with_origins(self.shared, self.link.sites)).replace(parent=None)

    @property
    def is_changed(self) -> bool:
        """Whether the version differs from the one that the user has accepted, ignoring what their runs have added."""
        if self.present is None:
            return True
        body = tuple(
            node.replace(variants=(node.taught,), contracts=tuple(one for one in node.contracts if not one.learned))
            for node in self.present.version.body
        )
        return self.present.version.replace(parent=None, body=body) != self.version

    @property
    def is_new(self) -> bool:
        return any(one.is_changed for one in (self, *self.callees))

    @property
    def open_sites(self) -> list[str]:
        """The names of the sites whose addresses the owner has left for the puller to give."""
        origins = (origin for one in (self, *self.callees) for origin in open_sites.open_sites(one.shared))
        return sorted({open_sites.name_of(origin) or "" for origin in origins})

    @property
    def sites(self) -> dict[str, str]:
        """The address that each of those has been given."""
        return {open_sites.name_of(key) or "": origin for key, origin in self.link.sites.items()}

    def with_sites(self, given: Mapping[str, str]) -> "Pull":
        names, sites = self.open_sites, dict(self.link.sites)
        for name, text in given.items():
            if not names:
                raise BadInput(f"'{self.name}' names its own sites. To run it elsewhere, use `trodden run --site`.")
            if (name := names[0] if name == "main" else name) not in names:
                raise BadInput(f"'{self.name}' leaves no site '{name}' open. It needs: {', '.join(names)}.")
            if urlsplit(url := web_address(text)).path.strip("/"):
                raise BadInput(f"Give the site's address without a path, as in {origin_of(url)}.")
            sites[open_sites.origin_named(name)] = origin_of(url)
        callees = tuple(replace(one, link=replace(one.link, sites=sites)) for one in self.callees)
        return replace(self, link=replace(self.link, sites=sites), callees=callees)


async def _fetch_one(home: Home, hub: Hub, name: str, number: int | None, stored_as: str) -> Pull:
    listing = await hub.listing(name)
    version = (await hub.version(name, number or listing.head)).version
    if problem := inconsistency(version):
        raise HubError(f"'{name}' was not taken, because {problem}. Tell the hub's operator with `trodden flag`.")
    present = home.tasks.get(stored_as) if home.tasks.exists(stored_as) else None
    link = Link(
        hub.address.url,
        name,
        number or listing.head,
        version.digest(),
        scope="",
        terms=listing.model_dump(include={"description", "visibility", "team"}),
        words=sorted(published_words(version)),
    )
    before = present and home.links.get(present.id)
    if before and before.hub == link.hub:
        link = replace(link, reports=before.reports, trusts_owner=before.trusts_owner, sites=before.sites)
    return Pull(stored_as, listing, version, link, present)


async def _fetch_callee(home: Home, hub: Hub, call: Call) -> Pull:
    try:
        number = next((one.number for one in await hub.versions(call.task) if one.id == call.version), None)
    except Refused as refusal:
        if refusal.status not in (404, 410):
            raise
        raise HubError(
            f"This task calls '{call.task}', which is erased or not shared with you. Ask its owner."
        ) from None
    callee = await _fetch_one(home, hub, call.task, number, calls.local_name(call)) if number else None
    if callee is None or callee.link.version != call.version:
        raise HubError(f"The hub lacks the version of '{call.task}' that this task calls. Ask its owner to publish it.")
    return callee


async def _add_callees(home: Home, hub: Hub, caller: Pull, found: dict[tuple[str, str], Pull], depth: int) -> None:
    for node in caller.shared.body:
        if isinstance(call := node.step.action, Call):
            if (key := (call.task, call.version)) not in found:
                if depth >= limits.CALLS_DEEP or len(found) >= MOST_CALLEES:
                    raise HubError(f"'{caller.link.name}' was not taken, because it calls too many other tasks.")
                callee = await _fetch_callee(home, hub, call)
                await _add_callees(home, hub, callee, found, depth + 1)
                found[key] = callee
            if structure.commits(found[key].shared) and node.step.effect != "commit":
                raise HubError(
                    f"'{caller.link.name}' was not taken, because its call of '{call.task}' commits and is not "
                    "marked so. Tell the hub's operator with `trodden flag`."
                )


async def fetch(home: Home, hub: Hub, name: str, number: int | None) -> Pull:
    pull, found = await _fetch_one(home, hub, name, number, name), dict[tuple[str, str], Pull]()
    await _add_callees(home, hub, pull, found, 0)
    pull = replace(pull, link=replace(pull.link, pinned=number is not None), callees=tuple(found.values()))
    return pull.with_sites({})


async def _store(home: Home, hub: Hub, pull: Pull) -> Task:
    task = pull.present
    if task is None or pull.is_changed:
        task = home.tasks.save(pull.name, pull.version, f"pulled version {pull.link.number}", {})
    home.links.set(task.id, link := replace(pull.link, scope=consent.scope(pull.version)))
    if not (about := home.descriptions.get(task.id)).description and pull.listing.description:
        home.descriptions.set(task.id, replace(about, description=pull.listing.description))
    if not link.pinned:
        await offers.take_promoted(home, hub, task, link)
    return task


async def accept(home: Home, hub: Hub, pull: Pull) -> Task:
    """The called tasks take repairs, and report, only if their caller does."""
    for one in pull.callees:
        link = replace(one.link, pinned=pull.link.pinned, reports=one.link.reports and pull.link.reports)
        await _store(home, hub, replace(one, link=link))
    return await _store(home, hub, pull)
