"""Recordings from Chrome DevTools' Recorder, in the JSON schema of @puppeteer/replay."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Literal

from trodden_runner.importers import common
from trodden_runner.importers.chrome import checks, keys, selectors
from trodden_runner.importers.problems import Problems, Refusal
from trodden_runner.importers.reading import InputFile, Source
from trodden_runner.importers.script import Change, Goto, Instruction, Operation, Script, Scroll
from trodden_taskgraph import limits
from trodden_taskgraph.errors import BadInput
from trodden_taskgraph.format.actions import Click, Hover, Modifier, Navigate
from trodden_taskgraph.format.locator import Locator

Step = Mapping[str, object]

_MOST_RECORDED = 20 * limits.STEPS  # keystrokes are merged, so a recording may be longer than its task
_BUTTONS: dict[str, Literal["left", "middle", "right"]] = {
    "primary": "left",
    "auxiliary": "middle",
    "secondary": "right",
}
_HISTORY_BUTTONS = {"back": Navigate(do="back"), "forward": Navigate(do="forward")}


def recognizes(file: InputFile) -> bool:
    return file.is_json


def parse(file: InputFile) -> list[Source]:
    return [Source(file.path, file.path.name.partition(".")[0], parse_recording(file.document))]


def parse_recording(document: object) -> Script:
    """Converts a recording to a script. Raises `BadInput` with a list of every step that cannot be imported."""
    steps = document.get("steps") if isinstance(document, dict) else None
    if not isinstance(steps, list):
        raise BadInput("This JSON has no list of `steps`. In Chrome's Recorder, choose Export, then JSON.")
    if len(steps) > _MOST_RECORDED:
        raise BadInput(f"This recording is too long: {common.TOO_MANY_STEPS}")

    problems = Problems("recording", "step")
    recording = _Recording(keys.released_modifiers(steps))
    for number, step in enumerate(steps, start=1):
        with problems.at(number):
            recording.take(number, step)
        if len(recording.instructions) > limits.STEPS:
            problems.note(number, common.TOO_MANY_STEPS)
            break
    problems.raise_any()

    instructions = common.without_final_closes(recording.instructions)
    if not instructions:
        raise BadInput("This recording has no steps that do anything. Record the task, then export it again.")
    return Script(instructions, viewport=recording.viewport, first_match=True)


class _Recording:
    """Converts steps one by one, tracking the open tabs and the held modifier keys."""

    def __init__(self, released: set[int]) -> None:
        self.instructions: list[Instruction] = []
        self.viewport: tuple[int, int] | None = None
        self._released = released
        self._held: dict[Modifier, int] = {}  # with the number of the step that pressed each
        self._tabs = {"main": 0}
        self._last_tab = 0
        self._number = 0

    def take(self, number: int, step: object) -> None:
        if not isinstance(step, dict):
            raise Refusal("it is not an object. Export the recording again.")
        self._number = number
        kind = _string(step, "type")
        if kind not in ("keyDown", "keyUp"):
            self._held = {key: at for key, at in self._held.items() if at in self._released}
        match kind:
            case "setViewport":
                self.viewport = self.viewport or common.viewport(step.get("width"), step.get("height"))
            case "navigate":
                self._navigate(step)
            case "click" | "doubleClick":
                self._click(step, count=2 if kind == "doubleClick" else 1)
            case "hover":
                self._add(step, Hover(do="hover"), _locators(step))
            case "change":
                self._change(step)
            case "keyDown":
                self._key_down(step)
            case "keyUp":
                if key := common.modifier(_string(step, "key")):
                    self._held.pop(key, None)
            case "close":
                self._add(step, common.CLOSE_TAB)
            case "waitForElement":
                for check in checks.checks(step, _locators(step)[0]):
                    self._add(step, check)
            case "scroll":
                self._scroll(step)
            case "emulateNetworkConditions":
                pass
            case "waitForExpression":
                raise Refusal("waitForExpression runs JavaScript. Use a waitForElement step instead.")
            case "customStep":
                raise Refusal("a customStep needs its extension's code. Remove it, or record what it does.")
            case _:
                raise Refusal("its type is not one that Trodden knows. Remove the step.")
        self._follow_navigation(step)

    def _navigate(self, step: Step) -> None:
        url = _string(step, "url").strip()
        if common.is_web_address(url):
            self._add(step, Goto(common.literal(url)))
        elif not common.is_browser_page(url):
            raise Refusal("it opens an address that is not http or https. Record the task on a web site.")

    def _click(self, step: Step, count: int) -> None:
        button = _string(step, "button", "primary")
        if button in _HISTORY_BUTTONS:
            self._add(step, _HISTORY_BUTTONS[button])
        elif button in _BUTTONS:
            click = Click(do="click", button=_BUTTONS[button], count=count, modifiers=tuple(sorted(self._held)))
            self._add(step, click, _locators(step))
        else:
            raise Refusal("its `button` is not one that a mouse has. Correct it in the Recorder.")

    def _change(self, step: Step) -> None:
        value = _string(step, "value")
        if upload := common.chosen_file(value):
            self._add(step, upload, _locators(step))
            return
        change = self._instruction(step, Change(common.literal(value)), _locators(step))
        keys.drop_typing(self.instructions, change, value)
        # Chrome splits one stretch of typing at every Shift or Backspace.
        match self.instructions[-1:]:
            case [Instruction(operation=Change(), opens_tab=None) as last]:
                if (last.tab, last.locators[0]) == (change.tab, change.locators[0]):
                    self.instructions.pop()
        self.instructions.append(change)

    def _scroll(self, step: Step) -> None:
        match step.get("x", 0), step.get("y", 0):
            case (int() | float()) as x, (int() | float()) as y if self.instructions:
                scrolled = selectors.locators(step.get("selectors") or ["html"], step.get("frame"))
                self._add(step, Scroll(x=x, y=y), scrolled)

    def _key_down(self, step: Step) -> None:
        key = _string(step, "key")
        if held := common.modifier(key):
            self._held[held] = self._number
        elif operation := keys.keystroke(key, list(self._held)):
            self._add(step, operation)

    def _add(self, step: Step, operation: Operation, locators: tuple[Locator, ...] = ()) -> None:
        self.instructions.append(self._instruction(step, operation, locators))

    def _instruction(self, step: Step, operation: Operation, locators: tuple[Locator, ...]) -> Instruction:
        target = _target(step)
        if target not in self._tabs:
            self._last_tab += 1
            self._tabs[target] = self._last_tab
            if not self._mark_opener(self._last_tab) and not isinstance(operation, Goto):
                raise Refusal("it is in a tab that no earlier step opened. Record the task in one go.")
        tab = self._tabs[target]
        if operation == common.CLOSE_TAB and tab:
            # The same address may open again, in a tab of its own.
            self._tabs = {name: number for name, number in self._tabs.items() if number != tab}
        return Instruction(f"step {self._number}", operation, locators, tab)

    def _mark_opener(self, tab: int) -> bool:
        for index, earlier in reversed(list(enumerate(self.instructions))):
            if common.interacts(earlier) and earlier.operation != common.CLOSE_TAB and earlier.opens_tab is None:
                self.instructions[index] = replace(earlier, opens_tab=tab)
                return True
        return False

    def _follow_navigation(self, step: Step) -> None:
        """Tracks a tab's new name. The Recorder names every tab but the first by its URL, which navigation changes."""
        events = step.get("assertedEvents")
        if tab := self._tabs.get(_target(step)):
            for event in [step, *(events if isinstance(events, list) else ())]:
                match event:
                    case {"type": "navigate" | "navigation", "url": str(url)}:
                        self._tabs[url] = tab


def _string(step: Step, key: str, default: str | None = None) -> str:
    value = step.get(key, default)
    if not isinstance(value, str):
        raise Refusal(f"its `{key}` is missing or is not a string. Export the recording again.")
    return value


def _target(step: Step) -> str:
    target = _string(step, "target", "main").strip()
    if target.casefold() in ("", "main"):
        return "main"
    if ":" not in target:
        raise Refusal("its `target` is neither `main` nor the URL of a tab. Correct it, or export the recording again.")
    return target


def _locators(step: Step) -> tuple[Locator, ...]:
    return selectors.locators(step.get("selectors"), step.get("frame"))
