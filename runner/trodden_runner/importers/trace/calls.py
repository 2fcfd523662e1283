"""Turns a trace's calls into instructions."""

import re
from dataclasses import replace
from functools import partial
from typing import Any

from pydantic import ValidationError

from trodden_runner.importers import common
from trodden_runner.importers import script as operations
from trodden_runner.importers.common import literal
from trodden_runner.importers.problems import Problems, Refusal
from trodden_runner.importers.reading import TRACE_REMEDY
from trodden_runner.importers.script import Answer, Instruction, Operation, Script, Wait
from trodden_runner.importers.trace import checks, selectors
from trodden_runner.importers.trace.archive import Call, Trace
from trodden_runner.importers.trace.checks import PageValue
from trodden_taskgraph import limits
from trodden_taskgraph.errors import BadInput
from trodden_taskgraph.format import actions
from trodden_taskgraph.format.locator import Locator
from trodden_taskgraph.format.site import origin_of
from trodden_taskgraph.text import template

MOVES = {"goBack": "back", "goForward": "forward", "reload": "reload"}
# These change nothing that a later step could depend on.
IGNORED = frozenset({
    "newPage", "newContext", "close", "dispose", "screenshot", "bringToFront", "mouseWheel", "scrollIntoViewIfNeeded",
    "highlight", "content", "storageState", "cookies", "saveAs", "pathAfterFinished", "failure", "updateSubscription",
    "response", "body", "rawResponseHeaders", "rawRequestHeaders", "querySelector", "querySelectorAll", "innerHTML",
    "setDefaultTimeoutNoReply", "setDefaultNavigationTimeoutNoReply", "ariaSnapshot", "boundingBox",
    "fetchResponseBody", "disposeAPIResponse", "tracingGroup", "tracingGroupEnd",
})  # fmt: skip
UNSUPPORTED = {
    "evaluate|evalOn|waitForFunction|InitScript|addScriptTag|dispatchEvent|setContent": (
        "it runs JavaScript, which a task never does. Do it as a person would, or leave this test in Playwright."
    ),
    "Interception|fulfill|abort|continue": "it mocks the network, which a task never does. Leave it in Playwright.",
    "fetch": "it calls an API, which a task cannot. Prepare that data before the suite, and assert on the page.",
    "mouse|touch|tap": "it works the pointer by coordinates or touch. Click, hover over or drag an element instead.",
    "ookies": "it changes cookies. Give them with --storage-state instead.",
}
SHORTEST_CARRIED = 4  # a shorter value that was read could reappear by chance
DAY_MS = 86_400_000


