"""Evaluates comparisons and truth. The result is a known boolean, a condition on the page, or unknown."""

import ast
import operator
import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any, Literal

from trodden_runner.importers import common
from trodden_runner.importers.python import naming, strings
from trodden_runner.importers.python.api import addresses
from trodden_runner.importers.python.arguments import Call
from trodden_runner.importers.python.draft import Draft
from trodden_runner.importers.python.values import Elements, PageCheck, PageRead, Part, Place, Unknown, Value
from trodden_taskgraph.format.actions import Assert
from trodden_taskgraph.format.locator import Text, selector
from trodden_taskgraph.text import template

Truth = bool | PageCheck | Unknown

# The methods that a script can still call on a value from the page after storing it in a variable.
READING_METHODS = {"lower", "upper", "casefold", "startswith", "endswith"}

_NEGATIONS: dict[type[ast.cmpop], ast.cmpop] = {ast.NotEq: ast.Eq(), ast.NotIn: ast.In(), ast.IsNot: ast.Is()}
_MIRRORED: dict[type[ast.cmpop], ast.cmpop] = {
    ast.Lt: ast.Gt(),
    ast.LtE: ast.GtE(),
    ast.Gt: ast.Lt(),
    ast.GtE: ast.LtE(),
}
_COMPARISONS: dict[type[ast.cmpop], Callable[[Any, Any], bool]] = {
    ast.Eq: operator.eq,
    ast.Is: operator.eq,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.In: lambda part, whole: part in whole,
}


def truth(draft: Draft, value: Value) -> Truth:
    match source(draft, value):
        case PageCheck() | Unknown() as open_question:
            return open_question
        case Place(handle=True) as place:
            return PageCheck(Assert(do="assert", that="attached", locator=place.hops), place.tab, draft.moment)
        case Elements(place):
            return _count(PageRead(place, "count", draft.moment), ast.Gt(), 0)
        case PageRead(of="count") as reading:
            return _count(reading, ast.Gt(), 0)
        case PageRead() as reading:
            return matches(reading, Text(text=r"\S", regex=True))
        case str(text):
            return Unknown() if template.names(text) else bool(text)
        case None | int() | float() | list() | dict() as known:
            return bool(known)
        case Place() | Part():
            return True
    return Unknown()


def negation(value: Truth) -> Truth:
    if isinstance(value, PageCheck):
        return replace(value, check=common.negated(value.check))
    return not value if isinstance(value, bool) else value


def compare(draft: Draft, left: Value, comparison: ast.cmpop, right: Value) -> Truth:
    if positive := _NEGATIONS.get(type(comparison)):
        return negation(compare(draft, left, positive, right))
    match source(draft, left), comparison, source(draft, right):
        case (Unknown() as unknown, _, _) | (_, _, Unknown() as unknown):
            return unknown
        case PageCheck() as fact, ast.Eq() | ast.Is(), bool(wanted):
            return fact if wanted else negation(fact)
        case Place(), ast.Eq() | ast.Is(), None:
            return negation(truth(draft, left))
        case PageRead(of="count") as reading, _, int(number):
            return _count(reading, comparison, number)
        case int(number), _, PageRead(of="count") as reading:
            return _count(reading, _MIRRORED.get(type(comparison), comparison), number)
        # When two values from the page are compared, the later one is asserted; the earlier is an output by then.
        case _, ast.Eq(), PageRead() as reading if isinstance(left, str) and reading.moment == draft.moment:
            return _equals(draft, reading, left)
        case PageRead() as reading, ast.Eq(), _ if isinstance(right, str):
            return _equals(draft, reading, right)
        case _, ast.In(), PageRead() as reading if isinstance(left, str):
            return _contains(reading, left)
    return _compare_known(left, comparison, right)


def matches(subject: PageRead, expected: Text) -> Truth:
    """Returns the condition that a regular expression is found in the value from the page."""
    return _fact(subject, expected, whole=False)


