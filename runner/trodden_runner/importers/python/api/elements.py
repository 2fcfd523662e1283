"""Converts the actions and queries on an element."""

from dataclasses import replace
from typing import Literal

from trodden_runner.importers import common
from trodden_runner.importers.problems import Refusal
from trodden_runner.importers.python.api import locators
from trodden_runner.importers.python.arguments import Call, integer, several
from trodden_runner.importers.python.values import PageCheck, PageRead, Place, Unknown, Value
from trodden_runner.importers.script import ChooseIndex, DragTo, Focus, Operation, SetFiles, TypeKeys, Wait
from trodden_taskgraph.format.actions import Assert, Choose, Click, Fill, Hover, Press, Tick

ACTIONS = {
    "check", "clear", "click", "dblclick", "drag_to", "fill", "focus", "hover", "press", "press_sequentially",
    "select_option", "select_text", "set_checked", "set_input_files", "tap", "type", "uncheck", "wait_for",
}  # fmt: skip
_IGNORED = {
    "aria_snapshot", "blur", "bounding_box", "hide_highlight", "highlight", "screenshot",
    "scroll_into_view_if_needed",
}  # fmt: skip
_READINGS: dict[str, Literal["text", "value", "attribute", "list", "count", "html"]] = {
    "inner_text": "text",
    "text_content": "text",
    "input_value": "value",
    "get_attribute": "attribute",
    "all_inner_texts": "list",
    "all_text_contents": "list",
    "count": "count",
    "inner_html": "html",
}
# Each state that Playwright names, as an assertion and whether it is negated.
STATES: dict[str, tuple[Literal["visible", "enabled", "editable", "checked"], bool]] = {
    "visible": ("visible", False),
    "hidden": ("visible", True),
    "enabled": ("enabled", False),
    "disabled": ("enabled", True),
    "editable": ("editable", False),
    "checked": ("checked", False),
}
# A page has these methods too, with a selector as their first argument.
ON_A_SELECTOR = {*ACTIONS, *_READINGS, *(f"is_{state}" for state in STATES)}


def method(element: Place, call: Call) -> Value:
    draft = call.draft
    if call.name in ACTIONS:
        # A trial only waits until the action would be possible.
        draft.add(Wait("visible") if call.flag("trial") else _operation(call), element)
        return None
    if call.name in _READINGS:
        attribute = call.text("name", 0) if call.name == "get_attribute" else None
        return PageRead(element, _READINGS[call.name], draft.moment, attribute)
    if state := STATES.get(call.name.removeprefix("is_")):
        check = Assert(do="assert", that=state[0], locator=element.hops, negated=state[1])
        return PageCheck(check, element.tab, draft.moment)
    if call.name in _IGNORED:
        return Unknown()
    raise call.unsupported()


def wait_for_selector(place: Place, call: Call) -> Place:
    element = locators.first_match(place, call)
    call.draft.add(_wait(call), element)
    return element


def drag_and_drop(place: Place, call: Call) -> None:
    source = locators.first_match(place, call, "source", 0)
    target = locators.first_match(place, call, "target", 1)
    method(source, replace(call, name="drag_to", positional=[target]))


def press(call: Call) -> Press:
    return Press(do="press", key=common.chord(call.draft.held, call.text("key", 0)))


def files(call: Call) -> SetFiles:
    if any(isinstance(item, dict) for item in several(call.require("files", 0))):
        raise Refusal("a task uploads files, not contents made in the script. Save the file and give its path.")
    return SetFiles(call.texts("files", 0))


def _operation(call: Call) -> Operation:
    match call.name:
        case "click" | "dblclick" | "tap":
            return _click(call)
        case "fill":
            return Fill(do="fill", value=call.text("value", 0))
        case "clear":
            return Fill(do="fill", value="")
        case "type" | "press_sequentially":
            return TypeKeys(call.text("text", 0))
        case "press":
            return press(call)
        case "select_text":
            return Press(do="press", key="ControlOrMeta+a")
        case "check" | "uncheck":
            return Tick(do="tick", on=call.name == "check")
        case "set_checked":
            call.require("checked", 0)
            return Tick(do="tick", on=bool(call.flag("checked", 0)))
        case "select_option":
            return _choice(call)
        case "hover":
            return Hover(do="hover")
        case "focus":
            return Focus()
        case "drag_to":
            return DragTo(call.element("target", 0).hops)
        case "set_input_files":
            return files(call)
    return _wait(call)


def _click(call: Call) -> Click:
    if call.get("position") is not None:
        raise Refusal("a task clicks elements, not coordinates. Remove `position`, or click what is there.")
    count = 2 if call.name == "dblclick" else 1
    named = () if call.get("modifiers") is None else call.texts("modifiers")
    button = "left" if call.get("button") is None else call.text("button")
    count = count if call.get("click_count") is None else call.integer("click_count")
    modifiers = sorted({*named, *call.draft.held})
    return Click.model_validate({"do": "click", "button": button, "count": count, "modifiers": modifiers})


def _choice(call: Call) -> Choose | ChooseIndex:
    call.only("value", "label", "index", "timeout", "force", "no_wait_after", "strict")
    by_value, by_label, by_index = call.get("value", 0), call.get("label"), call.get("index")
    if by_index is None:
        values = call.texts("value", 0) if by_value is not None or by_label is None else ()
        return Choose(do="choose", options=values + (() if by_label is None else call.texts("label")))
    if by_value is not None or by_label is not None:
        raise Refusal("options are chosen both by position and by name. Name them all.")
    return ChooseIndex(tuple(map(integer, several(by_index))))


def _wait(call: Call) -> Wait:
    state = "visible" if call.get("state") is None else call.text("state")
    for known in (Wait("visible"), Wait("hidden"), Wait("attached"), Wait("detached")):
        if known.until == state:
            return known
    raise Refusal("the `state` must be visible, hidden, attached or detached. Correct it.")
