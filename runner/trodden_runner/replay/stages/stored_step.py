"""What the executor does at each stage of a stored step. The files beside this one have the details."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from trodden_runner.engine.command import Command
from trodden_runner.engine.executor import Performed
from trodden_runner.repair.search import Search
from trodden_runner.replay import by_hand
from trodden_runner.replay.plugin import Plugin
from trodden_runner.replay.runtime import Runtime
from trodden_runner.replay.stages import check_page, check_result, completion, held_commit, locate
from trodden_runner.replay.stages.permits import permit_by_hand
from trodden_runner.replay.state import StepState
from trodden_runner.traffic.guard import Permit
from trodden_taskgraph.format.base import names_in
from trodden_taskgraph.page import blockers


@dataclass(frozen=True)
class StoredStepStages:
    runtime: Runtime
    plugins: Sequence[Plugin]
    start: StepState
    search: Search | None  # None if the step has no target

    async def locate(self) -> StepState:
        return await locate.locate(self.runtime, self.plugins, self.start, self.search)

    async def check_page(self, state: StepState) -> tuple[StepState, Command | None]:
        state = state if state.ending else await check_page.check_page(self.runtime, self.plugins, state)
        if state.ending:
            return state, None
        state, command = await check_page.prepare_command(self.runtime, state)
        return state, await held_commit.hold(self.runtime, command) if self._is_held else command

    async def complete_action(self, state: StepState, performed: Performed) -> StepState:
        complete = held_commit.check_held if self._is_held else completion.complete_action
        return await complete(self.runtime, self.plugins, state, performed)

    async def check_result(self, state: StepState, performed: Performed) -> StepState:
        return state if self._is_held else await check_result.check_result(self.runtime, state, performed)

    @property
    def _is_held(self) -> bool:
        return self.runtime.job.dry_run and self.start.step.effect == "commit"


@dataclass(frozen=True)
class TakeOverStages:
    """A stored step that a person does in the window. It is journaled, guarded and judged like any other."""

    runtime: Runtime
    start: StepState
    uses: list[by_hand.Use] = field(default_factory=list)

    async def locate(self) -> StepState:
        return self.start

    async def check_page(self, state: StepState) -> tuple[StepState, Command]:
        runtime = self.runtime
        state = replace(state, before=await runtime.reader.read_page(notes=True))
        permit = permit_by_hand(runtime, state)
        return state, Command(
            state.step.action,
            state.run.values,
            permit=permit,
            dialog_handler=None,
            commit=check_page.journal_entry(runtime, state, permit),
            by_hand=self._wait_for_person,
        )

    async def _wait_for_person(self) -> None:
        await self.runtime.actor.show()
        async with by_hand.watching(self.runtime.reader, self.uses):
            await self.runtime.job.person.wait("Do this step in the browser window.")

    async def complete_action(self, state: StepState, performed: Performed) -> StepState:
        self.runtime.guard.grant(Permit())
        if performed.error:
            raise performed.error
        if state.step.action.do != "open" or names_in(state.step.action):
            return state
        # The person has opened the page by hand, so its URL may be a repair.
        page, status = await self.runtime.reader.read_page(notes=True), self.runtime.window.status
        if self.runtime.job.site.slot_of(page.url) and not blockers.is_missing(page, state.node.taught.tree, status):
            return replace(state.with_learned(moved_to=page), help=replace(state.help, guided=True))
        return state

    async def check_result(self, state: StepState, performed: Performed) -> StepState:
        state = await check_result.check_result(self.runtime, state, performed)
        return by_hand.as_repair(state, self.uses, performed.observed.exchanges)
