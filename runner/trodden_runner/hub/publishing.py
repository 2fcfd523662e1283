"""Publishes a task: anonymizes it, sends it, and links the local task to the shared one."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from trodden_anonymizer.gate.clear import Prepared, clear_publication
from trodden_runner.hub.client import Hub
from trodden_runner.hub.sharing import known_to
from trodden_runner.hub.transport import Refused
from trodden_taskgraph import limits
from trodden_taskgraph.api.base import ACCOUNT_NAME, SHARED_NAME
from trodden_taskgraph.api.tasks import Listing, Visibility
from trodden_taskgraph.contract.held import check_confirmed
from trodden_taskgraph.errors import BadInput
from trodden_taskgraph.format import consent
from trodden_taskgraph.format.site import origin_of, web_address
from trodden_taskgraph.format.taskfile import short_name
from trodden_taskgraph.format.version import Version
from trodden_taskgraph.store.home import Home
from trodden_taskgraph.store.library.links import Link
from trodden_taskgraph.store.library.tasks import Task

LONGEST_TERM = 200


@dataclass(frozen=True)
class PublishOptions:
    """How a task is shared. An option that is None keeps its value from the last time that it was published."""

    name: str | None = None
    description: str | None = None
    visibility: Visibility | None = None
    team: str | None = None
    site: str | None = None
    remove: Sequence[str] = ()
    keep: Sequence[str] = ()

    def following(self, last: "PublishOptions") -> "PublishOptions":
        audience = self if self.visibility or self.team else last
        return PublishOptions(
            self.name or last.name,
            last.description if self.description is None else self.description,
            audience.visibility or ("team" if audience.team else "public"),
            audience.team,
            self.site or last.site,
            list(dict.fromkeys((*self.remove, *(one for one in last.remove if one not in self.keep)))),
            list(dict.fromkeys((*self.keep, *(one for one in last.keep if one not in self.remove)))),
        )


def checked_terms(given: Sequence[str]) -> list[str]:
    if any(not 1 < len(term.strip()) <= LONGEST_TERM for term in given):
        raise BadInput(f"A term has 2 to {LONGEST_TERM} characters. Give a word or a phrase.")
    return [term.strip() for term in given]


def complete_options(home: Home, task: Task, asked: PublishOptions) -> PublishOptions:
    link = home.links.get(task.id)
    description = home.descriptions.get(task.id).description or None
    last: Mapping[str, Any] = link.terms if link else {"description": description}
    options = asked.following(PublishOptions(**{"name": short_name(task.name), **last}))
    if not re.fullmatch(SHARED_NAME, options.name or ""):
        raise BadInput("On a hub, a name has only ASCII letters, digits, '-', '_' and '.'. Choose one with --as.")
    if (options.visibility == "team") != bool(options.team) or not re.fullmatch(ACCOUNT_NAME, options.team or "a"):
        raise BadInput("To share with a team, give --team and its name, and no other --visibility.")
    if len(options.description or "") > limits.DESCRIPTION_CHARACTERS // 2:  # placeholders may be longer than names
        raise BadInput(f"A description can have {limits.DESCRIPTION_CHARACTERS // 2:,} characters. Shorten it.")
    return options


async def complete_options_with(hub: Hub, owner: str, home: Home, task: Task, asked: PublishOptions) -> PublishOptions:
    """Completes the options. A task already on the hub keeps its audience, even if another machine published it."""
    name = complete_options(home, task, asked).name
    try:
        there = await hub.listing(f"{owner}/{name}")
    except Refused as refusal:
        if refusal.status not in (404, 410):
            raise
        return complete_options(home, task, asked)
    return complete_options(
        home, task, asked.following(PublishOptions(name, there.description, there.visibility, there.team))
    )


def prepare(home: Home, task: Task, options: PublishOptions, secrets: Mapping[str, str]) -> Prepared:
    check_confirmed(task.name, task.version, "published")
    version, known = task.version, known_to(home, {**task.defaults, **secrets}, options.remove, options.keep)
    if options.site:
        version = version.replace(site=version.site | {"main": origin_of(web_address(options.site))})
    name, description = options.name or "", options.description or ""
    return clear_publication(
        version, known, name=name, description=description, visibility=options.visibility, team=options.team
    )


def preview_of(home: Home, version: Version, values: Mapping[str, str]) -> Prepared:
    """Returns what would be published for a task that is not stored yet."""
    return clear_publication(version, known_to(home, values), name="draft", description="", visibility="public")


async def send(home: Home, hub: Hub, task: Task, options: PublishOptions, prepared: Prepared) -> Listing:
    listing, shared = await hub.publish(prepared.publication), prepared.publication.value.version
    before = home.links.get(task.id)
    if task.name != short_name(task.name) and task.name != listing.name:
        return listing  # a pulled task stays linked to its owner's
    turned_off = before is not None and not before.reports
    link = Link(
        hub.address.url,
        listing.name,
        listing.head,
        shared.digest(),
        consent.scope(task.version),
        prepared.names,
        reports=not turned_off,
        terms=vars(options),
    )
    home.links.set(task.id, link)
    return listing
