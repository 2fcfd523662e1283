"""Turns the commands of one test into instructions."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from trodden_runner.importers import common
from trodden_runner.importers import script as operations
from trodden_runner.importers.problems import Problems, Refusal
from trodden_runner.importers.script import Answer, Instruction, Operation, Script
from trodden_runner.importers.side import checks, recorded, targets
from trodden_runner.importers.side.recorded import Command
from trodden_taskgraph import limits
from trodden_taskgraph.format import actions
from trodden_taskgraph.format.actions import Assert, Click, Read
from trodden_taskgraph.format.locator import IntoFrame, Locator, Text, selector
from trodden_taskgraph.text import template

MOST_COMMANDS = 10 * limits.STEPS  # with those of the tests that it runs
VARIABLE = re.compile(r"\$\{([^{}]+)}")
SCRIPTING = ("executeScript", "executeAsyncScript", "runScript", "storeJson")
CONTROL_FLOW = ("if", "elseIf", "else", "end", "while", "do", "repeatIf", "times", "forEach")
IGNORED = ("", "echo", "setSpeed", "debugger", "mouseOut")  # the pointer leaves with the next action
PATH = re.compile(r"(~?/|[A-Za-z]:[\\/]).*\.\w{1,8}")
# These announce an answer in advance. The recorder follows each with a command that answers the dialog itself.
ANNOUNCEMENTS = (
    "chooseOkOnNextConfirmation",
    "chooseCancelOnNextConfirmation",
    "chooseCancelOnNextPrompt",
    "answerOnNextPrompt",
)
ACCEPTS = ("acceptAlert", "acceptConfirmation", "webdriverChooseOkOnVisibleConfirmation")
DISMISSES = (
    "dismissConfirmation", "dismissPrompt",
    "webdriverChooseCancelOnVisibleConfirmation", "webdriverChooseCancelOnVisiblePrompt",
)  # fmt: skip
STORES = {"storeText": "text", "storeValue": "value", "storeAttribute": "attribute"}
STORES |= {"storeElementCount": "count", "storeXpathCount": "count"}
DOWN = Click(do="click", half="down")


class Reader:
    def __init__(self, base: str, tests: Mapping[str, list[Command]]) -> None:
        self.problems = Problems("test", "command")
        self.called: set[str] = set()
        self._base, self._tests = base, tests
        self._instructions: list[Instruction] = []
        self._inputs: dict[str, str | None] = {}
        self._variables: dict[str, str] = {}  # as templates
        self._read: dict[str, dict[str, Any]] = {}  # how to assert on each variable read since the last interaction
        self._handles: dict[str, int] = {}
        self._frames: list[Locator] = []
        self._viewport: tuple[int, int] | None = None
        self._tab = self._tabs = self._count = 0
        self._where = ""
        self._dialog_open = False  # a dialog's message has been asserted, but the dialog is still open

    def script(self) -> Script:
        self.problems.raise_any()
        instructions = common.without_final_closes(self._instructions)
        return Script(instructions, self._inputs, viewport=self._viewport, first_match=True)

    def run(self, commands: list[Command], within: tuple[str, ...] = ()) -> None:
        self._count += len(commands)
        for number, command in recorded.gestures(commands):
            if self._count > MOST_COMMANDS or len(self._instructions) > limits.STEPS:
                self.problems.note(limits.STEPS + 1, common.TOO_MANY_STEPS)
                return
            self._where = f"command {number}" + "".join(f" of '{name}'" for name in within[-1:])
            self.problems.places[place := len(self.problems.places) + 1] = self._where
            with self.problems.at(place):
                self._take(command, within)

    def _filled(self, text: str) -> str:
        def variable(name: str) -> str:
            if name not in self._variables:
                self._inputs[ours := template.fresh_name(template.slug(name), self._inputs)] = None
                self._variables[name] = template.reference(ours)
            return self._variables[name]

        pieces = VARIABLE.split(text)
        filled = "".join(variable(one) if index % 2 else common.literal(one) for index, one in enumerate(pieces))
        if len(filled) > limits.VALUE_CHARACTERS:
            raise Refusal(common.TOO_LONG)
        return filled

    def _find(self, target: str) -> Locator:
        return (*(hop for frame in self._frames for hop in frame), *targets.locator(self._filled(target)))

    def _add(self, operation: Operation, locator: Locator = ()) -> None:
        self._instructions.append(Instruction(self._where, operation, (locator,) if locator else (), self._tab))
        if common.interacts(self._instructions[-1]):
            self._read, self._dialog_open = {}, False

    def _take(self, command: Command, within: tuple[str, ...]) -> None:
        name, target, value = (command.get(key) or "" for key in ("command", "target", "value"))
        if not all(isinstance(one, str) for one in (name, target, value)):
            raise Refusal("its command, target and value must be texts. Save the project again in Selenium IDE.")
        if name in (*IGNORED, *ANNOUNCEMENTS):
            return
        if name in ("runScript", "executeScript") and (scroll := recorded.scroll(target)):
            self._add(scroll, self._find("css=html"))
            return
        if name in SCRIPTING:
            raise Refusal(f"`{name}` runs JavaScript, which a task never does. Do it as a person would, or remove it.")
        if name in CONTROL_FLOW:
            raise Refusal(f"`{name}` depends on JavaScript. Import one way through, and branch with `trodden compose`.")
        if name == "run":
            self._call(template.render(self._filled(target), {}), within)
            return
        takers = (self._on_page, self._on_element, self._on_dialog, self._remember)
        if not any(taker(name, target, value) for taker in takers):
            shown = f"`{name}`" if re.fullmatch(r"\w{1,60}", name) else "it"
            raise Refusal(
                f"{shown} is not a command that Trodden knows; a plug-in's never is. Use another, or remove it."
            )
        if command.get("opensWindow"):
            self._tabs += 1
            self._handles[str(command.get("windowHandleName"))] = self._tabs
            common.amend_last_interaction(self._instructions, opens_tab=self._tabs)

    def _call(self, name: str, within: tuple[str, ...]) -> None:
        if name not in self._tests:
            raise Refusal("it runs a test that the project does not have. Correct its name.")
        if name in within or len(within) >= limits.CALLS_DEEP:
            raise Refusal(f"tests run each other in a circle, or more than {limits.CALLS_DEEP} deep. Flatten them.")
        self.called.add(name)
        self.run(self._tests[name], (*within, name))

    def _on_page(self, name: str, target: str, value: str) -> bool:
        match name:
            case "open":
                url, self._frames = self._filled(target), []
                url = url if target.startswith("${") else common.joined(common.literal(self._base), url)
                self._add(operations.Goto(url))
            case "setWindowSize" if size := re.fullmatch(r"(\d{1,6}) ?x ?(\d{1,6})", target.strip()):
                self._viewport = self._viewport or common.viewport(int(size[1]), int(size[2]))
            case "pause" if (target or value).strip().isdecimal():
                self._add(operations.Wait("time", int((target or value).strip()[:9]) / 1000))
            case "selectFrame" if target.startswith("relative="):
                self._frames = self._frames[:-1] if target == "relative=parent" else []
            case "selectFrame":
                index = re.fullmatch(r"index=(\d{1,4})", target)
                frames = (selector("iframe, frame"),) if index else targets.locator(self._filled(target))
                self._frames.append((*common.nth(frames, int(index[1]) if index else 0), IntoFrame(by="frame")))
            case "storeWindowHandle":
                self._handles[target] = self._tab
            case "selectWindow":
                handle = VARIABLE.fullmatch(target.removeprefix("handle="))
                if not handle or handle[1] not in self._handles:
                    raise Refusal("it names a window that no earlier command opened or stored. Use handle=${NAME}.")
                self._tab, self._frames = self._handles[handle[1]], []
            case "close":
                self._add(common.CLOSE_TAB)
            case _:
                return False
        return True

    def _on_element(self, name: str, target: str, value: str) -> bool:
        last = self._instructions[-1] if self._instructions else Instruction("", operations.Focus())
        match name.removesuffix("At"):
            case "click" | "doubleClick":
                self._add(Click(do="click", count=1 + name.startswith("double")), self._find(target))
            case "type" if upload := common.chosen_file(value):
                self._add(upload, self._find(target))
            case "type" if PATH.fullmatch(value):  # typing a path into a file input uploads that file
                self._add(operations.Change(self._filled(value)), self._find(target))
            case "type" | "editContent":
                text = value if name == "type" else recorded.editor_text(value)
                self._add(actions.Fill(do="fill", value=self._filled(text)), self._find(target))
            case "sendKeys":
                pieces = [one if n % 2 else self._filled(one) for n, one in enumerate(targets.KEY.split(value))]
                for operation in targets.keystrokes(pieces):
                    self._add(operation, self._find(target))
            case "check" | "uncheck":
                self._add(actions.Tick(do="tick", on=name == "check"), self._find(target))
            case "select":
                self._choose(self._find(target), self._option(value))
            case "addSelection" | "removeSelection":
                self._add(operations.ToggleOption(self._option(value), name == "addSelection"), self._find(target))
            case "submit":
                field = common.nth((*self._find(target), selector("input:visible")), 0)
                self._add(actions.Press(do="press", key="Enter"), field)
            case "dragAndDropToObject":
                self._add(operations.DragTo(self._find(value)), self._find(target))
            case "mouseOver" | "mouseMove":
                if last.operation != DOWN:
                    self._add(actions.Hover(do="hover"), self._find(target))
            case recorded.PASSING_HOVER:  # it may open a menu, or only be on the pointer's way
                self._add(actions.Hover(do="hover"), self._find(target))
                common.amend_last_interaction(self._instructions, optional=True)
            case "mouseDown":
                self._add(DOWN, self._find(target))
            case "mouseUp" if last.operation == DOWN:
                at = self._find(target)
                released = Click(do="click") if last.locators == (at,) else operations.DragTo(at)
                self._instructions[-1] = replace(last, operation=released)
            case "mouseUp":
                self._add(Click(do="click", half="up"), self._find(target))
            case _:
                found = checks.check(name, self._filled(target), self._filled(value), lambda: self._find(target))
                if found is None:
                    return False
                self._add(found)
        return True

    def _option(self, option: str) -> str | int:
        if index := re.fullmatch(r"index=(\d{1,6})", option):
            return int(index[1])
        if option.startswith("id="):
            raise Refusal("it chooses an option by its id. Choose it by label= or value=.")
        if option.startswith("label=regexp:"):
            return common.literal(recorded.option_label(option.removeprefix("label=regexp:")))
        return self._filled(re.sub("^(label|value)=", "", option))

    def _choose(self, locator: Locator, option: str | int) -> None:
        if isinstance(option, int):
            self._add(operations.ChooseIndex((option,)), locator)
        else:
            self._add(actions.Choose(do="choose", options=(option,)), locator)

    def _on_dialog(self, name: str, target: str, value: str) -> bool:
        if asserts := name in ("assertAlert", "assertConfirmation", "assertPrompt"):
            answer = Answer(True, message=self._filled(target))
        elif name in ("answerPrompt", "webdriverAnswerOnVisiblePrompt"):
            answer = Answer(True, self._filled(target))
        elif name in (*ACCEPTS, *DISMISSES):
            answer = Answer(name in ACCEPTS)
        else:
            return False
        answers = list(self._instructions[common.last_interaction(self._instructions)].answers)
        answers.append(replace(answer, message=answers.pop().message) if self._dialog_open and not asserts else answer)
        common.amend_last_interaction(self._instructions, answers=tuple(answers))
        self._dialog_open = asserts
        return True

    def _remember(self, name: str, target: str, value: str) -> bool:
        if name == "store":
            self._variables[value] = self._filled(target)
            self._read.pop(value, None)
        elif name in STORES:
            self._store(STORES[name], target, value)
        elif name == "storeTitle":
            self._read[value or target] = {"that": "title"}
        elif name in ("assert", "verify"):
            self._assert_variable(target, self._filled(value))
        else:
            return False
        return True

    def _store(self, what: str, target: str, variable: str) -> None:
        target, _, attribute = target.rpartition("@") if what == "attribute" else (target, "", "")
        locator = self._find(target)
        outputs = {one.operation.output for one in self._instructions if isinstance(one.operation, Read)}
        output = template.fresh_name(template.slug(variable), {*outputs, *self._inputs})
        shown = common.literal(attribute) or None
        read = Read(do="read", output=output, attribute=shown, resolved=attribute in ("style", "href", "src"))
        self._add(read.replace(shape="count") if what == "count" else read, locator)
        self._variables[variable] = template.reference(output)
        self._read[variable] = {"that": what, "attribute": shown}
        self._read[variable]["locator"] = locator if what == "count" else common.nth(locator, 0)

    def _assert_variable(self, variable: str, expected: str) -> None:
        read = self._read.get(variable)
        if read and read["that"] == "count" and expected.isdecimal():
            self._add(Assert(do="assert", count=int(expected[:9]), **read))
        elif read and read["that"] == "text":
            self._add(checks.text_is(read["locator"], expected))
        elif read and read["that"] != "count":
            self._add(Assert(do="assert", expected=Text(text=expected), **read))
        elif self._variables.get(variable) != expected:
            raise Refusal("it asserts a variable that was not just read from the page. Assert on the element itself.")
