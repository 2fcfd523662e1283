"""The immutable values that a replay passes from stage to stage, and from step to step."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

from trodden_runner.engine.widgets import Entered
from trodden_runner.ports import Hint
from trodden_runner.repair.proposals import Found, Route, Source, Way
from trodden_runner.repair.search import MoveMade
from trodden_runner.repair.view import PageView
from trodden_runner.result import Download, HeldRequest, ListRead, Repair
from trodden_taskgraph.contract.trail import Trail
from trodden_taskgraph.format.contract import Contract
from trodden_taskgraph.format.step import Step, Variant
from trodden_taskgraph.format.version import Outcome, StepNode
from trodden_taskgraph.snapshot import Capture, Note, Snapshot
from trodden_taskgraph.stops import Stop

Ending = Literal[
    "done",
    "by-person",
    "skipped",
    "checked",  # a dry run or a validation run found its target, and ends here
    "passed-over",  # a validation run found its field, had no value for it, and goes on
    "stopped",
    "later",  # another step must come first
    "rehearsed",  # the run goes back, and does the steps as a rehearsal did
    "retry",  # nothing was sent, and something has been put right
    "read-whole-page",  # something looks wrong on a pruned snapshot, so the step is tried again on a full one
]


@dataclass(frozen=True)
class Round:
    """One pass through a loop's steps, for one item."""

    key: str  # the same in every run that meets this item
    item: Mapping[str, str] = field(compare=False)
    outputs: tuple[str, ...] = field(compare=False)  # the names that its steps read into


@dataclass(frozen=True)
class QueuedStep:
    """A step's turn in a run. A step in a loop has one for each round."""

    index: int
    node: StepNode = field(compare=False)
    rounds: tuple[Round, ...] = ()  # outermost first
    postponed: bool = field(default=False, compare=False)

    @property
    def number(self) -> int:
        return self.index + 1

    @property
    def items(self) -> dict[str, str]:
        return {name: value for one in self.rounds for name, value in one.item.items()}

    def describe_items(self) -> str:
        return ", ".join(f"{name}={value[:60]}" for name, value in self.items.items())


@dataclass(frozen=True)
class FormEntry:
    """A step that put a value into the form that is being filled."""

    queued: QueuedStep
    variant: Variant
    entered: Entered | None
    unverified: bool
    moved: bool  # its field had to be brought up first, as in a tab or a dialog


@dataclass(frozen=True)
class RunState:
    """What the steps so far have left for the next one."""

    values: Mapping[str, str]  # parameters, loop items and texts that were read; never secrets
    outputs: Mapping[str, Any] = field(default_factory=dict)
    entries: tuple[FormEntry, ...] = ()  # since a form was last sent
    retyped: Mapping[QueuedStep, Entered] = field(default_factory=dict)  # steps whose value was typed again by keys
    trail: Trail = field(default_factory=Trail)  # what can explain the values in a write
    before_send: Snapshot | None = None  # the page before the last step, if that step sent a form
    held_back: Callable[[], Stop | None] = lambda: None  # whether a late request of the last step has been held back
    revealing_click: bool = False  # the last step only clicked, and that brought up this step's target when taught
    record_picked: bool = False  # a parameter has picked a record
    incomplete: str = ""  # why a validation run has left a field empty
    followed_unverified: bool = False  # an unverified repair led here, so commits may send only their taught requests
    translated: bool = False  # the site is in another language than when it was taught
    astray: bool = False  # a page that was to be opened is gone, so only a rehearsal can find the way from here
    # The new fields whose defaults change nothing, by their refs: the step that met each, and the evidence.
    accepted_presets: Mapping[str, tuple[int, str]] = field(default_factory=dict)
    ways: Mapping[QueuedStep, Way] = field(default_factory=dict)  # from the last rehearsal

    def with_values(self, values: Mapping[str, str]) -> Self:
        return replace(self, values={**self.values, **values}) if values else self


@dataclass(frozen=True)
class Located:
    """How a step's target was found."""

    found: Found | None = None
    capture: Capture | None = None  # of the target, if no stored variant describes it
    moves: tuple[MoveMade, ...] = ()
    change: str = ""  # how much the page differs from the variant
    url: str = ""  # of the page before the moves
    way: Way | None = None  # if the step was rehearsed
    absent: bool = False  # this release of the site has no such step
    source: Source = "local"
    hint: Hint | None = None  # the crowd's repair that was followed
    followed_unverified: bool = False  # the crowd gave the page's new URL, and this runner could not verify it


