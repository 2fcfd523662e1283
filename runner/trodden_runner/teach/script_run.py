"""Carries a script out once on the live site, and notes what each instruction did."""

import asyncio
from collections.abc import Mapping
from dataclasses import replace

from trodden_anonymizer.redactor import Redactor
from trodden_runner.browser.actor import PageActor
from trodden_runner.browser.errors import PageError, Stale, TimedOut, Unreachable
from trodden_runner.browser.reader import PageReader
from trodden_runner.browser.script_locators import ScriptLocators
from trodden_runner.browser.window import Window
from trodden_runner.importers import script as operations
from trodden_runner.importers.script import Instruction, Script
from trodden_runner.ports import Events, Progress
from trodden_runner.teach.builder.demonstration import Demonstration, RecordedAction
from trodden_runner.teach.performing import Performer, as_action
from trodden_taskgraph.errors import TroddenError
from trodden_taskgraph.format import actions
from trodden_taskgraph.format.describe import describe_element
from trodden_taskgraph.format.locator import IntoFrame, Nth, selector
from trodden_taskgraph.format.page import Page
from trodden_taskgraph.format.site import origin_of
from trodden_taskgraph.snapshot import Capture
from trodden_taskgraph.stops import Stop
from trodden_taskgraph.text import template

LONGEST_PAUSE = 10
QUIET_SECONDS = 0.2


class ScriptFailed(TroddenError):
    pass


