"""Publishes a task with those that it calls: anonymizes each, sends it, and links it to the shared one."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from trodden_anonymizer.gate.allow_list import published_words
from trodden_anonymizer.gate.clear import Prepared, clear_publication
from trodden_runner.hub import calls, hosts
from trodden_runner.hub.client import Hub
from trodden_runner.hub.offers import link_of
from trodden_runner.hub.options import PublishOptions, audience_of, complete_options
from trodden_runner.hub.privacy import known_to
from trodden_runner.hub.transport import Refused
from trodden_runner.keys import keys_of
from trodden_runner.replay.calling import called_tasks
from trodden_runner.runs.values import available_secrets
from trodden_taskgraph.api.tasks import Listing
from trodden_taskgraph.contract.held import check_confirmed
from trodden_taskgraph.errors import BadInput
from trodden_taskgraph.format import consent
from trodden_taskgraph.format.site import host_of, origin_of, readable_host, web_address
from trodden_taskgraph.format.taskfile import short_name
from trodden_taskgraph.format.version import Version
from trodden_taskgraph.match.rows import value_pattern
from trodden_taskgraph.sharing import open_sites
from trodden_taskgraph.store.home import Home
from trodden_taskgraph.store.library.links import Link
from trodden_taskgraph.store.library.tasks import Task

UNKNOWN_OWNER = "you"  # stands in a preview that is made without a hub


class NameInUse(BadInput):
    def __init__(self, task: Task, there: Listing) -> None:
        self.cause = f"The hub has a task '{there.name}', for {audience_of(there)}, which is not your '{task.name}'."
        super().__init__(f"{self.cause} Choose another name with --as, or add --replace to make this its next version.")


@dataclass(frozen=True)
class Part:
    """One task, ready to be sent."""

    task: Task
    options: PublishOptions
    prepared: Prepared
    left_open: Sequence[str]  # its intranet origins, which do not leave


@dataclass
class Publisher:
    """Prepares what would leave. Without a hub, nothing is checked against what the hub has."""

    home: Home
    hub: Hub | None = None
    replaces: bool = False  # a task of that name on the hub may get this one as its next version
    owner: str = UNKNOWN_OWNER
    parts: list[Part] = field(default_factory=list)  # in the order of sending: a task comes after those that it calls
    _placeholders: dict[str, str] = field(default_factory=dict)
    _callees: dict[str, calls.Callee] = field(default_factory=dict)

    async def _listing(self, name: str) -> Listing | None:
        try:
            return await self.hub.listing(name) if self.hub else None
        except Refused as refusal:
            if refusal.status not in (404, 410):
                raise
            return None

    async def complete(self, task: Task, asked: PublishOptions) -> PublishOptions:
        """A task that is on the hub keeps its audience there, even if another machine has changed it."""
        if self.hub and self.owner == UNKNOWN_OWNER:
            self.owner = (await self.hub.profile()).name
        options, link = complete_options(self.home, task, asked), self.home.links.get(task.id)
        if (there := await self._listing(f"{self.owner}/{options.name}")) is None:
            return options
        is_linked = link and self.hub and (link.hub, link.name) == (self.hub.address.url, there.name)
        if not (is_linked or self.replaces):
            raise NameInUse(task, there)
        last = PublishOptions(options.name, there.description, there.visibility, there.team)
        return complete_options(self.home, task, asked.following(last))

    async def prepare(self, task: Task, options: PublishOptions) -> list[Part]:
        list(called_tasks(self.home.tasks, task))  # refuses a missing task, and a circle
        self.parts, self._callees = [], {}
        await self._add(task, options)
        if len({one.options.name for one in self.parts}) < len(self.parts):
            raise BadInput("Two of these tasks would have one name on the hub. Publish one of them first, with --as.")
        return self.parts

    async def _add(self, task: Task, options: PublishOptions) -> Part:
        check_confirmed(task.name, task.version, "published")
        for name in calls.names_called(task.version):
            if name not in self._callees:
                self._callees[name] = await self._callee(self.home.tasks.get(name), options)
        self.parts.append(part := await asyncio.to_thread(self._anonymize, task, options))
        return part

    async def _callee(self, task: Task, caller: PublishOptions) -> calls.Callee:
        """A called task that is on the hub keeps its audience. One that is not gets its caller's."""
        link = self.home.links.get(task.id)
        is_here = link and (not self.hub or link.hub == self.hub.address.url)
        there = await self._listing(link.name) if link and is_here else None
        if link and is_here and task.name != short_name(task.name) and link_of(self.home, task):
            if there:
                _check_audience(task, there, caller)
            return calls.Callee(link.name, link.version, task.version, link.names)
        asked = PublishOptions(remove=caller.remove, keep=caller.keep)
        if not (there and there.name.startswith(f"{self.owner}/")):
            asked = replace(asked, visibility=caller.visibility, team=caller.team)
        options = await self.complete(task, asked)
        _check_audience(task, options, caller)
        prepared = (await self._add(task, options)).prepared
        shared = prepared.publication.value.version
        return calls.Callee(f"{self.owner}/{options.name}", shared.digest(), shared, prepared.names)

    def _anonymize(self, task: Task, options: PublishOptions) -> Part:
        home = self.home
        secrets = available_secrets(task.version, keys_of(home.path, home.logins.profile_of(task.id)))
        known = known_to(home, {**task.defaults, **secrets}, options.remove, options.keep)
        given = {task.version.site["main"]: origin_of(web_address(options.site))} if options.site else {}
        kept = set(map(host_of, known.keep))
        private = [
            origin
            for origin in task.version.site.values()
            if origin not in given and host_of(origin) not in kept and hosts.reach(origin) == "intranet"
        ]
        for origin in private:
            self._placeholders.setdefault(origin, open_sites.placeholder(len(self._placeholders) + 1))
        version = open_sites.with_origins(task.version, given | {one: self._placeholders[one] for one in private})
        description = options.description or ""
        for host in map(host_of, private):
            for spelling in (host, readable_host(host)):
                description = value_pattern(spelling).sub("<TEXT>", description)
        prepared = clear_publication(
            calls.pinned(version, self._callees),
            known,
            name=options.name or "",
            description=description,
            visibility=options.visibility,
            team=options.team,
        )
        return Part(task, options, prepared, private)

    async def send(self) -> Listing:
        """Sends what was last prepared, and returns the listing of the task that was asked for."""
        assert self.hub
        for part in self.parts:
            listing = await self.hub.publish(part.prepared.publication)
            _link(self.home, self.hub, part, listing)
        return listing


