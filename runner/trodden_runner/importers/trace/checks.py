"""Converts a trace's assertions. One that cannot be kept exactly is refused: dropping it could hide a regression."""

import math
import re
from dataclasses import dataclass
from typing import Any

from trodden_runner.importers.common import as_rendered, at_least, has_texts, literal, negated
from trodden_runner.importers.problems import Refusal
from trodden_runner.importers.trace import selectors
from trodden_runner.importers.trace.archive import Call
from trodden_taskgraph import limits
from trodden_taskgraph.format.actions import Assert
from trodden_taskgraph.format.locator import Locator, Text

STATES = ("visible", "attached", "enabled", "editable", "checked", "focused", "empty")
OPPOSITES = {"hidden": "visible", "detached": "attached", "disabled": "enabled", "readonly": "editable"}
OPPOSITES |= {"unchecked": "checked"}
GETTERS = {
    "textContent": "text", "innerText": "text", "inputValue": "value", "getAttribute": "attribute",
    "queryCount": "count", "title": "title", "isVisible": "visible", "isHidden": "hidden",
    "isChecked": "checked", "isEnabled": "enabled", "isDisabled": "disabled", "isEditable": "editable",
}  # fmt: skip
ALL_TEXTS = re.compile(r"\(?\w+\)? => \w+\.map\(\(?\w+\)? => \w+\.(textContent \|\| .{2}|innerText)\)")
EQUAL = ("toBe", "toEqual", "toStrictEqual")


def _check(that: str, locator: Locator, **more: Any) -> Assert:
    return Assert.model_validate(
        {"do": "assert", "that": OPPOSITES.get(that, that), "locator": locator, "negated": that in OPPOSITES, **more}
    )


def of_state(state: str, locator: Locator) -> Assert:
    """Returns the assertion that replaces a wait, with the 30 seconds that Playwright gives a wait."""
    return _check(state, locator, seconds=30)


def _expected(one: dict[str, Any]) -> Text:
    if "regexSource" in one:
        return selectors.pattern(one["regexSource"], one.get("regexFlags", "") + "i" * bool(one.get("ignoreCase")))
    return Text(text=literal(one["string"]), ignore_case=bool(one.get("ignoreCase")))


def _address(text: Text, origin: str) -> Text:
    """Makes a URL on the main site a path, so that the test can run on another installation."""
    on_site = not text.regex and text.text.startswith(f"{origin}/")
    return text.replace(text=text.text.removeprefix(origin)) if on_site else text


def _of_expression(params: dict[str, Any], locator: Locator, origin: str) -> list[Assert]:
    given = params.get("expectedText") or []
    texts, partly = list(map(_expected, given)), any(one.get("matchSubstring") for one in given)
    match params["expression"].split(".")[1:]:
        case ["be", "checked"]:
            serialized = params.get("expectedValue", {}).get("value", {}).get("o", ())
            options = {one["k"]: one["v"].get("b") for one in serialized}
            if not options.get("indeterminate"):
                return [_check("unchecked" if options.get("checked") is False else "checked", locator)]
        case ["be", state] if state in STATES or state in OPPOSITES:
            return [_check(state, locator)]
        case ["have", "text"]:
            return [_check("contains" if partly else "text", locator, expected=texts[0])]
        case ["have", "text", "array"] if not params["isNot"]:
            return has_texts(locator, texts)
        case ["have", "value"]:
            return [_check("value", locator, expected=texts[0])]
        case ["have", "count"]:
            return [_check("count", locator, count=params["expectedNumber"])]
        case ["have", "url"]:
            return [_check("url", (), expected=_address(texts[0], origin))]
        case ["have", "title"]:
            return [_check("title", (), expected=texts[0])]
        case ["have", "attribute", *_]:
            name = literal(params["expressionArg"])
            return [_check("attribute", locator, attribute=name, expected=next(iter(texts), None))]
        case ["have", "class" | "id" as name]:
            return [_check("attribute", locator, attribute=name, expected=texts[0])]
        case ["match", "aria"] if locator:
            return [_check("snapshot", locator, expected=Text(text=literal(params["expectedValue"]["value"]["s"])))]
        case ["contain", "class"]:
            each = "".join(rf"(?=(.*\s)?{re.escape(one)}(\s|$))" for one in given[0]["string"].split())
            return [_check("attribute", locator, attribute="class", expected=selectors.pattern(f"^{each}", ""))]
    raise Refusal(
        f"a task has no assertion like `{params['expression']}`. Assert a text, value, attribute, count or state."
    )


