"""The view objects that the shared templates render. Each app builds them from its own store."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Literal

from trodden_taskgraph.api.crowd import Offer
from trodden_taskgraph.editing.changes import describe_variant
from trodden_taskgraph.format.step import Variant
from trodden_taskgraph.format.version import StepNode, Version

PAGE = 50  # rows
VERSIONS = 20  # on a page
CARDS = 24
DAYS = 30  # of the overview's chart
RECENT = 20  # runs, in a row's strip

OWNER_REVIEW_HELP = (
    "Approving promotes it, so that runners try it first; each still checks it by its own rules. "
    "Rejecting withdraws it."
)

Kind = Literal["Run", "Check", "Dry run"]
Ended = Literal["done", "repaired", "failed", "needs-person", "running", "cut-off"]


@dataclass(frozen=True)
class RunLine:
    href: str
    at: datetime
    ended: Ended
    kind: Kind
    version: int
    note: str = ""
    broke: bool = False  # it stopped because the site has changed
    by: str = ""
    counted: bool = True  # towards the success rate

    @property
    def worked(self) -> bool:
        return self.ended in ("done", "repaired")


@dataclass(frozen=True)
class Row:
    name: str
    href: str
    site: str
    condition: str
    detail: str
    seen_at: datetime | None
    recent: Sequence[RunLine]  # newest first
    runners: int | None = None
    audience: str = ""  # on a hub


@dataclass(frozen=True)
class Overview:
    counts: Mapping[str, int]  # how many matching tasks are in each condition, worst first
    rows: Sequence[Row]
    days: Mapping[date, tuple[int, int]]  # runs, and how many of them worked
    runners: tuple[str, str]  # a figure, and what it means


@dataclass(frozen=True)
class StepState:
    condition: str
    seen_at: datetime | None = None
    note: str = ""
    risk: float | None = None  # the probability that the step's next run needs a person
    risky: bool = False  # the risk is high enough to ask the user first


@dataclass(frozen=True)
class TaskView:
    name: str
    href: str
    description: str
    condition: str
    detail: str
    number: int
    version: Version
    runs: Sequence[RunLine]  # the latest, newest first
    to_review: int  # repairs
    shared_as: str = ""
    defaults: Mapping[str, str] = field(default_factory=dict)
    news: str = ""
    unsettled: str = ""  # the URL of a run whose result is unknown
    audience: str = ""  # on a hub


@dataclass(frozen=True)
class VersionLine:
    number: int
    at: datetime
    note: str
    changes: Sequence[str]
    restorable: bool
    audience: str = ""  # on a hub


@dataclass(frozen=True)
class TimelineStep:
    """One step of a run."""

    number: int
    text: str
    state: str
    reasons: Sequence[str] = ()
    commit: bool = False
    seconds: float | None = None
    picture: str = ""


@dataclass(frozen=True)
class RepairView:
    href: str
    step: int
    node: StepNode
    variant: Variant
    summary: str
    status: str
    source: str
    confirmations: int
    failures: int
    reason: str = ""
    checked_only: bool = False
    is_own: bool = False  # stored in the user's home, not on a hub
    run_href: str = ""
    verdicts: Sequence[str] = ()  # the verdicts that this user may give
    only_for: str = ""  # those who are offered it, if not all who can see its version
    new_words: Sequence[str] = ()  # what showing it to the others would tell them


def offer_view(href: str, offer: Offer, version: Version, is_owner: bool) -> RepairView:
    """Describes a repair from a hub. The summary is computed here, since the hub's own is not trusted."""
    node, approved = version.body[offer.step - 1], offer.approved_by and offer.status == "promoted"
    verdicts = ("approve",) * (not approved or bool(offer.only_for)) + ("reject",) * (offer.status != "withdrawn")
    return RepairView(
        href,
        offer.step,
        node,
        offer.variant,
        describe_variant(node.taught, offer.variant),
        offer.status,
        f"Proposed by {offer.proposed_by}" + f", approved by {offer.approved_by}" * bool(offer.approved_by),
        offer.confirmations,
        offer.failures,
        "Each runner checks it for itself, on the page or in a rehearsal, before it follows it",
        checked_only=offer.validation_only,
        verdicts=verdicts * is_owner,
        only_for=offer.only_for or "",
    )


@dataclass(frozen=True)
class GraphTask:
    """A task or a workflow, with what the drawing of a site's graph needs to know about it."""

    name: str
    href: str
    version: Version
    conditions: Sequence[str]  # of each step
    description: str = ""


def site_lines(counted: Sequence[tuple[str, str, int]], order: Sequence[str]) -> list[tuple[str, dict[str, int]]]:
    """Groups (origin, condition, count) rows by site. The sites in the worst condition come first."""
    sites: dict[str, dict[str, int]] = {}
    for origin, condition, count in sorted(counted, key=lambda one: (order.index(one[1]), -one[2], one[0])):
        sites.setdefault(origin, {})[condition] = count
    return list(sites.items())
