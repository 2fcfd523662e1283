"""The steps that a run has yet to do. Loops are unrolled, and conditions decided, as the run comes to them."""

import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import takewhile
from typing import Any

from trodden_runner.replay.checkpoints import Checkpoint
from trodden_runner.replay.plugin import Omission
from trodden_runner.replay.runtime import Runtime
from trodden_runner.replay.state import QueuedStep, Round, RunState
from trodden_taskgraph.format.blocks import REMARK, Each, If
from trodden_taskgraph.format.describe import describe_block
from trodden_taskgraph.format.step import Variant
from trodden_taskgraph.format.version import StepNode, Version, outputs_of
from trodden_taskgraph.logins import log_ins
from trodden_taskgraph.page.columns import column_named
from trodden_taskgraph.stops import Stop
from trodden_taskgraph.text import template
from trodden_taskgraph.values import conditions


class StepQueue:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime, self._job = runtime, runtime.job
        self.steps = [QueuedStep(index, node) for index, node in enumerate(runtime.job.version.body)]
        self.gathered = defaultdict[str, list[Any]](list)  # the outputs of steps in loops
        self._items_seen = Counter[str]()  # equal items each get a round
        self._round_outputs: dict[Round, dict[str, Any]] = {}  # of the rounds that have begun
        self._committed: set[Round] = set()
        self._resumed_after: QueuedStep | None = None

    def resolve(self, run: RunState) -> Omission | None:
        """Unrolls the loops that begin at the first step. Returns the steps at the front that are not to be done."""
        if self._job.resume and self._resumed_after is None:
            self._skip_to(self._job.resume, run)
        first, loops = self.steps[0], 0
        if first == self._resumed_after:
            return None
        for depth, block in enumerate(first.node.within):
            if isinstance(block, If):
                if not self._holds(block, first, run):
                    return self._omit_block(depth, f"the branch is not taken ({describe_block(block)})")
            elif (loops := loops + 1) > len(first.rounds):
                items = _items(block, run.outputs.get(block.over))[: 1 if self._job.validation else None]
                if not items:
                    return self._omit_block(depth, f"there is nothing in {{{block.over}}}")
                self._unroll(self._block(depth), items)
                return self.resolve(run)
        return self._done_by_earlier_run(first)

    def upcoming(self, values: Mapping[str, str]) -> list[tuple[int, StepNode]]:
        """The steps after the first, without those that are already known not to be done."""
        first = self.steps[0]

        def comes(step: QueuedStep) -> bool:
            branches = (one for one in step.node.within if isinstance(one, If) and one.test in ("is", "contains"))
            undecided = set(step.node.taken) - first.items.keys()
            taken = undecided or all(
                not conditions.can_judge(one, values) or conditions.holds(one, values, self._job.today)
                for one in branches
            )
            return bool(taken) and step.rounds == first.rounds[: len(step.rounds)]

        return [(step.index, step.node) for step in self.steps[1:] if comes(step)]

    def postpone(self, in_favour_of: int) -> None:
        self.steps[0] = replace(self.steps[0], postponed=True)
        position = next(place for place, one in enumerate(self.steps) if one.index == in_favour_of)
        assert self.steps[position].node.step.effect != "commit", "a commit must follow all that it sends"
        self.steps.insert(0, self.steps.pop(position))

    def follow(self, again: Sequence[QueuedStep], order: Sequence[int]) -> list[QueuedStep]:
        """Queues steps that have been done for a second time, and puts those with these indexes in this order."""
        self.steps[:0] = again
        places = [next(n for n, one in enumerate(self.steps) if one.index == index) for index in order]
        steps = [
            replace(self.steps[place], postponed=any(other > index for other in order[:turn]))
            for turn, (index, place) in enumerate(zip(order, places, strict=True))
        ]
        for place, step in zip(sorted(places), steps, strict=True):
            self.steps[place] = step
        return steps

    def learn(self, index: int, variant: Variant) -> None:
        """Gives a loop's later rounds a repair that took a rehearsal, so that they need none."""
        for place, step in enumerate(self.steps):
            if step.index == index:
                self.steps[place] = replace(step, node=step.node.replace(variants=(*step.node.variants, variant)))

    def finish(self, run: RunState) -> RunState:
        """Takes the first step off the queue, now that it is done."""
        step = self.steps.pop(0)
        self._gather(step, run)
        if self._runtime.journal.is_sent(step):
            self._committed.update(step.rounds)
        return self._close_rounds(step, run)

    def omit(self, steps: Sequence[QueuedStep], run: RunState) -> RunState:
        for step in steps:
            self.steps.remove(step)
        return self._close_rounds(steps[-1], run)

    def outputs_of_rounds(self, step: QueuedStep) -> list[dict[str, Any]]:
        return [self._round_outputs[one] for one in step.rounds]

    def _gather(self, step: QueuedStep, run: RunState) -> None:
        for name in outputs_of(step.node.step) if step.rounds else ():
            if name in run.outputs:
                self.gathered[name].append(run.outputs[name])
                self._round_outputs[step.rounds[-1]][name] = run.outputs[name]

    def _skip_to(self, checkpoint: Checkpoint, run: RunState) -> None:
        """Drops the steps before an earlier run's commit, except log-ins. The commit stays, for `Resuming` to omit."""
        index, all_steps = checkpoint.index_in(self._job.version), list(self.steps)
        while self.steps:
            first = self.steps[0]
            keys = [one.key for one in first.rounds]
            if first.index == index and keys == list(checkpoint.rounds):
                break
            loops = [(depth, one) for depth, one in enumerate(first.node.within) if isinstance(one, Each)][len(keys) :]
            on_the_way = loops and keys == list(checkpoint.rounds[: len(keys)])
            if on_the_way and (items := _items(loops[0][1], run.outputs.get(loops[0][1].over))):
                self._unroll(self._block(loops[0][0]), items)
            else:
                self.steps.pop(0)
        else:
            self.steps = all_steps
            raise Stop(
                "left-to-person", "that the run cannot go on: the task's loops have been edited since it stopped"
            )
        self._resumed_after = commit = self.steps[0]
        self.gathered.update({name: list(values) for name, values in checkpoint.gathered.items()})
        self._round_outputs.update(zip(commit.rounds, map(dict, checkpoint.round_outputs), strict=True))
        self._committed.update(commit.rounds)
        self._gather(commit, run)
        self.steps[:0] = _log_in_steps(self._job.version, all_steps[: commit.index])

    def _close_rounds(self, step: QueuedStep, run: RunState) -> RunState:
        """Ends the rounds that this step was the last of."""
        if not step.rounds:
            return run
        following, values, outputs = self.steps[0].rounds if self.steps else (), dict(run.values), dict(run.outputs)
        for ended in (one for one in reversed(step.rounds) if one not in following):
            if ended in self._committed:
                self._runtime.journal.round_done(ended.key, self._runtime.secrets.scrubbed(self._round_outputs[ended]))
            # What one round has read must not be mistaken for the next one's.
            for name in (*ended.item, *ended.outputs):
                values.pop(name, None)
                outputs.pop(name, None)
        if not following:
            outputs.update(self.gathered)
        return replace(run, values=values, outputs=outputs)

    def _block(self, depth: int) -> list[QueuedStep]:
        """The steps at the front that are in the first step's block of this depth, and in the same round."""
        first = self.steps[0]
        blocks, loops = first.node.within[: depth + 1], sum(isinstance(one, Each) for one in first.node.within[:depth])

        def inside(step: QueuedStep) -> bool:
            return step.node.within[: depth + 1] == blocks and step.rounds[:loops] == first.rounds[:loops]

        return list(takewhile(inside, self.steps))

    def _omit_block(self, depth: int, reason: str) -> Omission:
        # Inside a loop this may happen in every round, so it is not reported.
        return Omission(self._block(depth), reason, reported=0 if self.steps[0].rounds else 1)

    def _holds(self, block: If, step: QueuedStep, run: RunState) -> bool:
        values = {**dict.fromkeys(self._job.version.outputs, ""), **run.values, **step.items}
        # A validation run that lacks the value goes on, and ends at the step that needs it.
        if not conditions.can_judge(block, values):
            return True
        return conditions.holds(block, values, self._job.today, step.node.taught.tree.language)

    def _unroll(self, block: list[QueuedStep], items: list[dict[str, str]]) -> None:
        self._job.budget.spend(len(items))
        outer, unrolled = block[0].rounds, list[QueuedStep]()
        outputs = tuple(name for one in block for name in outputs_of(one.node.step))
        # A round is identified by what it commits, and not by its position, which editing other steps may change.
        commits = [one.node.step.digest() for one in block if one.node.step.effect == "commit"]
        for item in items:
            self._items_seen[text := json.dumps([[one.key for one in outer], commits, item], sort_keys=True)] += 1
            key = hashlib.sha256(f"{text} {self._items_seen[text]}".encode()).hexdigest()[:32]
            unrolled += (replace(one, rounds=(*outer, Round(key, item, outputs))) for one in block)
        self.steps[: len(block)] = unrolled

    def _done_by_earlier_run(self, step: QueuedStep) -> Omission | None:
        """A run that goes on from a failed one does not commit again what that one did."""
        finished = self._job.finished_rounds
        for new in (one for one in step.rounds if one not in self._round_outputs):
            self._round_outputs[new] = {}
            if new.key in finished:
                for name, value in finished[new.key].items():
                    self.gathered[name].append(value)
                return Omission([one for one in self.steps if new in one.rounds], "an earlier run has done this round")
        return None


