"""Takes a screenshot of the page at a stop and, if asked to, at every step."""

from collections.abc import Callable

from trodden_runner.replay.plugin import Plugin
from trodden_runner.replay.runtime import Runtime
from trodden_runner.replay.state import StepState
from trodden_runner.replay.variants import NewVariant
from trodden_taskgraph.snapshot import LiveElement


class Screenshots(Plugin):
    def __init__(self, runtime: Runtime, keep_step: Callable[[int, bytes], None] | None) -> None:
        super().__init__(runtime)
        self._keep_step = keep_step
        self.at_stop: bytes | None = None

    async def page_checked(self, state: StepState) -> None:
        if state.located.found:
            await self._take(state, state.located.found.element)

    async def step_ended(self, state: StepState, repair: NewVariant | None) -> None:
        if state.stop:
            self.at_stop = await self.runtime.screenshot()
        elif state.ending == "done" and state.acted and not state.step.target:
            await self._take(state, None)

    async def _take(self, state: StepState, target: LiveElement | None) -> None:
        if self._keep_step and (image := await self.runtime.outlined_screenshot(target)):
            self._keep_step(state.queued.number, image)
