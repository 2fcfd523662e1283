"""What a repair strategy may propose."""

from dataclasses import dataclass
from typing import Literal

from trodden_runner.ports import Hint
from trodden_taskgraph.format.step import Variant
from trodden_taskgraph.snapshot import LiveElement

Source = Literal["local", "crowd", "model", "person"]


@dataclass(frozen=True)
class Found:
    """This element is the step's target."""

    element: LiveElement
    reason: str  # shown to the user
    variant: Variant | None = None  # the stored variant that describes it. With none, a new one is stored
    confidence: float = 1.0
    on_probation: bool = False  # it may send only the request that was taught
    source: Source = "local"
    hint: Hint | None = None  # the crowd's repair that pointed to it
    unverified: bool = False  # the crowd or a model chose it, and this runner's own matching would not have


@dataclass(frozen=True)
class Skip:
    """This release of the site has no such step."""

    reason: str


@dataclass(frozen=True)
class Later:
    """On this release of the site, the step with this index comes first."""

    first: int


@dataclass(frozen=True)
class PageChanged:
    """The strategy has changed the page, by opening a menu for example, so the search starts over."""


Proposal = Found | Skip | Later | PageChanged | None  # None if the strategy has nothing to offer
