"""What a repair strategy may propose."""

from dataclasses import dataclass
from typing import Literal

from trodden_runner.ports import Hint
from trodden_taskgraph.format.step import Variant
from trodden_taskgraph.snapshot import LiveElement

Source = Literal["local", "crowd", "model", "person"]
Evidence = Literal[
    "stored",  # the page shows it just as a stored variant describes it
    "page",  # this runner's matching, which applies the vetoes itself, finds that it means the same
    "rehearsal",
    "owner",  # the task's owner has approved it, and the user trusts that owner
    "person",
]


@dataclass(frozen=True)
class Found:
    """This element is the step's target."""

    element: LiveElement
    reason: str  # shown to the user
    variant: Variant | None = None  # the stored variant that describes it. With none, a new one is stored
    evidence: Evidence = "page"
    confidence: float = 1.0  # for the predictor
    on_probation: bool = False  # it may send only the request that was taught
    source: Source = "local"
    hint: Hint | None = None  # the crowd's repair that pointed to it
    unverified: bool = False  # the page does not show that it means the same, so its request must be the taught one
    items: str = ""  # the selector of a rebuilt list's items


@dataclass(frozen=True)
class Skip:
    """This release of the site has no such step."""

    reason: str


@dataclass(frozen=True)
class NoRows(Skip):
    """The list that the step reads is empty, and the site has left it out."""


@dataclass(frozen=True)
class Later:
    """On this release of the site, the step with this index comes first."""

    first: int


@dataclass(frozen=True)
class Way:
    """How a rehearsal did one step. Its elements are from the copy of the session."""

    moves: tuple[tuple[Literal["click", "hover"], LiveElement], ...] = ()
    target: LiveElement | None = None  # None if the step was not needed
    reason: str = ""  # what the rehearsal showed
    guessed: bool = False  # the page alone would not have given this target
    presets_checked: bool = False  # the form's labels cannot be read, so its presets were checked in the request
    source: Source = "local"
    hint: Hint | None = None


@dataclass(frozen=True)
class Route:
    """A rehearsal has found how to do several steps. The run goes back to the page that it began on."""

    url: str
    ways: tuple[tuple[int, Way], ...]  # each with its step's index, in the order in which they are done


@dataclass(frozen=True)
class PageChanged:
    """The strategy has changed the page, by opening a menu for example, so the search starts over."""


Proposal = Found | Skip | Later | Route | PageChanged | None  # None if the strategy has nothing to offer
