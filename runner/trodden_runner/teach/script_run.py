"""Runs an imported script once on the live site, and records what each instruction did."""

import asyncio
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

from trodden_anonymizer.redactor import Redactor
from trodden_runner.browser.errors import PageError, Stale, TimedOut, Unreachable
from trodden_runner.browser.reader import PageReader
from trodden_runner.browser.script_locators import ScriptLocators
from trodden_runner.browser.window import Window, decline_dialogs
from trodden_runner.engine.command import Command, Tools
from trodden_runner.engine.executor import Executor, Performed
from trodden_runner.engine.observations import Observations
from trodden_runner.importers import script as operations
from trodden_runner.importers.script import Instruction, Script
from trodden_runner.ports import Events, Progress
from trodden_runner.teach.builder.demonstration import Demonstration, RecordedAction
from trodden_runner.teach.builder.evidence import activates
from trodden_runner.teach.commit_gate import CommitGate, Teacher, unless_ended
from trodden_runner.teach.late_writes import wait_for_late_writes
from trodden_runner.teach.performing import as_performed, command_for, with_observations
from trodden_runner.traffic.guard import AllowAll, Guard
from trodden_runner.traffic.requests import is_analytics
from trodden_runner.traffic.secrets import Secrets
from trodden_taskgraph.errors import TroddenError
from trodden_taskgraph.format import actions
from trodden_taskgraph.format.describe import describe_element
from trodden_taskgraph.format.locator import IntoFrame, Nth, selector, texts_in
from trodden_taskgraph.format.page import Page
from trodden_taskgraph.format.site import Site
from trodden_taskgraph.match.query import TICKED
from trodden_taskgraph.match.rows import folded
from trodden_taskgraph.snapshot import Capture, LiveElement, Snapshot
from trodden_taskgraph.stops import Stop
from trodden_taskgraph.text import template

MOST_ATTEMPTS = 3  # at an instruction whose element the page keeps replacing
LONGEST_PAUSE = 10
QUIET_SECONDS = 0.2
TAB_SECONDS = 5
UNUSED_TABS = 500  # tabs that the script never uses are numbered from here, so that replay stays out of them


class ScriptFailed(TroddenError):
    pass


