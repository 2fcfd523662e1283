"""The step executor. Replay, import, the agent and a person's take-over all perform their steps through it."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Protocol, TypeVar

from trodden_runner.browser.actor import PageActor
from trodden_runner.browser.errors import PageError, Stale
from trodden_runner.browser.reader import PageReader
from trodden_runner.engine.actions import load_actions
from trodden_runner.engine.command import ActionResult, Command, JournalEntry, Tools, perform
from trodden_runner.engine.observations import Observations
from trodden_runner.engine.waiting import LastAction, Waiter
from trodden_runner.engine.widgets import Widgets
from trodden_runner.traffic.guard import Guard
from trodden_taskgraph.format.actions import Action, Read
from trodden_taskgraph.stops import Stop

T = TypeVar("T")

StepError = Stop | PageError


@dataclass(frozen=True)
class Performed:
    """A command that has been carried out, or has failed part of the way."""

    command: Command
    observed: Observations
    result: ActionResult = field(default_factory=ActionResult)
    error: StepError | None = None


class Stages(Protocol[T]):
    """The stages in which a stored, an imported and a proposed step differ.

    `T` is an immutable value that says how far the step has come. Each stage returns a new one, or raises.
    """

    async def locate(self) -> T:
        """Finds the step's target."""

    async def check_page(self, step: T) -> tuple[T, Command | None]:
        """Decides whether to act on the page as it is. With no command, the step ends here."""

    async def complete_action(self, step: T, performed: Performed) -> T:
        """Waits for what the action should set off. It is also called if the action failed, and then raises."""

    async def check_result(self, step: T, performed: Performed) -> T:
        """Judges what came of the action. `performed.error` is set if the step failed after its commit had left."""


class Executor:
    def __init__(self, reader: PageReader, guard: Guard) -> None:
        load_actions()
        self._window, self._guard, actor = reader.window, guard, PageActor(reader)
        waiter = Waiter(reader)
        self.tools = Tools(reader, actor, Widgets(reader, actor, waiter), waiter, guard.site, guard.secrets)
        self._last: LastAction | None = None

    async def wait_for_last_action(self, following: Action | None) -> None:
        """Waits for the timers and requests that the last action has set off. Call it before the next is located."""
        if last := self._last:
            with suppress(Stale):  # a new page has come
                await self.tools.waiter.wait(last, following)
            self._last = None if isinstance(following, Read) else last

    async def execute(self, stages: Stages[T]) -> tuple[T | None, StepError | None]:
        """Makes one attempt at a step. Returns the value of the last stage that finished, and the error if any."""
        step: T | None = None
        try:
            step = await stages.locate()
            step, command = await stages.check_page(step)
            if command:
                step, performed = await self._act(stages, step, command)
                step = await stages.check_result(step, performed)
        except (Stop, PageError) as error:
            return step, error
        return step, None

    async def perform(self, command: Command) -> ActionResult:
        """Does just the action, under the guard's current permit. A stage uses it to type again or to read on."""
        return await perform(command.action, command, self.tools) or ActionResult()

    async def _act(self, stages: Stages[T], step: T, command: Command) -> tuple[T, Performed]:
        window, commit = self._window, command.commit
        self._guard.grant(command.permit)
        if commit:
            commit.write()
        usual_handler, window.dialog_handler = window.dialog_handler, command.dialog_handler
        try:
            performed = await self._attempt_action(command)
            try:
                return await stages.complete_action(step, performed), replace(performed, error=None)
            except (Stop, PageError) as error:
                self._guard.end_step()  # or a late write could leave after its entry was withdrawn
                if commit and _may_have_left(commit, performed.observed, error):
                    return step, replace(performed, error=error)
                if commit:
                    commit.withdraw()
                raise
        finally:
            window.dialog_handler = usual_handler

    async def _attempt_action(self, command: Command) -> Performed:
        observed = Observations(self._window)
        if command.action.changes_page:
            fetches = command.stored.node.taught.fetches if command.stored else None
            self._last = LastAction(command.action, observed.began, command.values, fetches)
        try:
            result = await (command.by_hand() if command.by_hand else self.perform(command))
        except (Stop, PageError) as error:
            return Performed(command, observed, error=error)
        return Performed(command, observed, result or ActionResult())


def _may_have_left(commit: JournalEntry, observed: Observations, error: StepError) -> bool:
    return (isinstance(error, Stop) and error.kind == "result-unknown") or any(map(commit.is_write, observed.exchanges))