@dataclass(frozen=True)
class Learned:
    """What was learned while a step was performed."""

    entered: Entered | None = None
    onto: Capture | None = None  # where a drag ended, if no stored variant describes that
    confirm: Capture | None = None  # the button that answered "are you sure?"
    opened: Variant | None = None  # the stored variant whose URL was opened
    moved_to: Snapshot | None = None  # the page that has replaced the one at the taught URL
    notices: tuple[Note, ...] = ()  # shown while a late write was waited for, and perhaps gone since
    contract: Contract | None = None  # if the step's was incomplete, or its request has changed
    request_change: str = ""  # how it has changed
    held: HeldRequest | None = None  # by a dry run
    confirmed: Outcome | None = None  # the sign of success, if a person has confirmed a held commit's first reply
    downloads: tuple[Download, ...] = ()
    lists: Mapping[str, ListRead] = field(default_factory=dict)
    called_repairs: tuple[Repair, ...] = ()  # made in the task that the step called


@dataclass(frozen=True)
class Help:
    """What a person has done for a step."""

    target: Found | None = None
    take_over: bool = False
    # These hold for the rest of the step; those above only until the next question.
    accepted: frozenset[str] = frozenset()  # the objections that they have read and accepted
    allowed: bool = False  # they said yes to a step that is left to them
    guided: bool = False  # they showed the way to the target
    needed: bool = False  # the site called for them, and not merely the user's --ask setting


@dataclass(frozen=True)
class StepState:
    """How far a step has come. Each stage returns a new one."""

    queued: QueuedStep
    run: RunState  # with this step's changes so far
    page: PageView | None = None  # on which the target was looked for
    before: Snapshot = field(default_factory=Snapshot)  # the page just before the action
    located: Located = Located()
    learned: Learned = Learned()
    help: Help = Help()
    acted: bool = False
    ending: Ending | None = None
    reason: str = ""  # for the user: how the target was found, or why the step ended as it did
    stop: Stop | None = None
    cut_short: str = ""  # why a dry run or a validation run can go no further
    route: Route | None = None  # that a rehearsal has found
    first: int = 0  # the index of the step that must come first

    @property
    def node(self) -> StepNode:
        return self.queued.node

    @property
    def step(self) -> Step:
        return self.queued.node.step

    @property
    def variant(self) -> Variant:
        """The stored variant that the step goes by."""
        return (self.located.found and self.located.found.variant) or self.node.taught

    @property
    def followed(self) -> list[Variant]:
        """The stored repairs that were used for its target, its moves or its URL."""
        known = [made.known for made in self.located.moves if made.known]
        return [
            one
            for one in self.node.variants[1:]
            if one is self.variant or one is self.learned.opened or any(move in known for move in one.moves)
        ]

    @property
    def source(self) -> Source:
        """Who gets the credit for its repair."""
        return "person" if self.help.guided else self.located.source

    def ended(self, ending: Ending, reason: str = "") -> Self:
        return replace(self, ending=ending, reason=reason or self.reason)

    def cut(self, reason: str) -> Self:
        """Ends a dry run before its first commit."""
        return replace(self.ended("checked", reason), cut_short=reason)

    def stopped(self, stop: Stop) -> Self:
        return replace(self, ending="stopped", stop=stop)

    def next_attempt(self) -> "StepState":
        """Only the run's state, the person's help and whether the step has acted carry over to another attempt."""
        return StepState(self.queued, self.run, help=self.help, acted=self.acted)

    def summary(self) -> Self:
        """The step without its snapshots and the run's state, so that a long loop does not keep them all."""
        return replace(self, run=RunState({}), page=None, before=Snapshot())

    def with_run(self, **changes: Any) -> Self:
        return replace(self, run=replace(self.run, **changes))

    def with_outputs(self, outputs: Mapping[str, Any]) -> Self:
        """Later steps can use an output as a value, if it is a text."""
        texts = {name: value for name, value in outputs.items() if isinstance(value, str)}
        return self.with_run(values={**self.run.values, **texts}, outputs={**self.run.outputs, **outputs})

    def with_learned(self, **changes: Any) -> Self:
        return replace(self, learned=replace(self.learned, **changes))