class _Reader:
    def __init__(self, trace: Trace) -> None:
        self.instructions: list[Instruction] = []
        self.viewport = trace.viewport
        self._base, self._origin = trace.base_url, ""
        self._tabs: dict[str, int] = {}
        self._tab, self._url, self._where = 0, "", ""
        self._values: list[tuple[PageValue, int]] = []  # values read since the last interaction, each with its tab
        self._unasserted: list[
            tuple[PageValue, Instruction, int]
        ] = []  # each with its read step and that step's position
        self._dialog = ""  # the message of the open dialog
        self._asserted = False  # whether the test has asserted that message

    def take(self, call: Call, where: str) -> None:
        self._where, self._url = where, call.url or self._url
        if call.page:
            self._tab = self._tabs.setdefault(call.page, len(self._tabs))
        if call.kind == "event":
            self._event(call.method, call.params)
        elif call.kind == "Test":
            self._expect_value(call)
        elif call.kind == "Dialog":
            self._answer(call)
        elif call.method == "expect":
            self._assert(checks.of_locator(call, self._origin))
        elif not (self._on_page(call) or self._on_element(call) or call.method in IGNORED):
            why = next((text for words, text in UNSUPPORTED.items() if re.search(words, call.method)), "")
            raise Refusal(why or f"a task has nothing like `{call.kind}.{call.method}`. Do it through a locator.")

    def _add(self, operation: Operation, locator: Locator = ()) -> None:
        instruction = Instruction(self._where, operation, (locator,) if locator else (), self._tab)
        if common.interacts(instruction):
            # `if (await banner.isVisible()) await banner.click()`
            optional = any(got == PageValue("visible", locator, True) for got, _ in self._values)
            instruction, self._values = replace(instruction, optional=optional), []
        self.instructions.append(instruction)

    def _assert(self, found: list[actions.Assert]) -> None:
        for check in found:
            self._add(check)

    def _event(self, name: str, params: dict[str, Any]) -> None:
        if name == "page":
            tab = self._tabs.setdefault(params["pageId"], len(self._tabs))
            if params.get("openerPageId"):
                common.amend_last_interaction(self.instructions, opens_tab=tab)
        elif name == "download":
            common.amend_last_interaction(self.instructions, download=True)
        elif name == "dialog":
            self._dialog = params["message"]
        elif self.instructions and self.instructions[-1].operation == common.CLOSE_TAB:
            self.instructions[-1] = replace(self.instructions[-1], tab=self._tabs.get(params["pageId"], self._tab))

    def _answer(self, call: Call) -> None:
        text = call.params.get("promptText")
        earlier = self.instructions[common.last_interaction(self.instructions)].answers
        message = literal(self._dialog) if self._asserted else None
        answer = Answer(call.method == "accept", text and literal(text), message)
        common.amend_last_interaction(self.instructions, answers=(*earlier, answer))
        self._dialog, self._asserted = "", False

    def _expect_value(self, call: Call) -> None:
        if checks.matcher_of(call)[0] == "toPass":
            return
        if self._dialog and checks.of_value(call, PageValue("title", (), self._dialog)):
            self._asserted = True
            return
        for got, tab in reversed(self._values):
            if found := checks.of_value(call, got):
                self._tab = tab
                self._unasserted = [one for one in self._unasserted if one[0] is not got]
                self._values = [one for one in self._values if one[0] is not got or not isinstance(got.value, bool)]
                self._assert(found)
                return
        if not (found := checks.of_address(call, self._url, self._origin)):
            raise Refusal(
                "it asserts a value that the trace does not show. Assert on a locator instead, as `toHaveText` does."
            )
        self._assert(found)

    def _on_page(self, call: Call) -> bool:
        params = call.params
        match call.method:
            case "goto":
                if not common.is_browser_page(url := common.joined(self._base, params["url"])):
                    self._origin = self._origin or origin_of(url)
                    self._add(operations.Goto(literal(url)))
            case move if move in MOVES:
                self._add(actions.Navigate.model_validate({"do": MOVES[move]}))
            case "close" if call.kind == "Page":
                self._add(common.CLOSE_TAB)
            case "keyboardPress":
                self._add(actions.Press(do="press", key=literal(params["key"])))
            case "keyboardType" | "keyboardInsertText":
                self._add(operations.TypeKeys(literal(params["text"])))
            case "setViewportSize":
                self.viewport = common.viewport(**params["viewportSize"])
            case "waitForTimeout":
                self._add(Wait("time", params.get("waitTimeout", params.get("timeout", 0)) / 1000))
            case "__waitInfo__" | "waitForEventInfo":
                if self.instructions and self.instructions[-1].operation != Wait("rest"):
                    self._add(Wait("rest"))
            case "title":
                self._values.append((PageValue("title", (), call.result), self._tab))
            case "setInputFiles" if call.kind == "ElementHandle":  # of a file chooser
                common.amend_last_interaction(self.instructions, operation=_files(params))
            case _:
                return False
        return True

    def _on_element(self, call: Call) -> bool:
        params, written = call.params, call.params.get("selector") or call.params.get("source")
        if call.kind != "Frame" or call.method in IGNORED or not written:
            return False
        locator = selectors.parse(written)
        if not params.get("strict") and call.method not in ("queryCount", "evalOnSelectorAll"):
            locator = common.nth(locator, 0)
        if got := PageValue.by(call, locator):
            self._values.append((got, self._tab))
            if got.what in ("text", "value", "attribute") and len((got.value or "").strip()) >= SHORTEST_CARRIED:
                read = actions.Read(do="read", output="value", attribute=got.attribute)
                instruction = Instruction(self._where, read, (locator,), self._tab)
                self._unasserted.append((got, instruction, len(self.instructions)))
        elif operation := _operation(call.method, params):
            self._add(operation, locator)
        else:
            return False
        return True

    def carry_values(self) -> None:
        """Adds a read step for each value that the test read and used later, such as an order number, which varies."""
        for number, (got, read, index) in reversed(list(enumerate(self._unasserted, 1))):
            name, value = f"read_{number}", re.escape(got.value.strip())
            mark = partial(template.mark, pattern=re.compile(rf"(?<!\w){value}(?!\w)"), name=name)
            later = [operations.map_templates(one, mark) for one in self.instructions[index:]]
            if later != self.instructions[index:] and isinstance(read.operation, actions.Read):
                self.instructions[index:] = [replace(read, operation=read.operation.replace(output=name)), *later]


