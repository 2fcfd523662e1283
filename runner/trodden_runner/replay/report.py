"""What a replay came to."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from trodden_runner.replay.state import StepState
from trodden_runner.replay.variants import NewVariant
from trodden_taskgraph import limits
from trodden_taskgraph.api.crowd import Proposal, StepResult
from trodden_taskgraph.contract.trail import Trail
from trodden_taskgraph.format.contract import Contract
from trodden_taskgraph.format.step import Step
from trodden_taskgraph.format.version import Version
from trodden_taskgraph.logins import log_ins
from trodden_taskgraph.sharing import crowd
from trodden_taskgraph.stops import LOST, Stop


@dataclass(frozen=True)
class Report:
    version: Version
    steps: Sequence[StepState]  # in the order in which they ended
    repairs: Sequence[NewVariant]
    values: Mapping[str, str]  # without secrets
    outputs: dict[str, Any]
    committed: Sequence[int]  # the numbers of the commits that may have been sent
    failed_hints: Sequence[str]
    proved: bool  # it was a real run, and every step passed its checks
    cut_short: str  # why a validation run ended before the first commit
    stop: Stop | None
    stopped_at: int  # an index
    accepted_presets: Sequence[tuple[int, str]] = ()  # each with its step's number
    trail: Trail = field(default_factory=Trail)

    @cached_property
    def by_index(self) -> dict[int, StepState]:
        """Each step that ended; of a step in a loop, its first round."""
        return {state.queued.index: state for state in reversed(self.steps)}

    @property
    def locked_out(self) -> bool:
        """Whether a validation run ended because it could not log in."""
        sends = {one.sends for one in log_ins(self.version)}
        return any(state.cut_short and state.queued.index in sends for state in self.steps[-1:])

    def proved_repairs(self) -> list[NewVariant]:
        """The variants to store: the new ones and, after a real run, those that only a validation run had proved."""
        if not self.proved:
            # Only its request can confirm a commit that an unverified repair led to, and a validation run sends none.
            return [
                one
                for one in self.repairs
                if not (one.state.located.followed_unverified and one.state.step.effect == "commit")
            ]
        confirmed = [
            NewVariant(state, variant.replace(provisional=None), "")
            for _, state in sorted(self.by_index.items())
            for variant in state.followed
            if variant.provisional
        ]
        return [*confirmed, *self.repairs]

    def proved_contracts(self) -> list[tuple[int, Step, Contract]]:
        """The contracts to store, each with its step and that step's index."""
        steps = sorted(pair for pair in self.by_index.items() if self.proved or pair[1].help.accepted)
        return [(index, state.step, state.learned.contract) for index, state in steps if state.learned.contract]

    def stopped_by(self, stop: Stop) -> "Report":
        """The same report, with a stop that came from outside the run or that replaces its own."""
        unfinished = (index for index in range(len(self.version.body)) if index not in self.by_index)
        return replace(self, stop=stop, stopped_at=self.stopped_at if self.stop else next(unfinished, 0))

    def for_hub(self) -> dict[str, Any]:
        """The fields of a `RunReport`, before they are anonymized."""
        repairs = () if self.stop else self.proved_repairs()
        proposals = [
            Proposal(step=one.index + 1, variant=one.variant, follows=_hint_proved(one))
            for one in repairs
            if crowd.differs_from_taught(one.state.node, one.variant)
        ]
        # A later step may have a break of its own, and new terms or a wrong value are no fault of the way there.
        stopped = self.by_index.get(self.stopped_at) if self.stop and self.stop.kind in LOST else None
        failed = [*self.failed_hints, *([stopped.located.hint.id] if stopped and stopped.located.hint else [])]
        return {
            "steps": list(map(self._step_result, range(len(self.version.body)))),
            # A value that names no row is this user's mistake, and says nothing about the site.
            "stop": self.stop and ("value-not-accepted" if self.stop.about_values else self.stop.kind),
            "repairs": proposals[: limits.REPAIRS_PER_REPORT],
            "failed": list(dict.fromkeys(failed))[: limits.REPAIRS_PER_REPORT],
        }

    def _step_result(self, index: int) -> StepResult:
        if self.stop and index == self.stopped_at:
            return "stopped"
        if (state := self.by_index.get(index)) is None:
            return "unseen"
        repaired = any(one.index == index for one in self.repairs)
        return "adapted" if repaired or state.followed or state.variant is not state.node.taught else "followed"


def _hint_proved(repair: NewVariant) -> str | None:
    """The id of the hint that the repair followed. If it went another way after all, it is a new repair."""
    hint = repair.state.located.hint
    return hint.id if hint and crowd.is_same_way(hint.variant, repair.variant) else None