class ScriptRun:
    def __init__(
        self, script: Script, window: Window, values: Mapping[str, str], redactor: Redactor, events: Events
    ) -> None:
        self._script, self._window, self._events, self._redactor = script, window, events, redactor
        self._values = dict(values)
        self._reader = PageReader(window)
        self._actor = PageActor(self._reader)
        self._scripted = ScriptLocators(self._reader, self._values)
        self._acts: list[RecordedAction] = []
        self._performer = Performer(self._reader, self._values, redactor, self._acts)
        self._origin = ""

    async def run(self) -> Demonstration:
        instructions = self._script.instructions
        for number, instruction in enumerate(instructions, 1):
            try:
                act = await self._attempt(instruction)
            except (PageError, Stop) as error:
                raise ScriptFailed(self._explain(instruction, error)) from None
            what = describe_element(act.element) if act and act.element else ""
            text = self._redactor.scrub(f"{instruction.where}: {act.action.do if act else 'wait'} {what}".strip())
            self._events(Progress(number, len(instructions), text, "done"))
        end = await self._reader.settle(lambda: self._reader.read_page(notes=True), quiet=0.4)
        demonstration = Demonstration(self._acts, end, self._script.viewport or (1280, 720))
        demonstration.attribute(self._window.traffic.exchanges)
        return demonstration

    def _explain(self, instruction: Instruction, error: Exception) -> str:
        cause = (
            f"the site cannot be reached ({error}). Check the address and the network"
            if isinstance(error, Unreachable)
            else str(error)
        )
        sent = any(one.is_write for one in self._window.traffic.exchanges)
        done = " The steps before it were carried out on the site." if sent else ""
        return self._redactor.scrub(f"Teaching stopped at {instruction.where}: {cause}. Nothing was stored.{done}")

    def _text(self, source: str) -> str:
        return template.render(source, self._values)

    async def _attempt(self, instruction: Instruction) -> RecordedAction | None:
        window = self._window
        window.switch(instruction.tab)
        answers = list(instruction.answers)

        def answer(kind: str, _: str) -> tuple[bool, str | None]:
            if not answers:
                return kind in ("alert", "beforeunload"), None
            given = answers.pop(0) if len(answers) > 1 else answers[0]
            return given.accept, given.text and self._text(given.text)

        window.dialog_handler = answer
        marks = len(window.dialogs), len(window.opened), len(window.downloads)
        for tries_left in (2, 1, 0):
            try:
                act = await self._perform(instruction)
                break
            except Stale:
                if not tries_left:
                    raise
        if act:
            act.tab, act.optional = instruction.tab, instruction.optional
            await self._note_consequences(instruction, act, *marks)
            self._acts.append(act)
        return act

    async def _note_consequences(
        self, instruction: Instruction, act: RecordedAction, prompts: int, tabs: int, downloads: int
    ) -> None:
        window, traffic = self._window, self._window.traffic
        if instruction.download and not await traffic.until(
            lambda: len(window.downloads) > downloads, self._window.timeouts.script_target
        ):
            raise TimedOut("no download began")
        if instruction.opens_tab is not None:
            await traffic.until(lambda: len(window.opened) > tabs, 5)
        if act.action.do not in ("read", "assert"):
            await self._reader.settle(quiet=QUIET_SECONDS if act.action.do in ("click", "press", "drag") else 0)
        act.dialogs, act.downloads = window.dialogs[prompts:], len(window.downloads) > downloads
        act.asserted = [one.message for one in instruction.answers]
        for place, message in enumerate(act.asserted):
            if message is not None and self._text(message) not in [one.message for one in act.dialogs[place:][:1]]:
                raise PageError("it does not raise the dialog that is asserted")
        act.file_name = window.downloads[-1].suggested_filename if act.downloads else ""
        if len(window.opened) > tabs and not act.downloads and act.action.do != "open":
            # A tab that the script never uses still needs a number, or replay would move into it.
            act.opens_tab = instruction.opens_tab if instruction.opens_tab is not None else 500 + len(window.opened)
            window.name_newest(act.opens_tab)

    async def _perform(self, instruction: Instruction) -> RecordedAction | None:
        operation, reader = instruction.operation, self._reader
        if isinstance(operation, operations.Wait):
            await self._wait(instruction, operation)
            return None
        if isinstance(operation, operations.Goto | actions.Navigate | actions.Assert):
            return await self._on_page(instruction, operation)
        capture = await self._capture(instruction)
        if capture is None and instruction.locators:
            return None
        if capture is None:
            if not isinstance(operation, actions.Press):
                raise PageError("it types, but no field has the focus")
            act = RecordedAction(
                operation.replace(key=self._text(operation.key)), page=await reader.read_page(notes=True)
            )
            await self._actor.press(self._text(operation.key))
            return act
        return await self._on_element(instruction, capture)

    async def _wait(self, instruction: Instruction, wait: operations.Wait) -> None:
        if wait.until == "time":
            await asyncio.sleep(min(wait.seconds, LONGEST_PAUSE))
        elif wait.until == "rest":
            await self._reader.settle()
        elif wait.url:
            await self._scripted.wait_for_url(wait.url)
        elif instruction.locators:
            await self._scripted.wait_for(instruction.locators, wait.until)
        # Replay waits for each target by itself, but cannot know that a field's effect is still to come.
        if self._acts and (wait.until in ("hidden", "detached") or isinstance(self._acts[-1].action, actions.INPUTS)):
            self._acts[-1].settle = True

    async def _on_page(
        self, instruction: Instruction, operation: operations.Goto | actions.Navigate | actions.Assert
    ) -> RecordedAction | None:
        window = self._window
        if isinstance(operation, actions.Assert):
            if found := await self._scripted.failure(operation, self._origin):
                if instruction.optional:
                    return None
                raise PageError(f"its assertion does not hold; found {found}")
            return RecordedAction(operation, page=await self._reader.read_page(notes=True))
        if not window.has_tab(instruction.tab):
            await window.new_tab(instruction.tab)
        before = await self._reader.read_page(notes=True) if self._acts else None
        if isinstance(operation, actions.Navigate):
            act = RecordedAction(operation, page=before)
            await window.navigate(operation.do)
            return act
        act = RecordedAction(actions.Open(do="open", page=Page(url="/")), page=before, url=self._text(operation.url))
        self._origin = self._origin or origin_of(act.url)
        await window.goto(act.url)
        if window.status >= 500:
            raise PageError(f"the site answered with HTTP {window.status}")
        return act

    async def _capture(self, instruction: Instruction) -> Capture | None:
        operation, reader = instruction.operation, self._reader
        if not instruction.locators:
            snapshot = await reader.read_page(notes=True)
            focus = snapshot.by_ref(snapshot.focus)
            return await reader.capture(snapshot, focus) if focus else None
        await reader.read_page(frames=False)
        if not self._window.has_tab(instruction.tab):
            # Chrome's Recorder names a cross-origin frame just as it names a new tab.
            frames = range(len(self._window.page.main_frame.child_frames))
            ways = ((selector("iframe, frame"), Nth(by="nth", index=n), IntoFrame(by="frame")) for n in frames)
            inside = tuple((*way, *locator) for way in ways for locator in instruction.locators)
            instruction = replace(instruction, locators=(*inside, *instruction.locators))
        seconds = (
            self._window.timeouts.optional_script_target
            if instruction.optional
            else self._window.timeouts.script_target
        )
        try:
            if isinstance(operation, actions.Read) and operation.shape in ("list", "count"):
                capture = await self._scripted.capture_list(instruction.locators, seconds)
                if not capture.items:
                    raise PageError("the elements it reads are not the items of one list")
                return capture
            unseen = isinstance(operation, operations.SetFiles | actions.Tick | operations.Change)
            exactly = isinstance(operation, actions.Read | operations.DragTo)
            return await self._scripted.capture(
                instruction.locators,
                seconds,
                first=self._script.first_match,
                unseen=unseen,
                exactly=exactly,
                read=isinstance(operation, actions.Read),
            )
        except TimedOut:
            if instruction.optional:
                return None
            raise

    async def _on_element(self, instruction: Instruction, capture: Capture) -> RecordedAction | None:
        operation = as_action(instruction.operation, capture.element)
        if isinstance(operation, operations.Focus):
            await self._actor.focus(capture.element)
            return None
        act = RecordedAction(operation, capture)
        if isinstance(operation, operations.DragTo):
            act.onto = await self._scripted.capture(
                [operation.onto], self._window.timeouts.script_target, first=False, unseen=False, exactly=True
            )
        await self._performer.perform(act, operation)
        return act
