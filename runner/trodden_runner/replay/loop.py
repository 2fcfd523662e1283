"""The step loop: takes the steps of a job from the queue one by one, until they are done or one stops."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from trodden_runner.browser.errors import Closed, PageError
from trodden_runner.repair.proposals import Route
from trodden_runner.replay import missing_values
from trodden_runner.replay.calling import call_task
from trodden_runner.replay.checkpoints import Reopenable
from trodden_runner.replay.entries import Entries
from trodden_runner.replay.plugin import Omission, Plugin
from trodden_runner.replay.queue import StepQueue
from trodden_runner.replay.rehearsals import Rehearsals
from trodden_runner.replay.report import Report
from trodden_runner.replay.runtime import Runtime
from trodden_runner.replay.state import Help, QueuedStep, RunState, StepState
from trodden_runner.replay.step import run_step
from trodden_runner.replay.variants import NewVariant, new_variant
from trodden_taskgraph.contract.trail import Trail
from trodden_taskgraph.format.actions import Call
from trodden_taskgraph.format.describe import describe_element
from trodden_taskgraph.match.query import bind
from trodden_taskgraph.stops import Stop
from trodden_taskgraph.store.history.runs import Attempt


class Replay:
    def __init__(self, runtime: Runtime, plugins: Sequence[Plugin]) -> None:
        self.runtime, self._plugins, self._queue = runtime, plugins, StepQueue(runtime)
        self._run = RunState(
            {name: one for name, one in runtime.job.values.items() if name not in runtime.secrets.names}
        )
        self._ended: list[tuple[StepState, NewVariant | None]] = []
        self._cut_short = ""
        self._earlier_help: dict[QueuedStep, Help] = {}  # for steps that were postponed
        reopenable = Reopenable(runtime.window.traffic.exchanges)
        self._entries = Entries(runtime, self._queue, reopenable)
        self._rehearsals = Rehearsals(runtime, self._queue, reopenable)
        runtime.journal.describe = lambda step: self._entries.before_sending(step, self._run)
        if checkpoint := runtime.job.resume:
            # A page that is opened anew may not be in the state that it had, so commits may send only what was taught.
            values = {**self._run.values, **checkpoint.values}
            self._run = RunState(
                values, checkpoint.outputs, trail=Trail(committed=True), record_picked=True, followed_unverified=True
            )
        runtime.rules.follow(self._run.values, self._run.trail)

    async def run(self) -> Report:
        try:
            while self._queue.steps and await self._advance():
                pass
        except (asyncio.CancelledError, Closed):
            for plugin in self._plugins:
                plugin.interrupted()
            raise
        finally:
            await self._rehearsals.close()
        return self.report()

    async def _advance(self) -> bool:
        """Deals with the front of the queue. False if the run ends there."""
        runtime, queue = self.runtime, self._queue
        try:
            if omission := await self._next_omission():
                self._omit(omission)
                return True
            state = StepState(queue.steps[0], self._run, help=self._earlier_help.get(queue.steps[0], Help()))
            if reason := missing_values.why_not_searchable(runtime, state):
                self._cut_short = reason
                return False
            self._entries.step_began()
            if isinstance(state.step.action, Call):
                state = await call_task(runtime, state, state.step.action)
            else:
                upcoming, rehearse = queue.upcoming(self._run.values), partial(self._rehearsals.rehearse, state)
                state = await run_step(runtime, self._plugins, state, upcoming, rehearse)
            if state.route:
                await self._go_back(state, state.route)
                return True
        except (Stop, PageError) as error:
            stop = error if isinstance(error, Stop) else runtime.stop_for(queue.steps[0], error)
            state = StepState(queue.steps[0], self._run).stopped(stop)

        before, self._run = self._run, state.run
        if state.ending == "later":
            for plugin in self._plugins:
                plugin.step_postponed(state.queued)
            self._earlier_help[state.queued] = Help(guided=state.help.guided, needed=state.help.needed)
            queue.postpone(in_favour_of=state.first)
            return True
        self._rehearsals.step_ended(state, before)
        await self._end_step(state)
        return state.ending not in ("stopped", "checked")

    async def _go_back(self, state: StepState, route: Route) -> None:
        self._run, again = await self._rehearsals.go_back(route, state.run)
        self._ended = [one for one in self._ended if one[0].queued not in again]
        for plugin in self._plugins:
            plugin.step_rehearsed(state.queued, (again or [state.queued])[0])

    async def _next_omission(self) -> Omission | None:
        if omission := self._queue.resolve(self._run):
            return omission
        self._run = self._run.with_values(self._queue.steps[0].items)
        for plugin in self._plugins:
            if omission := await plugin.omit(self._queue.steps, self._run):
                return omission
        return None

    def _omit(self, omission: Omission) -> None:
        for place, step in enumerate(omission.steps[: omission.reported]):
            reason = "" if place else omission.reason
            evidence = {"reason": reason} if reason else {}
            self.runtime.journal.unstored.append(Attempt(step.number, omission.result, None, evidence))
            for plugin in self._plugins:
                plugin.step_omitted(step, reason)
        self._run = self._queue.omit(omission.steps, self._run)

    async def _end_step(self, state: StepState) -> None:
        was_sent, target = self.runtime.journal.is_sent(state.queued), state.node.taught.target
        if state.stop and target and not (state.stop.expected or state.stop.table or was_sent):
            in_row = state.step.target is not None and bool(state.step.target.row)
            state.stop.expected = describe_element(bind(target.element, state.run.values), placed=not in_row)
        if was_sent:
            self.runtime.journal.ended(state, self._entries.checkpoint_after(state))
        repair = None if state.stop else new_variant(self.runtime, state)
        self.runtime.journal.unstored.append(self._attempt(state, repair))
        self._ended.append((state.summary(), repair))
        if state.ending == "checked":
            self._cut_short = state.cut_short or state.run.incomplete
        if not state.stop:
            self._run = self._queue.finish(self._run)
        if repair and repair.variant.rehearsed:
            self._queue.learn(repair.index, repair.variant)
        for plugin in self._plugins:
            await plugin.step_ended(state, repair)

    def _attempt(self, state: StepState, repair: NewVariant | None) -> Attempt:
        """The step's entry in the record of the run."""
        result, located = state.stop.kind if state.stop else str(state.ending), state.located
        evidence: dict[str, Any] = {"reason": state.reason} if state.reason else {}
        if located.found:
            evidence |= {"change": located.change}
        if repair:
            evidence |= {"repair": repair.summary, "source": repair.source}
        variant_id = None if located.capture else state.variant.digest()
        return Attempt(state.queued.number, result, variant_id, self.runtime.secrets.scrubbed(evidence))

    def report(self) -> Report:
        """What has happened so far. It can be asked for after the run was interrupted too."""
        runtime, run = self.runtime, self._run
        # Later steps can change a repair: by typing its value again, or by reading a value that its page showed.
        repairs = (
            repair if state.queued.rounds or state.stop else new_variant(runtime, replace(state, run=run))
            for state, repair in self._ended
        )
        distinct = {(one.index, one.summary): one for one in repairs if one}
        steps = [state for state, _ in self._ended]
        stopped = next((state for state in steps[-1:] if state.stop), None)
        return Report(
            runtime.job.version,
            steps,
            sorted(distinct.values(), key=lambda one: one.index),
            run.values,
            {**run.outputs, **self._queue.gathered},
            committed=[step.number for step in runtime.journal.sent],
            failed_hints=runtime.failed_hints,
            proved=not self._queue.steps and not runtime.job.dry_run,
            cut_short=self._cut_short,
            stop=stopped.stop if stopped else None,
            stopped_at=stopped.queued.index if stopped else 0,
            accepted_presets=list(dict.fromkeys(run.accepted_presets.values())),
            trail=run.trail,
        )
