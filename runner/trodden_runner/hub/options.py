"""How a task is published: its name, audience and privacy terms, each carried over from the last time."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from trodden_taskgraph import limits
from trodden_taskgraph.api.base import ACCOUNT_NAME, SHARED_NAME
from trodden_taskgraph.api.tasks import Listing, Visibility
from trodden_taskgraph.errors import BadInput
from trodden_taskgraph.format.taskfile import short_name
from trodden_taskgraph.store.home import Home
from trodden_taskgraph.store.library.tasks import Task

LONGEST_TERM = 200


@dataclass(frozen=True)
class PublishOptions:
    """An option that is None keeps its value from the last time that the task was published."""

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
            audience.visibility or ("team" if audience.team else "private"),
            audience.team,
            self.site or last.site,
            list(dict.fromkeys((*self.remove, *(one for one in last.remove if one not in self.keep)))),
            list(dict.fromkeys((*self.keep, *(one for one in last.keep if one not in self.remove)))),
        )


def audience_of(shared: PublishOptions | Listing) -> str:
    return {"public": "everyone", "team": f"the team {shared.team}"}.get(shared.visibility or "", "its owner alone")


def checked_terms(given: Sequence[str]) -> list[str]:
    if any(not 1 < len(term.strip()) <= LONGEST_TERM for term in given):
        raise BadInput(f"A term has 2 to {LONGEST_TERM} characters. Give a word or a phrase.")
    return [term.strip() for term in given]


def complete_options(home: Home, task: Task, asked: PublishOptions) -> PublishOptions:
    link = home.links.get(task.id)
    last: Mapping[str, Any] = {"description": home.descriptions.get(task.id).description or None}
    if link and task.name == short_name(task.name):  # the audience of a pulled task was its owner's choice
        last = link.terms
    options = asked.following(PublishOptions(**{"name": short_name(task.name), **last}))
    if not re.fullmatch(SHARED_NAME, options.name or ""):
        raise BadInput("On a hub, a name has only ASCII letters, digits, '-', '_' and '.'. Choose one with --as.")
    if (options.visibility == "team") != bool(options.team) or not re.fullmatch(ACCOUNT_NAME, options.team or "a"):
        raise BadInput("To share with a team, give --team and its name, and no other --visibility.")
    if len(options.description or "") > limits.DESCRIPTION_CHARACTERS:
        raise BadInput(f"A description can have {limits.DESCRIPTION_CHARACTERS:,} characters. Shorten it.")
    return options