class ScriptRun(Teacher):
    def __init__(
        self,
        script: Script,
        window: Window,
        values: Mapping[str, str],
        redactor: Redactor,
        events: Events,
        gate: CommitGate | None = None,
    ) -> None:
        self._script, self._window, self._events, self._redactor = script, window, events, redactor
        self._values = dict(values)  # and what the script has read so far
        self._reader, site = PageReader(window), Site({})
        self._executor = Executor(self._reader, Guard(window.traffic, site, Secrets((), {}, site), gate or AllowAll()))
        self._recorded: list[RecordedAction] = []
        self._gate = gate
        self._stages: InstructionStages | None = None  # of the instruction that is under way
        self._begun = 0  # the number of the last instruction that could cause a write
        if gate:
            gate.watch(window.traffic, self, redactor.scrub)

    def actions(self) -> Sequence[RecordedAction]:
        current = self._stages and self._stages.under_way()
        return [*self._recorded, current] if current else self._recorded

    def position(self) -> tuple[int, str]:
        current = self._stages and self._stages.under_way()
        number = self._number if current and current.action.causes_writes else self._begun or self._number
        later = self._left_out(number)
        return number, later and f"If you hold it back, the task ends with this step. {later}"

    def _left_out(self, number: int) -> str:
        later = [one for one in self._script.instructions[number:] if not isinstance(one.operation, operations.Wait)]
        if not later:
            return ""
        steps = "step" if len(later) == 1 else f"{len(later)} steps"
        return f"It leaves out the script's last {steps}, from {later[0].where} on, with any checks and outputs there."

    async def run(self) -> Demonstration:
        instructions = self._script.instructions
        for number, instruction in enumerate(instructions, 1):
            self._number = number
            try:
                step = await self._carry_out(instruction)
            except (PageError, Stop) as error:
                raise ScriptFailed(self._explain(instruction, error)) from None
            self._stages = None
            if step:
                self._recorded.append(step)
                self._begun = number if step.action.causes_writes else self._begun
                if isinstance(step.action, actions.Read) and step.value is not None:
                    self._values[step.action.output] = step.value
            if self._gate and self._gate.has_ended:
                break
            what = describe_element(step.element) if step and step.element else ""
            text = self._redactor.scrub(f"{instruction.where}: {step.action.do if step else 'wait'} {what}".strip())
            self._events(Progress(number, len(instructions), text, "done"))
        demonstration = Demonstration(self._recorded, Snapshot(), self._script.viewport or (1280, 720))
        await unless_ended(self._gate, lambda: self._wait_for_end(demonstration))
        if self._gate:
            await self._close(self._gate, demonstration)
        demonstration.attribute(self._window.traffic.exchanges)
        return demonstration

    async def _wait_for_end(self, demonstration: Demonstration) -> None:
        reader = self._reader
        demonstration.end = await reader.settle(lambda: reader.read_page(notes=True), quiet=2 * QUIET_SECONDS)
        await wait_for_late_writes(self._window, demonstration)

    async def _close(self, gate: CommitGate, demonstration: Demonstration) -> None:
        await gate.close()
        gate.complete(demonstration, self._window.traffic.exchanges)
        if gate.held:
            with suppress(PageError):
                demonstration.end = await self._reader.read_page(notes=True)
            self._events(Progress(0, 0, gate.describe_held(), "checked", self._left_out(self._begun)))

    async def _carry_out(self, instruction: Instruction) -> RecordedAction | None:
        """None if the instruction makes no step: it only waits or focuses, or is optional and does not apply."""
        if not isinstance(instruction.operation, operations.Wait):
            following = _kind_of(instruction.operation)
            await unless_ended(self._gate, lambda: self._executor.wait_for_last_action(following))
        self._window.switch(instruction.tab)
        stages = InstructionStages(
            self._executor.tools,
            instruction,
            self._script.first_match,
            self._values,
            self._redactor,
            self._recorded,
            self._gate,
        )
        self._stages = stages
        # As in the script itself, the answers hold from before the element is looked for until the next instruction.
        self._window.dialog_handler = stages.answer_dialog
        if isinstance(operation := instruction.operation, operations.Wait):
            await unless_ended(self._gate, lambda: self._wait(instruction, operation))
            return None
        if isinstance(operation, actions.Assert | actions.Read):
            return await unless_ended(self._gate, lambda: self._execute(instruction, stages))
        return await self._execute(instruction, stages)

    async def _execute(self, instruction: Instruction, stages: "InstructionStages") -> RecordedAction | None:
        for _ in range(MOST_ATTEMPTS):
            step, error = await self._executor.execute(stages)
            if not isinstance(error, Stale):
                break
        if isinstance(error, Stop) and error.kind == "check-failed":
            if instruction.optional:
                return None
            raise PageError(f"its assertion does not hold; found {error.found}")
        if error:
            raise error
        return step

    async def _wait(self, instruction: Instruction, wait: operations.Wait) -> None:
        locators = ScriptLocators(self._reader, self._values)
        if wait.until == "time":
            await asyncio.sleep(min(wait.seconds, LONGEST_PAUSE))
        elif isinstance(wait, operations.Scroll):
            await self._reader.settle()
            await locators.scroll(instruction.locators, wait.x, wait.y, wait.relative)
            await self._reader.settle(quiet=QUIET_SECONDS)
        elif wait.until == "rest":
            await self._reader.settle()
        elif wait.url:
            await locators.wait_for_url(wait.url)
        elif instruction.locators:
            await locators.wait_for(instruction.locators, wait.until)
        # Replay waits for each target by itself, but cannot know that a field's effect is still to come.
        for last in self._recorded[-1:]:
            last.settle |= wait.until in ("hidden", "detached") or isinstance(last.action, actions.INPUTS)

    def _explain(self, instruction: Instruction, error: Exception) -> str:
        unreachable = f"the site cannot be reached ({error}). Check the address and the network"
        cause = unreachable if isinstance(error, Unreachable) else str(error)
        sent = any(one.is_write and not one.blocked for one in self._window.traffic.exchanges)
        done = " The steps before it were carried out on the site." if sent else ""
        return self._redactor.scrub(f"Teaching stopped at {instruction.where}: {cause}. Nothing was stored.{done}")