def of_locator(call: Call, origin: str) -> list[Assert]:
    params = call.params
    locator = selectors.parse(params["selector"]) if params.get("selector") else ()
    seconds = min(max(math.ceil((params.get("timeout") or 5000) / 1000), 1), limits.ASSERT_SECONDS)
    checks = [one.replace(seconds=seconds) for one in _of_expression(params, locator, origin)]
    checks = as_rendered(checks) if params.get("useInnerText") else checks
    return [negated(one) if params["isNot"] else one for one in checks]


@dataclass(frozen=True)
class PageValue:
    """A value that the test read from the page."""

    what: str
    locator: Locator
    value: Any
    attribute: str | None = None
    rendered: bool = False

    @classmethod
    def by(cls, call: Call, locator: Locator) -> "PageValue | None":
        if call.method == "evalOnSelectorAll" and (texts := ALL_TEXTS.fullmatch(call.params["expression"])):
            return cls("texts", locator, [one["s"] for one in call.result["a"]], rendered=texts[1] == "innerText")
        if call.method not in GETTERS:
            return None
        attribute = literal(call.params.get("name", "")) or None
        return cls(GETTERS[call.method], locator, call.result, attribute, rendered=call.method == "innerText")


def matcher_of(call: Call) -> tuple[str, bool]:
    """Returns the name of the call's matcher, such as `toBe`, and whether it is negated."""
    name = re.search(r"\bto[A-Z]\w*", call.title)
    return name[0] if name else "", re.search(r"\bnot\b", call.title) is not None


def _tidy(text: object) -> str:
    return " ".join(str(text).split())


def _about_text(got: PageValue, matcher: str, no: bool, said: str) -> list[Assert]:
    equal, within = _tidy(got.value) == _tidy(said), bool(said) and said in got.value
    if matcher in EQUAL and equal != no:
        return [_check(got.what, got.locator, attribute=got.attribute, expected=Text(text=literal(said)), negated=no)]
    if matcher in ("toContain", "toMatch") and said not in ("", "Object") and within != no:
        if got.what == "text":
            return [_check("contains", got.locator, expected=Text(text=literal(said)), negated=no)]
        part = selectors.pattern(re.escape(said), "")
        return [_check(got.what, got.locator, attribute=got.attribute, expected=part, negated=no)]
    return []


def of_value(call: Call, got: PageValue) -> list[Assert]:
    """Converts `expect(value)` if it holds for this value. The trace does not say which value was checked."""
    return as_rendered(_of_value(call, got)) if got.rendered else _of_value(call, got)


def _of_value(call: Call, got: PageValue) -> list[Assert]:
    (matcher, no), said = matcher_of(call), str(call.params.get("expected") or "")
    if isinstance(got.value, bool):
        true = matcher == "toBeTruthy" or (matcher in EQUAL and said == "true")
        false = matcher == "toBeFalsy" or (matcher in EQUAL and said in ("", "false"))
        if (true or false) and got.value == (true != no):
            return [_check(got.what, got.locator) if got.value else negated(_check(got.what, got.locator))]
    elif isinstance(got.value, int) and not no and (said or "0").isdecimal():
        number = int(said or 0)
        least = {"toBeGreaterThan": number + 1, "toBeGreaterThanOrEqual": number}.get(matcher, 0)
        if matcher in EQUAL and number == got.value:
            return [_check("count", got.locator, count=number)]
        if 0 < least <= got.value:
            return [at_least(least, got.locator)]
    elif isinstance(got.value, list):
        if matcher in EQUAL and not no and _tidy(said) == _tidy(f"[{', '.join(got.value)}]"):
            return has_texts(got.locator, [Text(text=literal(one)) for one in got.value])
    elif isinstance(got.value, str):
        return _about_text(got, matcher, no, said)
    return []


def of_address(call: Call, url: str, origin: str) -> list[Assert]:
    """Converts an `expect` on `page.url()`, which leaves no call. A negated one holds for any URL, so is left out."""
    checks = [] if matcher_of(call)[1] or not url else of_value(call, PageValue("url", (), url))
    return [one.replace(expected=_address(one.expected, origin)) for one in checks if one.expected]
