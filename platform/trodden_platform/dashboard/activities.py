"""Runs and teachings started from the dashboard. Each is its runner's `Person`, and holds a prompt until answered."""

import asyncio
import logging
import os
import secrets
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, cast

from trodden_runner.browser.mirror import Mirror
from trodden_runner.browser.popups import Popup
from trodden_runner.ports import Answer, Choice, Decision, Draft, Progress, Proposal, Question
from trodden_taskgraph.errors import BadInput, TroddenError
from trodden_taskgraph.format.version import Parameter

MOST_AT_ONCE = 4  # each one has its own browser
MOST_KEPT = 50
STOP_SECONDS = 15

Kind = Literal["proposal", "question", "confirm", "supply", "wait", "review", "dialog", "files", "popup"]

log = logging.getLogger("trodden.ui")


@dataclass(eq=False)
class Prompt:
    kind: Kind
    subject: Any
    answer: asyncio.Future[Any] = field(default_factory=asyncio.Future)
    id: str = field(default_factory=lambda: secrets.token_hex(8))
    problem: str = ""  # why the last answer was refused
    typed: Mapping[str, str] = field(default_factory=dict)  # the refused answer, for the form to show again
    preview: object = None  # the draft as it would be published
    tries: int = 0


@dataclass(frozen=True)
class Outcome:
    state: Literal["done", "repaired", "failed", "needs-person", "stopped"]
    title: str
    text: str = ""
    links: Sequence[tuple[str, str, str]] = ()  # shortcut key, label and URL
    outputs: Mapping[str, Any] = field(default_factory=dict)
    changes: Sequence[str] = ()  # of the task


class Activity:
    present = True

    def __init__(self, activity_id: str, title: str, task_id: int | None, changed: Callable[[], None]) -> None:
        self.id, self.title, self.task_id, self._changed = activity_id, title, task_id, changed
        self.teaching = 0  # the id of its stored teaching, if it has one
        self.helped: dict[int, Choice] = {}  # the person's last answer at each step that stopped
        self.supplied: dict[str, str] = {}  # the values that they were asked for
        self.mirror = Mirror(self)
        self.events: list[Progress] = []
        self.pointing = False
        self.outcome: Outcome | None = None
        self.if_stopped = Outcome("stopped", "Stopped")
        self.job: asyncio.Task[None] | None = None
        self._prompts: list[Prompt] = []  # a stack, since a dialog may open while the person controls the browser

    @property
    def prompt(self) -> Prompt | None:
        return next((one for one in reversed(self._prompts) if not one.answer.done()), None)

    @property
    def mode(self) -> Literal["work", "point", "watch"]:
        """Whether the person may control the mirrored page, point at an element in it, or only watch."""
        prompt = self.prompt
        if prompt and (prompt.kind == "wait" or (prompt.kind == "question" and "retry" in prompt.subject.choices)):
            return "work"
        return "point" if self.pointing else "watch"

    def mark_in_doubt(self, step: int) -> None:
        said = f"Step {step} may have been sent. Check the site before you run this again."
        self.if_stopped = Outcome("failed", "Stopped", said, self.if_stopped.links)

    def on_progress(self, event: Progress) -> None:
        if event.state == "in-doubt":
            self.mark_in_doubt(event.step)
        self.events.append(event)
        self.pointing = False
        self._changed()

    async def _ask_person(self, kind: Kind, subject: object) -> Any:
        self._prompts.append(prompt := Prompt(kind, subject))
        self.pointing = False
        self._changed()
        try:
            answer = await prompt.answer
            self.pointing = isinstance(answer, Answer | Decision) and answer.choice in ("point", "lead")
            return answer
        finally:
            self._prompts.remove(prompt)
            self._changed()

    async def supply(self, parameter: Parameter) -> str | None:
        if value := await self._ask_person("supply", parameter):
            self.supplied[parameter.name] = value
        return value or None

    async def confirm(self, question: str) -> bool:
        return bool(await self._ask_person("confirm", question))

    async def decide(self, question: Question) -> Answer:
        answer = cast(Answer, await self._ask_person("question", question))
        if question.stop.kind != "left-to-person":
            self.helped[question.step] = answer.choice
        return answer

    async def approve(self, proposal: Proposal) -> Decision:
        return cast(Decision, await self._ask_person("proposal", proposal))

    async def wait(self, instruction: str) -> None:
        await self._ask_person("wait", instruction)
        await self.mirror.caught_up()

    async def review(self, draft: Draft) -> Draft | None:
        return cast(Draft | None, await self._ask_person("review", draft))

    async def answer_dialog(self, kind: str, message: str) -> tuple[bool, str | None]:
        return cast(tuple[bool, str | None], await self._ask_person("dialog", (kind, message)))

    async def choose_files(self) -> Sequence[str]:
        return list(await self._ask_person("files", None))

    async def use_popup(self, popup: Popup) -> str | None:
        return cast(str | None, await self._ask_person("popup", popup))

    async def run(self, work: Callable[["Activity"], Awaitable[Outcome]]) -> None:
        try:
            self.outcome = await work(self)
        except asyncio.CancelledError:
            self.outcome = self.if_stopped
        except TroddenError as error:
            self.outcome = self._failed(str(error))
        except Exception as error:
            # The error's message is left out, since it may hold what was typed.
            said = f"Trodden met a fault of its own ({type(error).__name__}). Set TRODDEN_TRACEBACK=1 to see where."
            log.error("%s", said, exc_info=bool(os.environ.get("TRODDEN_TRACEBACK")))
            self.outcome = self._failed(said)
        for prompt in self._prompts:
            prompt.answer.cancel()
        self.supplied.clear()
        self.pointing = False
        self._changed()

    def _failed(self, why: str) -> Outcome:
        return Outcome("failed", "It could not go on", f"{why}\n{self.if_stopped.text}".strip(), self.if_stopped.links)

    def stop(self) -> None:
        """Cancels the activity at most once: a second cancellation would keep its browser from closing."""
        if self.job and not self.job.cancelling():
            self.job.cancel()


class Activities:
    def __init__(self) -> None:
        self.serial = 0
        self._all: dict[str, Activity] = {}

    def changed(self) -> None:
        self.serial += 1

    def get(self, activity_id: str) -> Activity | None:
        return self._all.get(activity_id)

    @property
    def running(self) -> list[Activity]:
        return [one for one in list(self._all.values()) if one.outcome is None]

    def start(
        self, activity_id: str, title: str, task_id: int | None, work: Callable[[Activity], Awaitable[Outcome]]
    ) -> Activity:
        """Starts an activity, or returns the one with this id, so that a form sent twice starts only one."""
        if activity := self._all.get(activity_id):
            return activity
        if len(self.running) >= MOST_AT_ONCE:
            raise BadInput(f"{MOST_AT_ONCE} jobs are under way, each with a browser. Finish one under 'Needs you'.")
        for old in [one for one in self._all.values() if one.outcome][:-MOST_KEPT]:
            del self._all[old.id]
        activity = self._all[activity_id] = Activity(activity_id, title, task_id, self.changed)
        activity.job = asyncio.ensure_future(activity.run(work))
        self.changed()
        return activity

    async def stop_all(self) -> None:
        for activity in self.running:
            activity.stop()
        if jobs := [one.job for one in self.running if one.job]:
            await asyncio.wait(jobs, timeout=STOP_SECONDS)