class InstructionStages:
    """The executor's stages for one instruction. Its target is whatever the script's own locator finds."""

    def __init__(
        self,
        tools: Tools,
        instruction: Instruction,
        first_match: bool,
        values: Mapping[str, str],
        redactor: Redactor,
        earlier: Sequence[RecordedAction],
        gate: CommitGate | None = None,
    ) -> None:
        self._gate = gate
        self._begun: RecordedAction | None = None
        self._tools, self._reader, self._window = tools, tools.reader, tools.reader.window
        self._instruction, self._first_match, self._earlier = instruction, first_match, earlier
        self._values, self._redactor, self._locators = values, redactor, ScriptLocators(tools.reader, values)
        self._answers, self._observed = list(instruction.answers), Observations(self._window)

    def answer_dialog(self, kind: str, message: str) -> tuple[bool, str | None]:
        if not self._answers:
            return decline_dialogs(kind, message)
        given = self._answers.pop(0) if len(self._answers) > 1 else self._answers[0]
        return given.accept, given.text and template.render(given.text, self._values)

    def under_way(self) -> RecordedAction | None:
        """The action once it has begun, with the text that it types and the dialogs that it has raised."""
        if (step := self._begun) is None:
            return None
        action = step.action
        if isinstance(action, actions.Fill):
            action = action.replace(value=template.render(action.value, self._values))
        return replace(step, action=action, dialogs=self._observed.dialogs)

    async def locate(self) -> RecordedAction | None:
        return await unless_ended(self._gate, self._locate)

    async def _locate(self) -> RecordedAction | None:
        operation, reader = self._instruction.operation, self._reader
        if isinstance(operation, actions.Assert):
            return RecordedAction(operation)
        if isinstance(operation, operations.Goto | actions.Navigate):
            await self._window.ensure_tab()
            before = await reader.read_page(notes=True) if self._earlier else None
            if isinstance(operation, actions.Navigate):
                return RecordedAction(operation, page=before)
            self._tools.site.admit(url := template.render(operation.url, self._values))
            return RecordedAction(actions.Open(do="open", page=Page(url="/")), page=before, url=url)
        if capture := await self._capture():
            return await self._on_element(capture)
        if self._instruction.locators:
            return None
        if not isinstance(operation, actions.Press):
            raise PageError("it types, but no field has the focus")
        return RecordedAction(operation, page=await reader.read_page(notes=True))

    async def check_page(self, step: RecordedAction | None) -> tuple[RecordedAction | None, Command | None]:
        if step is None:
            return None, None
        if isinstance(step.action, actions.Choose) and step.element and step.element.tag != "select":
            raise PageError("it selects an option, but the element is not a select")
        command, self._begun = command_for(step, self._values, self._redactor), step
        return step, replace(command, dialog_handler=self.answer_dialog)

    async def complete_action(self, step: RecordedAction | None, performed: Performed) -> RecordedAction | None:
        assert step
        # A click waits for the page that it opens, which does not come while its request waits for a person.
        gate, error = self._gate, performed.error
        waited = gate is not None and isinstance(error, TimedOut) and gate.holds_request_of(step)
        if error and not waited:
            if gate and gate.has_ended:
                return None
            raise (isinstance(error, Unreachable) and await self._why_no_access(step, str(error))) or error
        try:
            return await unless_ended(gate, lambda: self._wait_for_page(step)) or step
        except Stale as error:  # the action is done, so it must not be tried again
            raise PageError(str(error)) from None

    async def _why_no_access(self, step: RecordedAction, error: str = "") -> PageError | None:
        stop = await self._window.why_no_access(step.url, error)
        return PageError(stop.found.removeprefix("that ")) if stop else None

    async def _wait_for_page(self, step: RecordedAction) -> RecordedAction:
        window, observed, do = self._window, self._observed, step.action.do
        if do == "open" and window.status >= 400 and (problem := await self._why_no_access(step)):
            raise problem
        if do == "open" and window.status >= 500:
            raise PageError(f"the site answered with HTTP {window.status}")
        if self._instruction.download and not await window.traffic.until(
            lambda: observed.downloaded, window.timeouts.script_target
        ):
            raise TimedOut("no download began")
        if self._instruction.opens_tab is not None:
            await window.traffic.until(lambda: observed.opened_tab, TAB_SECONDS)
        if do == "assert":  # its page is the one on which it came true
            return replace(step, page=await self._reader.read_page(notes=True), at=time.monotonic())
        if do != "read":
            await self._reader.settle(quiet=QUIET_SECONDS if do in ("click", "press", "drag") else 0)
        # The page does not say that it is busy with a slow write, and the contract needs the reply.
        own = list(takewhile(lambda one: not one.is_document, observed.exchanges))
        if activates(step) and (slow := [one for one in own if one.is_write and one.pending and not is_analytics(one)]):
            await window.traffic.until(lambda: not any(one.pending for one in slow), window.timeouts.busy)
            if lost := next((one for one in slow if one.pending and one.method in ("PUT", "PATCH", "DELETE")), None):
                raise TimedOut(f"the site did not answer {lost.method} {lost.path}")  # a POST may be a long poll
            await self._reader.settle()
        return step

    async def check_result(self, step: RecordedAction | None, performed: Performed) -> RecordedAction | None:
        if step is None:
            return None
        instruction, observed = self._instruction, self._observed
        asserted = [one.message for one in instruction.answers]
        for place, message in enumerate(asserted):
            said = [one.message for one in observed.dialogs[place:][:1]]
            if message is not None and template.render(message, self._values) not in said:
                raise PageError("it does not raise the dialog that is asserted")
        step = with_observations(as_performed(step, performed, self._earlier), observed)
        if observed.opened_tab and not observed.downloaded and step.action.do != "open":
            tab = UNUSED_TABS + len(self._window.opened) if instruction.opens_tab is None else instruction.opens_tab
            self._window.name_newest(tab)
            step = replace(step, opens_tab=tab)
        texts = tuple(
            template.render(one, self._values) for locator in instruction.locators for one in texts_in(locator)
        )
        return replace(step, tab=instruction.tab, optional=instruction.optional, asserted=asserted, picked_by=texts)

    async def _capture(self) -> Capture | None:
        instruction, reader, timeouts = self._instruction, self._reader, self._window.timeouts
        operation, locators = instruction.operation, instruction.locators
        if not locators:
            snapshot = await reader.read_page(notes=True)
            focus = snapshot.by_ref(snapshot.focus)
            return await reader.capture(snapshot, focus) if focus else None
        await reader.read_page(frames=False)
        if not self._window.has_tab(instruction.tab):
            # Chrome's Recorder names a cross-origin frame just as it names a new tab.
            frames = range(len(self._window.page.main_frame.child_frames))
            paths = ((selector("iframe, frame"), Nth(by="nth", index=n), IntoFrame(by="frame")) for n in frames)
            locators = (*((*path, *locator) for path in paths for locator in locators), *locators)
        seconds = timeouts.optional_script_target if instruction.optional else timeouts.script_target
        try:
            if isinstance(operation, actions.Read) and operation.shape in ("list", "count"):
                capture = await self._locators.capture_list(locators, seconds)
                if not capture.items:
                    raise PageError("the elements it reads are not the items of one list")
                return capture
            return await self._locators.capture(
                locators,
                seconds,
                first=self._first_match,
                unseen=isinstance(operation, operations.SetFiles | actions.Tick | operations.Change),
                exactly=isinstance(operation, actions.Read | operations.DragTo),
                read=isinstance(operation, actions.Read),
            )
        except TimedOut:
            if instruction.optional:
                return None
            raise

    async def _on_element(self, capture: Capture) -> RecordedAction | None:
        operation = self._instruction.operation
        if isinstance(operation, operations.Change) and capture.element.role == "file":
            if not (path := Path(template.render(operation.value, self._values))).is_file():
                raise PageError(f"it uploads {path}, which does not exist. Put the file there, or correct the path")
            operation = operations.SetFiles((operation.value,))
        match operation:
            case operations.ToggleOption():
                return RecordedAction(_toggled(operation, capture.element, self._values), capture)
            case operations.Focus():
                await self._tools.actor.focus(capture.element)
                return None
            case operations.TypeKeys():
                return RecordedAction(actions.Fill(do="fill", value=operation.text), capture, keystrokes=True)
            case operations.SetFiles():
                files = tuple(str(Path(template.render(path, self._values)).absolute()) for path in operation.paths)
                return RecordedAction(
                    actions.Upload(do="upload", files=()), capture, files=files, sources=operation.paths
                )
            case operations.DragTo():
                seconds = self._window.timeouts.script_target
                onto = await self._locators.capture([operation.onto], seconds, first=False, unseen=False, exactly=True)
                return RecordedAction(actions.Drag(do="drag", onto=actions.Meaning(role="")), capture, onto=onto)
        assert not isinstance(operation, operations.Goto | operations.Wait)
        return RecordedAction(_as_action(operation, capture.element), capture)


