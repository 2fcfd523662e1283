"""Converts `expect(...)` calls to assertions."""

from trodden_runner.importers import common
from trodden_runner.importers.problems import Refusal
from trodden_runner.importers.python.api import addresses, elements
from trodden_runner.importers.python.arguments import Call, pattern
from trodden_runner.importers.python.values import Place, Value
from trodden_taskgraph.format.actions import Assert
from trodden_taskgraph.format.locator import Locator, Text


def method(subject: Place, call: Call) -> None:
    name = call.name.removeprefix("not_")
    checks = _of_element(subject.hops, name, call) if subject.is_element else [_of_page(name, call)]
    checks = common.as_rendered(checks) if call.flag("use_inner_text") else checks
    if name != call.name:
        if len(checks) > 1:
            raise Refusal(f"`{call.name}` with a list cannot be imported. Check one element at a time.")
        checks = [common.negated(checks[0])]
    for check in checks:
        call.draft.add(check, Place(subject.tab))


def _of_page(name: str, call: Call) -> Assert:
    match name:
        case "to_have_url":
            url = addresses.to_match(call.draft, _expected(call, call.require("url_or_reg_exp", 0)))
            return Assert(do="assert", that="url", expected=url)
        case "to_have_title":
            return Assert(do="assert", that="title", expected=call.pattern("title_or_reg_exp", 0))
    raise _unsupported(call)


def _of_element(locator: Locator, name: str, call: Call) -> list[Assert]:
    about = Assert(do="assert", that="attached", locator=locator)
    state = name.removeprefix("to_be_")
    match name:
        case _ if state in elements.STATES and not call.flag("indeterminate"):
            that, negated = elements.STATES[state]
            return [about.replace(that=that, negated=negated != (call.flag(state) is False))]
        case "to_be_attached" | "to_be_focused" | "to_be_empty":
            return [about.replace(that=state, negated=call.flag(state) is False)]
        case "to_have_text" if isinstance(texts := call.get("expected", 0), list):
            return common.has_texts(locator, [_expected(call, text) for text in texts])
        case "to_have_text" | "to_contain_text":
            expected = _expected(call, call.require("expected", 0))
            return [about.replace(that="text" if name == "to_have_text" else "contains", expected=expected)]
        case "to_have_value":
            return [about.replace(that="value", expected=call.pattern("value", 0))]
        case "to_have_count":
            return [about.replace(that="count", count=call.integer("count", 0))]
        case "to_have_attribute":
            expected = _expected(call, call.require("value", 1))
            return [about.replace(that="attribute", attribute=call.text("name", 0), expected=expected)]
        case "to_have_class":
            return [about.replace(that="attribute", attribute="class", expected=call.pattern("expected", 0))]
        case "to_match_aria_snapshot":
            return [about.replace(that="snapshot", expected=Text(text=call.text("expected", 0)))]
        case "to_have_id":
            return [about.replace(that="attribute", attribute="id", expected=call.pattern("id", 0))]
    raise _unsupported(call)


def _expected(call: Call, value: Value) -> Text:
    expected, ignore_case = pattern(call.draft, value), call.flag("ignore_case")
    return expected if ignore_case is None else expected.replace(ignore_case=ignore_case)


def _unsupported(call: Call) -> Refusal:
    return Refusal(
        f"`{call.name}` is not a check that a task can make. "
        "Check visibility, state, text, a value, an attribute, a count, the address or the title."
    )
