"""The steps that a run has yet to do. Loops are unrolled, and branches decided, as the run comes to them."""

import hashlib
import json
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import takewhile
from typing import Any

from trodden_runner.replay.context import Context, Round, Way
from trodden_taskgraph.format.blocks import REMARK, Each, If
from trodden_taskgraph.format.describe import describe_block
from trodden_taskgraph.format.version import StepNode, outputs_of
from trodden_taskgraph.match.likeness import text_similarity
from trodden_taskgraph.match.rows import folded
from trodden_taskgraph.stops import Stop
from trodden_taskgraph.store.history.runs import ROUND_DONE, Attempt
from trodden_taskgraph.text import template
from trodden_taskgraph.values import conditions

RENAMED = 0.6  # a header that holds the taught one, or says the same in other words


def _column(headers: Sequence[str], wanted: str, others: Sequence[str]) -> str:
    exact = [one for one in headers if folded(one) == folded(wanted)]
    akin = [one for one in headers if text_similarity(one, wanted) >= RENAMED and one not in others]
    if len(found := exact or akin) != 1:
        raise Stop(
            "meaning-changed", f"a table with the columns {', '.join(headers)}", expected=f"the column '{wanted}'"
        )
    return found[0]


def _items(loop: Each, source: Any) -> list[dict[str, str]]:
    rows: list[Any] = [source] if isinstance(source, str) else list(source or ())
    rows = [row for row in rows if not (isinstance(row, dict) and row.keys() == {REMARK})]
    if not any(isinstance(row, dict) for row in rows):
        return [dict.fromkeys(loop.take, str(row)) for row in rows]
    headers = list(dict.fromkeys(header for row in rows for header in row))
    wanted = {name: template.render(column, {}) for name, column in loop.take.items()}
    columns = {name: _column(headers, column, list(wanted.values())) for name, column in wanted.items()}
    filled = (row for row in rows if any(row.values()))
    return [{name: row.get(column, "") for name, column in columns.items()} for row in filled]


class Agenda:
    def __init__(self, context: Context, ways: Sequence[Way], passed: Callable[[Way, str], None]) -> None:
        """`passed` is told of steps that are not to be done, and why."""
        self._context, self._passed = context, passed
        self._seen = Counter[str]()  # equal items each get a round
        self.queue = list(ways)
        self.every = list(ways)  # with those of later rounds
        self.gathered: dict[str, list[Any]] = {}  # the outputs of steps in loops

    def settle(self) -> bool:
        """Whether the first in the queue is a step to do now. If not, the queue has been changed."""
        way, loops = self.queue[0], 0
        self._context.values.update(way.items)
        for depth, block in enumerate(way.node.within):
            if isinstance(block, If):
                if not self._holds(block, way):
                    self._pass(self._block(depth), f"the branch is not taken ({describe_block(block)})")
                    return False
            elif (loops := loops + 1) > len(way.rounds):
                self._unroll(block, self._block(depth))
                return False
        return not self._done_before(way)

    def _block(self, depth: int) -> list[Way]:
        first = self.queue[0]
        blocks, loops = first.node.within[: depth + 1], sum(isinstance(one, Each) for one in first.node.within[:depth])
        return list(
            takewhile(
                lambda one: one.node.within[: depth + 1] == blocks and one.rounds[:loops] == first.rounds[:loops],
                self.queue,
            )
        )

    def _holds(self, block: If, way: Way) -> bool:
        context = self._context
        values = dict.fromkeys(context.job.version.outputs, "") | context.values
        # A check that lacks the value goes on, to where it ends for want of it.
        if not conditions.can_judge(block, values):
            return True
        return conditions.holds(block, values, context.job.today, way.node.taught.tree.language)

    def _pass(self, ways: list[Way], why: str, news: bool = False) -> None:
        """A branch in a loop may be passed over many times, which is no news."""
        del self.queue[: len(ways)]
        for way in ways:
            way.passed = True
        if news or not ways[0].rounds:
            self._passed(ways[0], why)
        self.close(ways[-1])

    def _unroll(self, loop: Each, block: list[Way]) -> None:
        job, outer = self._context.job, block[0].rounds
        items = _items(loop, self._context.outputs.get(loop.over))[: 1 if job.validation else None]
        if not items:
            self._pass(block, f"there is nothing in {{{loop.over}}}")
            return
        job.budget.spend(len(items))
        # A round is known by what it commits, and not by its place, which an edit of other steps may change.
        deeds, unrolled = [way.node.step.digest() for way in block if way.node.step.effect == "commit"], list[Way]()
        for item in items:
            self._seen[text := json.dumps([[one.key for one in outer], deeds, item], sort_keys=True)] += 1
            turn = Round(hashlib.sha256(f"{text} {self._seen[text]}".encode()).hexdigest()[:32], item)
            ways = [Way(one.index, one.node) for one in block] if unrolled else block
            for way in ways:
                way.rounds = (*outer, turn)
            turn.ways = ways
            unrolled += ways
        self.every += unrolled[len(block) :]
        self.queue[: len(block)] = unrolled

    def _done_before(self, way: Way) -> bool:
        """A run that goes on from a failed one does not commit again what that one did."""
        earlier = self._context.job.rounds
        for turn in (one for one in way.rounds if not one.entered):
            turn.entered = True
            if turn.key in earlier.finished:
                for name, value in earlier.finished[turn.key].items():
                    self.gathered.setdefault(name, []).append(value)
                ways = [one for one in self.queue if turn in one.rounds]
                self._pass(ways, "an earlier run has done this round", news=True)
                return True
            if turn.key in earlier.begun:
                said = ", ".join(turn.item.values())
                raise Stop(
                    "result-unknown",
                    f"that an earlier run got part of the way through '{said}'; --again starts it anew",
                )
        return False

    def upcoming(self) -> list[tuple[int, StepNode]]:
        """The steps after the first, as far as it is known that they will be done."""
        first, values, today = self.queue[0], self._context.values, self._context.job.today

        def comes(way: Way) -> bool:
            branches = (one for one in way.node.within if isinstance(one, If) and one.test in ("is", "contains"))
            undecided = set(way.node.taken) - first.items.keys()
            taken = undecided or all(
                not conditions.can_judge(one, values) or conditions.holds(one, values, today) for one in branches
            )
            return bool(taken) and way.rounds == first.rounds[: len(way.rounds)]

        return [(way.index, way.node) for way in self.queue[1:] if comes(way)]

    def put_first(self, index: int) -> None:
        way = next(one for one in self.queue if one.index == index)
        self.queue.remove(way)
        self.queue.insert(0, way)

    def done(self) -> Way:
        way, outputs = self.queue.pop(0), self._context.outputs
        for name in outputs_of(way.node.step) if way.rounds else ():
            if name in outputs:
                self.gathered.setdefault(name, []).append(outputs[name])
                way.rounds[-1].outputs[name] = outputs[name]
        return way

    def close(self, way: Way) -> None:
        """Ends the rounds that this step was the last of."""
        context, following = self._context, self.queue[0].rounds if self.queue else ()
        for turn in (one for one in reversed(way.rounds) if one not in following):
            if any(one.armed for one in turn.ways):
                kept = context.secrets.scrubbed(turn.outputs)
                context.job.journal([Attempt(0, ROUND_DONE, None, {"round": turn.key, "outputs": kept})])
            # What one round has read must not pass for the next one's.
            for name in (*turn.item, *(name for one in turn.ways for name in outputs_of(one.node.step))):
                context.values.pop(name, None)
                context.outputs.pop(name, None)
        if way.rounds and not following:
            context.outputs.update(self.gathered)
