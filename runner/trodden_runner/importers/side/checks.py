"""Converts Selenium's assert, verify and waitFor commands. Each one stops the test if it fails."""

import math
import re
from collections.abc import Callable
from typing import Any

from trodden_runner.importers.common import nth
from trodden_taskgraph import limits
from trodden_taskgraph.format.actions import Assert
from trodden_taskgraph.format.locator import Filter, Locator, Text, selector

_COMMAND = re.compile(r"(assert|verify|waitFor)(?:Element)?(Not)?(\w+)")
_STATES = {"Present": "attached", "Visible": "visible", "Checked": "checked", "Editable": "editable"}
WAIT_SECONDS = 30


def text_is(locator: Locator, text: str, negated: bool = False) -> Assert:
    """Returns an assertion on visible text only, since to WebDriver a hidden element has no text."""
    seen = (Filter(by="filter", visible=True),) * (bool(text) != negated)
    return Assert(
        do="assert", that="text", locator=(*locator, *seen), expected=Text(text=text), negated=negated, rendered=True
    )


def check(command: str, target: str, value: str, find: Callable[[], Locator]) -> Assert | None:
    """Returns the command as an assertion, or None if it is not an assert, verify or waitFor command."""
    if not (said := _COMMAND.fullmatch(command)):
        return None
    given: dict[str, Any] = {"do": "assert", "negated": bool(said[2])}
    if said[1] == "waitFor":
        seconds = math.ceil(int(value[:9]) / 1000) if said[3] in _STATES and value.isdecimal() else WAIT_SECONDS
        given["seconds"] = min(max(seconds, 1), limits.ASSERT_SECONDS)
    match said[3]:
        case state if state in _STATES:
            return Assert.model_validate(given | {"that": _STATES[state], "locator": nth(find(), 0)})
        case "Text":
            return text_is(nth(find(), 0), value, given["negated"]).replace(**given)
        case "Value" | "SelectedValue":
            return Assert(that="value", locator=nth(find(), 0), expected=Text(text=value), **given)
        case "SelectedLabel":
            chosen = nth((*nth(find(), 0), selector("option:checked")), 0)
            return Assert(that="text", locator=chosen, expected=Text(text=value), **given)
        case "Title":
            return Assert(that="title", expected=Text(text=target), **given)
    return None