def _reaches(audience: PublishOptions | Listing, caller: PublishOptions) -> bool:
    """Whether everyone who can see the caller is in that audience."""
    same_team = audience.team is not None and audience.team == caller.team
    return audience.visibility == "public" or caller.visibility == "private" or same_team


def callers_cut_off(home: Home, task: Task, options: PublishOptions) -> list[str]:
    """Returns the user's published tasks that call this one, and that are for more people than it is about to be."""
    own = (home.tasks.get(name) for name in home.links.task_names() if name == short_name(name))
    callers = (one for one in own if task.name in calls.names_called(one.version))
    return [one.name for one in callers if not _reaches(options, complete_options(home, one, PublishOptions()))]


def _check_audience(task: Task, its: PublishOptions | Listing, caller: PublishOptions) -> None:
    if not _reaches(its, caller):
        raise BadInput(
            f"This task calls '{task.name}', which is on the hub for {audience_of(its)}. "
            f"It must be published for {audience_of(caller)} first."
        )


def _link(home: Home, hub: Hub, part: Part, listing: Listing) -> None:
    task, shared = part.task, part.prepared.publication.value.version
    if task.name != short_name(task.name) and task.name != listing.name:
        return  # a pulled task stays linked to its owner's
    before = home.links.get(task.id)
    link = Link(
        hub.address.url,
        listing.name,
        listing.head,
        shared.digest(),
        consent.scope(task.version),
        part.prepared.names,
        reports=before is None or before.reports,
        terms=vars(part.options),
        words=sorted(published_words(shared)),
    )
    home.links.set(task.id, link)
    if not before or (before.hub, before.name) != (link.hub, link.name):
        home.links.unlink_others(task.id, link)  # the task that it replaces must not take the name back unnoticed


def preview_of(home: Home, version: Version, values: Mapping[str, str]) -> Prepared:
    """Returns what would be published for a task that is not stored yet."""
    return clear_publication(version, known_to(home, values), name="draft", description="", visibility="private")
