"""Converts dialog handlers, and the tabs, downloads and file choosers that a script expects from an action."""

from dataclasses import replace

from trodden_runner.importers import common
from trodden_runner.importers.problems import Refusal
from trodden_runner.importers.python import values
from trodden_runner.importers.python.api import elements
from trodden_runner.importers.python.arguments import Call, Function
from trodden_runner.importers.python.draft import DialogHandler, Draft
from trodden_runner.importers.python.values import Place, Unknown, Value, unusable
from trodden_runner.importers.script import Answer, Wait
from trodden_taskgraph.format.actions import Click, Press

METHODS = {
    "on", "once", "remove_listener", "wait_for_event", "expect_event", "expect_download", "expect_popup",
    "expect_page", "expect_file_chooser", "expect_navigation", "expect_request", "expect_request_finished",
    "expect_response",
}  # fmt: skip
_CAUSED_BY_AN_ACTION = {"popup", "page", "download", "filechooser"}
_ONE_ANSWER = "a dialog handler must always give the same answer. Use one `accept()` or `dismiss()`."


def method(call: Call, tab: int | None) -> Value:
    """Handles an event method of a page, or of the context if `tab` is None."""
    draft = call.draft
    match call.name:
        case "on" | "once":
            _listen(call, tab)
            return None
        case "remove_listener":
            if call.text("event", 0) == "dialog":
                draft.handlers = [handler for handler in draft.handlers if handler.tab != tab]
            return None
        case "wait_for_event":
            return outcome(draft, values.ExpectedEvent(call.text("event", 0), tab or 0, start=0))
        case "expect_event":
            event = call.text("event", 0)
        case _:
            event = call.name.removeprefix("expect_").replace("_", "")
    return values.ExpectedEvent(event, tab or 0, start=len(draft.instructions))


def outcome(draft: Draft, expected: values.ExpectedEvent) -> Value:
    """Returns the event's value. The first call also marks the action that causes the event."""
    if expected.value is None:
        expected.value = Unknown(reported=True)  # stays so if marking is refused
        expected.value = _mark(draft, expected)
    return expected.value


def set_files(chooser: values.FileChooser, call: Call) -> None:
    if call.name != "set_files":
        raise call.unsupported()
    instructions = call.draft.instructions
    opener = instructions[chooser.click] if chooser.click < len(instructions) else None
    if not (opener and opener.locators and isinstance(opener.operation, Click | Press)):
        raise Refusal("the file chooser is not opened by a click. Use `set_input_files` on the file input.")
    instructions[chooser.click] = replace(opener, operation=elements.files(call))


def answer(dialog: values.Dialog, call: Call) -> None:
    if call.name not in ("accept", "dismiss"):
        raise call.unsupported()
    text = None if call.get("prompt_text", 0) is None else call.text("prompt_text", 0)
    dialog.answers.append(Answer(call.name == "accept", text))
    if call.draft.is_tentative:
        raise Refusal(_ONE_ANSWER)


def _mark(draft: Draft, expected: values.ExpectedEvent) -> Value:
    if expected.event == "dialog":
        raise Refusal("dialogs are answered by a handler. Register one with `page.once` before the action.")
    if expected.event not in _CAUSED_BY_AN_ACTION:
        draft.add(Wait("rest"), Place(expected.tab))
        return Unknown()
    positions = reversed(range(expected.start, len(draft.instructions)))
    index = next((index for index in positions if common.interacts(draft.instructions[index])), None)
    if index is None:
        raise Refusal("no action here causes the expected event. Put the click inside the `with` block.")
    cause = draft.instructions[index]
    match expected.event:
        case "download":
            draft.instructions[index] = replace(cause, download=True)
            return values.Download()
        case "filechooser":
            return values.FileChooser(index)
    # The context and the page may both be watching for the same tab.
    tab = draft.new_tab().tab if cause.opens_tab is None else cause.opens_tab
    draft.instructions[index] = replace(cause, opens_tab=tab)
    return Place(tab)


def _listen(call: Call, tab: int | None) -> None:
    draft, event = call.draft, call.text("event", 0)
    if event in _CAUSED_BY_AN_ACTION:
        raise Refusal("this handler hides which action causes the event. Use `with page.expect_...()`.")
    if event != "dialog":
        return  # other handlers only observe: console messages, requests, errors
    handler = call.require("f", 1)
    if not isinstance(handler, Function):
        raise unusable(handler, "a lambda or a function")
    dialog, start = values.Dialog(), len(draft.instructions)
    handler.call(Call(draft, "the dialog handler", [dialog], {}))
    if not dialog.answers or draft.is_tentative:
        raise Refusal(_ONE_ANSWER)
    if any(map(common.interacts, draft.instructions[start:])):
        raise Refusal("a dialog handler can only answer the dialog. Move its other steps out.")
    del draft.instructions[start:]
    draft.handlers.append(DialogHandler(dialog.answers[0], tab, once=call.name == "once"))