def _kind_of(operation: operations.Operation) -> actions.Action | None:
    """An action of the same kind, as far as that is known before the element is."""
    if isinstance(operation, operations.TypeKeys):
        return actions.Fill(do="fill", value=operation.text)
    return operation if isinstance(operation, actions.Fill | actions.Read | actions.Assert) else None


def _toggled(operation: operations.ToggleOption, select: LiveElement, values: Mapping[str, str]) -> actions.Choose:
    """Returns the choice of all the options that are selected afterwards."""
    if isinstance(given := operation.option, int):
        named = list(select.options[given : given + 1])
    else:
        text = template.render(given, values)
        named = [one for one in select.options if folded(one.label) == folded(text)]
        named = named or [one for one in select.options if one.value == text]
    if not named:
        raise PageError("the list has no such option")
    others = [template.escape(one.label) for one in select.options if one.selected and one != named[0]]
    own = given if isinstance(given, str) else template.escape(named[0].label)
    return actions.Choose(do="choose", options=(*others, own) if operation.on else tuple(others))


def _as_action(
    operation: actions.Action | operations.Change | operations.ChooseIndex, element: LiveElement
) -> actions.Action:
    """What the script's operation amounts to on this kind of element."""
    if isinstance(operation, operations.Change):
        if element.role in TICKED:
            return actions.Tick(do="tick", on=operation.value.lower() not in ("", "false", "off"))
        if element.tag == "select":
            return actions.Choose(do="choose", options=(operation.value,))
        return actions.Fill(do="fill", value=operation.value)
    if isinstance(operation, operations.ChooseIndex):
        if any(index >= len(element.options) for index in operation.indexes):
            raise PageError("the list has no option at that index")
        labels = (element.options[index].label for index in operation.indexes)
        return actions.Choose(do="choose", options=tuple(map(template.escape, labels)))
    if element.role in TICKED and operation in (actions.Click(do="click"), actions.Press(do="press", key="Space")):
        return actions.Tick(do="tick", on=element.role == "radio" or element.state != "on")
    return operation
