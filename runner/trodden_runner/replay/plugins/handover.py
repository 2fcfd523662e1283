"""Notes what the browser has stored once a batch's row is logged in, and watches for the work of earlier rows."""

from collections.abc import Callable, Mapping

from trodden_runner.browser.reuse import Storage, storage_of
from trodden_runner.ports import Answer
from trodden_runner.repair.view import PageView
from trodden_runner.replay.plugin import Plugin
from trodden_runner.replay.runtime import Runtime
from trodden_runner.replay.state import StepState
from trodden_runner.replay.variants import NewVariant
from trodden_taskgraph.format.actions import Read
from trodden_taskgraph.stops import Stop

# Given a step's index, its page's text and this row's values.
ShowsEarlierRow = Callable[[int, str, Mapping[str, str]], bool]


class Handover(Plugin):
    def __init__(self, runtime: Runtime, start: Storage, shows_earlier_row: ShowsEarlierRow | None) -> None:
        super().__init__(runtime)
        self.logged_in = start
        self.found_leftover = False
        self._shows_earlier_row = shows_earlier_row
        self._log_in = next((one.steps for one in runtime.log_ins), range(0))
        self._is_outdated = False

    async def page_checked(self, state: StepState) -> None:
        if self._is_outdated and state.queued.index not in self._log_in:
            self.logged_in, self._is_outdated = await storage_of(self.runtime.window), False
        step = state.step
        if state.page and (step.effect == "commit" or step.download or isinstance(step.action, Read)):
            await self._check_for_leftovers(state.queued.index, state.page)

    def person_answered(self, state: StepState, answer: Answer, seconds: float) -> None:
        self._is_outdated |= state.stop is not None and state.stop.kind in ("log-in-needed", "bot-check")

    async def step_ended(self, state: StepState, repair: NewVariant | None) -> None:
        self._is_outdated |= state.acted and state.queued.index in self._log_in

    async def _check_for_leftovers(self, index: int, page: PageView) -> None:
        if not self._shows_earlier_row or self.runtime.journal.sent:
            return
        snapshot = page.snapshot
        if page.pruned or page.step.effect != "commit":
            snapshot = await self.runtime.reader.read_page(notes=True)
        texts = [note.text for note in snapshot.notes]
        texts += (text for one in snapshot.elements for text in (one.title, one.value, *one.nearby))
        if self._shows_earlier_row(index, "\n".join(texts), page.values):
            self.found_leftover = True
            raise Stop("log-in-needed", "that the page shows a value of an earlier row")