def search(call: Call, expected: Text) -> Truth:
    """Evaluates `re.search`, `re.match` or `re.fullmatch`."""
    subject = source(call.draft, call.get("string", 1))
    if not isinstance(subject, PageRead):
        return Unknown()
    anchored = {"match": "^(?:%s)", "fullmatch": "^(?:%s)$"}.get(call.name, "%s")
    return matches(subject, expected.replace(text=anchored % expected.text))


def reading_method(reading: PageRead, call: Call) -> Value:
    match call.name, call.positional:
        case "strip", []:
            return reading
        case "lower" | "upper" | "casefold", []:
            return replace(reading, any_case=True)
        case "startswith", [str(start)]:
            return matches(reading, Text(text=rf"^\s*{_escaped(start)}", regex=True))
        case "endswith", [str(end)]:
            return matches(reading, Text(text=rf"{_escaped(end)}\s*$", regex=True))
    naming.keep(call.draft, reading)
    return Unknown()


def is_presence(value: Truth) -> bool:
    """Whether the condition says only that an element is there to be acted on."""
    match value:
        case PageCheck(Assert(that="visible" | "attached" | "enabled" | "editable", negated=False)):
            return True
        case PageCheck(Assert(that="count", count=int(count), negated=negated)):
            return (count == 0) == negated
    return False


def source(draft: Draft, value: Value) -> Value:
    """Returns the read that produced the value, if the value refers to an output, and otherwise the value itself."""
    name = template.sole_name(value) if isinstance(value, str) else None
    return draft.outputs.get(name or "", value)


def _equals(draft: Draft, reading: PageRead, text: str) -> Truth:
    expected = Text(text=text)
    return _fact(reading, addresses.to_match(draft, expected) if reading.of == "url" else expected, whole=True)


def _contains(reading: PageRead, text: str) -> Truth:
    if reading.of in ("text", "html"):
        return _fact(reading, Text(text=text), whole=False)
    return matches(reading, Text(text=_escaped(text), regex=True))


def _fact(reading: PageRead, expected: Text, *, whole: bool) -> Truth:
    that: Literal["text", "contains", "value", "attribute", "url", "title"]
    match reading.of:
        case "text":
            that = "text" if whole else "contains"
        case "value" | "attribute" | "url" | "title":
            that = reading.of
        case "html" if not whole and not expected.regex and not re.search("[<>=]", expected.text):
            that = "contains"  # plain words that are looked for in the HTML are text on the page
        case _:
            return Unknown()
    expected = expected.replace(ignore_case=expected.ignore_case or reading.any_case)
    locator = reading.place.hops or (() if that in ("url", "title") else (selector("body"),))
    check = Assert(do="assert", that=that, locator=locator, expected=expected, attribute=reading.attribute)
    return PageCheck(check, reading.place.tab, reading.moment)


def _count(reading: PageRead, comparison: ast.cmpop, number: int) -> Truth:
    locator = reading.place.hops
    match comparison:
        case ast.Eq():
            check = Assert(do="assert", that="count", locator=locator, count=number)
        case ast.Gt() | ast.GtE():
            check = common.at_least(number + isinstance(comparison, ast.Gt), locator)
        case ast.Lt() | ast.LtE():
            check = common.negated(common.at_least(number + isinstance(comparison, ast.LtE), locator))
        case _:
            return Unknown()
    return PageCheck(check, reading.place.tab, reading.moment)


def _compare_known(left: Value, comparison: ast.cmpop, right: Value) -> Truth:
    members = list(right) if isinstance(right, list | dict) and isinstance(comparison, ast.In) else [right]
    if not all(_is_scalar(value) for value in (left, *members)):
        return Unknown()
    try:
        return _COMPARISONS[type(comparison)](left, right)
    except TypeError:
        return Unknown()


def _is_scalar(value: Value) -> bool:
    return value is None or isinstance(value, int | float) or naming.plain(value) is not None


def _escaped(text: str) -> str:
    return strings.on_literal_parts(text, re.escape)