def _files(params: dict[str, Any]) -> operations.SetFiles:
    if params.get("payloads") or "localPaths" not in params:
        raise Refusal("it uploads a file that the test made in memory. Upload a file from the disk.")
    return operations.SetFiles(tuple(map(literal, params["localPaths"])))


def _operation(method: str, params: dict[str, Any]) -> Operation | None:
    match method:
        case "click" | "dblclick" if params.get("trial"):
            return Wait("visible")
        case "click" | "dblclick":
            count = 2 if method == "dblclick" else params.get("clickCount", 1)
            how = {"button": params.get("button", "left"), "modifiers": sorted(params.get("modifiers", ()))}
            return actions.Click.model_validate({"do": "click", "count": count, **how})
        case "fill":
            return actions.Fill(do="fill", value=literal(params["value"]))
        case "type":
            return operations.TypeKeys(literal(params["text"]))
        case "press":
            return actions.Press(do="press", key=literal(params["key"]))
        case "check" | "uncheck":
            return actions.Tick(do="tick", on=method == "check")
        case "selectOption" if params.get("options") and all("index" in one for one in params["options"]):
            return operations.ChooseIndex(tuple(one["index"] for one in params["options"]))
        case "selectOption":
            named = (one.get("label", one.get("value", one.get("valueOrLabel"))) for one in params.get("options", ()))
            return actions.Choose(do="choose", options=tuple(map(literal, named)))
        case "hover":
            return actions.Hover(do="hover")
        case "focus":
            return operations.Focus()
        case "blur":
            return actions.Press(do="press", key="Tab")
        case "dragAndDrop":
            return operations.DragTo(selectors.parse(params["target"]))
        case "setInputFiles":
            return _files(params)
        case "waitForSelector":
            return Wait(params.get("state", "visible"))
    return None


def _final_waits_checked(instructions: list[Instruction]) -> list[Instruction]:
    """Turns the waits for elements after the last interaction into assertions, since they are there as checks."""
    last = common.last_interaction(instructions)
    return [
        replace(one, operation=checks.of_state(one.operation.until, one.locators[0]), locators=())
        if index > last and isinstance(one.operation, Wait) and one.locators
        else one
        for index, one in enumerate(instructions)
    ]


def _unique(instructions: list[Instruction], began: float) -> tuple[list[Instruction], dict[str, str]]:
    """Turns typed timestamps into fresh values: a test puts `Date.now()` in a name to make it unique in each run."""
    typed = (one.operation for one in instructions if isinstance(one.operation, actions.Fill | operations.TypeKeys))
    stamps = (stamp for operation in typed for stamp in re.findall(r"(?<!\d)\d{13}(?!\d)", str(operation)))
    patterns: dict[str, str] = {}
    for stamp in dict.fromkeys(one for one in stamps if abs(int(one) - began) < DAY_MS):
        patterns[name := template.fresh_name("unique", patterns)] = "<timestamp>"
        mark = partial(template.mark, pattern=re.compile(stamp), name=name)
        instructions = [operations.map_templates(one, mark) for one in instructions]
    return instructions, patterns


def parse_trace(trace: Trace) -> Script:
    """Converts a trace to a script. Raises `BadInput` with a list of every call that cannot be imported."""
    if trace.failed:
        raise BadInput("Its test failed, and a task is taught from a run that works. Mend the test, and run it again.")
    if trace.contexts > 1:
        raise BadInput(
            "Its test uses several browser contexts, and a task has one. Split it, or leave it in Playwright."
        )
    problems, reader = Problems("trace", "call"), _Reader(trace)
    # The test passed, so a call that failed was caught or retried, and can be left out.
    for number, call in enumerate((one for one in trace.calls if not one.failed), 1):
        problems.places[number] = where = call.place or f"call {number}"
        with problems.at(number):
            try:
                reader.take(call, where)
            except ValidationError:
                raise
            except (LookupError, TypeError, AttributeError, ValueError, OverflowError):
                raise Refusal(
                    "it is not written as Trodden knows such calls. Upgrade Playwright, or Trodden."
                ) from None
        if len(reader.instructions) > limits.STEPS:
            problems.note(number, common.TOO_MANY_STEPS)
            break
    problems.raise_any()
    reader.carry_values()
    instructions = list(common.without_final_closes(reader.instructions))
    if not any(map(common.interacts, instructions)):
        raise BadInput(f"Its test does nothing in a browser. {TRACE_REMEDY}")
    instructions, patterns = _unique(_final_waits_checked(instructions), trace.began)
    return Script(tuple(instructions), fresh=patterns, viewport=reader.viewport)