def _log_in_steps(version: Version, done: Sequence[QueuedStep]) -> list[QueuedStep]:
    """Those of the steps that a new window must repeat to be logged in. None of them is a commit."""
    first_commit = next(index for index, node in enumerate(version.body) if node.step.effect == "commit")
    needed = set[int]()
    for steps in (one.steps for one in log_ins(version) if one.steps.stop <= len(done)):
        if steps.stop <= first_commit:
            needed.update(range(steps.stop))  # with the way to the log-in page
        elif version.body[steps.start].step.action.do == "open":
            needed.update(steps)
    plain = (one for one in done if not any(isinstance(block, Each) for block in one.node.within))
    return [one for one in plain if one.index in needed and one.node.step.effect != "commit"]


def _items(loop: Each, source: Any) -> list[dict[str, str]]:
    """The values for each round, from the list or table that was read."""
    rows: list[Any] = [source] if isinstance(source, str) else list(source or ())
    rows = [row for row in rows if not (isinstance(row, dict) and row.keys() == {REMARK})]
    if not any(isinstance(row, dict) for row in rows):
        return [dict.fromkeys(loop.take, str(row)) for row in rows]
    headers = list(dict.fromkeys(header for row in rows for header in row))
    wanted = {name: template.render(column, {}) for name, column in loop.take.items()}
    columns = {name: column_named(headers, column, list(wanted.values())) for name, column in wanted.items()}
    return [{name: row.get(column, "") for name, column in columns.items()} for row in rows if any(row.values())]
