"""The hooks by which a feature follows a replay, and may stop or skip its steps."""

from collections.abc import Sequence, Set
from dataclasses import dataclass

from trodden_runner.ports import Answer
from trodden_runner.repair.search import Search
from trodden_runner.repair.view import PageView
from trodden_runner.replay.runtime import Runtime
from trodden_runner.replay.state import QueuedStep, RunState, StepState
from trodden_runner.replay.variants import NewVariant
from trodden_taskgraph.format.version import StepNode
from trodden_taskgraph.snapshot import LiveElement
from trodden_taskgraph.stops import Stop


@dataclass(frozen=True)
class Omission:
    """Steps that this run does not need."""

    steps: Sequence[QueuedStep]
    reason: str
    result: str = "skipped"  # in the record of the run
    reported: int = 1  # how many of them, from the first, the user is told of


class Plugin:
    """The hooks are listed in the order in which a step meets them. Each does nothing unless it is overridden."""

    def __init__(self, runtime: Runtime) -> None:
        self.runtime = runtime

    async def omit(self, queue: Sequence[QueuedStep], run: RunState) -> Omission | None:
        """Called before the first step of the queue is begun."""

    def step_omitted(self, step: QueuedStep, reason: str) -> None: ...

    def needs_whole_page(self, node: StepNode) -> bool:
        """Whether `check_target` needs more of the page than a pruned snapshot."""
        return False

    def explain_absence(self, step: QueuedStep, search: Search) -> Stop | None:
        """A reason for the target's absence that makes a repair pointless."""

    async def check_target(self, page: PageView) -> None:
        """Called once a target has been found. May raise a `Stop`."""

    def check_form(self, page: PageView, target: LiveElement, filled: Set[str]) -> Stop | None:
        """An objection to sending the form, given the refs of the fields that the run has filled."""

    async def page_checked(self, state: StepState) -> None:
        """Called when the page has passed its checks, even if the step is not going to be performed."""

    def check_action(self, state: StepState) -> Stop | None:
        """The last chance to object before the action."""

    def explain_stop(self, state: StepState, stop: Stop) -> Stop:
        return stop

    async def attempt_stopped(self, state: StepState, stop: Stop) -> None:
        """Called before a person is asked about the stop."""

    def person_answered(self, state: StepState, answer: Answer, seconds: float) -> None: ...

    def step_postponed(self, step: QueuedStep) -> None: ...

    def step_rehearsed(self, step: QueuedStep, back_to: QueuedStep) -> None:
        """A rehearsal has found a way to do the step, and the run goes on from an earlier one, or from that one."""

    async def step_ended(self, state: StepState, repair: NewVariant | None) -> None:
        """Called however the step ended, also if it stopped the run."""

    def interrupted(self) -> None:
        """The run was cancelled, or its browser has gone."""
