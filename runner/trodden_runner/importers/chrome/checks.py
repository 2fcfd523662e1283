"""Converts the Recorder's `waitForElement` step, which is how a person adds a check to a recording."""

from collections.abc import Mapping

from trodden_runner.importers.common import at_least, literal, negated, nth, whole
from trodden_runner.importers.problems import Refusal
from trodden_runner.importers.script import Wait
from trodden_taskgraph.format.actions import Assert
from trodden_taskgraph.format.locator import Locator, Text


def checks(step: Mapping[str, object], locator: Locator) -> list[Assert | Wait]:
    """Returns the step as assertions, with a wait in place of anything that no assertion can express."""
    first = nth(locator, 0)
    details = [
        *(_attribute(first, name, value) for name, value in _entries(step, "attributes").items()),
        *(_property(first, name, value) for name, value in _entries(step, "properties").items()),
    ]
    counted = _counted(step, locator)
    if step.get("visible") is not False:
        return [counted, *(detail or Wait("rest") for detail in details)]
    # `visible: false` inverts the whole step, and no single assertion expresses "not all of these".
    return [Wait("rest") if details else negated(counted)]


def _counted(step: Mapping[str, object], locator: Locator) -> Assert:
    count = whole(step.get("count", 1))
    if count is None or count < 0:
        raise Refusal("its `count` is not a whole number. Correct it in the Recorder.")
    # The schema says that the default is "==", but Puppeteer replays it as ">=".
    match step.get("operator", ">="):
        case ">=" if count == 0 and "operator" not in step:
            return Assert(do="assert", that="count", locator=locator, count=0)
        case ">=":
            return at_least(count, locator, "visible" if "visible" in step else "attached")
        case "<=":
            return negated(at_least(count + 1, locator))
        case "==":
            return Assert(do="assert", that="count", locator=locator, count=count)
    raise Refusal("its `operator` is none of >=, == and <=. Correct it in the Recorder.")


def _entries(step: Mapping[str, object], key: str) -> dict[str, object]:
    entries = step.get(key) or {}
    if not isinstance(entries, dict):
        raise Refusal(f"its `{key}` are not names with values. Correct them in the Recorder.")
    return entries


def _attribute(locator: Locator, name: str, value: object) -> Assert:
    if not isinstance(value, str):
        raise Refusal("the value of an attribute is not a string. Correct it in the Recorder.")
    expected = Text(text=literal(value))
    return Assert(do="assert", that="attribute", locator=locator, attribute=literal(name), expected=expected)


def _property(locator: Locator, name: str, value: object) -> Assert | None:
    match name, value:
        case "value", str(text):
            return Assert(do="assert", that="value", locator=locator, expected=Text(text=literal(text)))
        case "innerText" | "textContent", str(text):
            return Assert(do="assert", that="text", locator=locator, expected=Text(text=literal(text)))
        case "checked", bool(checked):
            return Assert(do="assert", that="checked", locator=locator, negated=not checked)
        case "disabled", bool(disabled):
            return Assert(do="assert", that="enabled", locator=locator, negated=disabled)
    return None
