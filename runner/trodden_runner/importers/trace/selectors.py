"""Converts the selectors that Playwright compiles its locators into back to locators."""

import json
import re
from collections.abc import Iterator
from typing import Any

from trodden_runner.importers.common import literal
from trodden_runner.importers.problems import Refusal
from trodden_taskgraph.format.locator import (
    ByRole,
    ByText,
    Combine,
    Filter,
    Hop,
    IntoFrame,
    Locator,
    Nth,
    Text,
    selector,
)

DEEPEST, MOST_HOPS = 10, 60
_UNKNOWN = "its locator is of a kind that Trodden does not know. Find the element by role, label, text or CSS."
_PIECE = re.compile(r"""\\.|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|`(?:\\.|[^`\\])*`|>>|.""", re.S)
_PROPERTY = re.compile(
    r"""\[([\w-]+)=("(?:\\.|[^"\\])*"[is]?|/(?:\\.|\[(?:\\.|[^]\\])*]|[^/\\[])*/[a-z]*|[\w-]+)]""", re.S
)
_ATTRIBUTES = {"placeholder": "placeholder", "alt": "alt_text", "title": "title", "data-testid": "test_id"}


def pattern(source: str, flags: str) -> Text:
    if set(flags) - set("igu"):
        raise Refusal("its regular expression has a flag other than `i`. Write it without.")
    return Text(text=literal(source), regex=True, ignore_case="i" in flags)


def _text(written: str, is_json: bool = True) -> tuple[Text, bool]:
    """Returns the text of a selector, and whether it must match exactly."""
    if written.startswith("/"):
        return pattern(*written[1:].rsplit("/", 1)), False
    quoted = written.rstrip("is")
    text = json.loads(quoted) if is_json else re.sub(r"\\(.)", r"\1", quoted[1:-1], flags=re.S)
    return Text(text=literal(text)), not written.endswith("i")


def _parts(written: str) -> Iterator[str]:
    start = 0
    for piece in _PIECE.finditer(written):
        if piece[0] == ">>":
            yield written[start : piece.start()].strip()
            start = piece.end()
    yield written[start:].strip()


def _by_role(body: str) -> ByRole:
    given: dict[str, Any] = {"states": {}}
    for key, value in _PROPERTY.findall(body):
        if key == "name":
            given["name"], given["exact"] = _text(value, is_json=False)
        elif key == "level":
            given["level"] = int(value)
        else:
            given["states"][key.replace("-", "_")] = json.loads(value)
    return ByRole(by="role", role=body.partition("[")[0], **given)


def _by_attribute(body: str) -> Hop:
    ((key, value),) = _PROPERTY.findall(body)
    text, exact = _text(value, is_json=False)
    if key in _ATTRIBUTES:
        return ByText.model_validate({"by": _ATTRIBUTES[key], "text": text, "exact": exact and key != "data-testid"})
    if text.regex:
        raise Refusal("it finds a test id of its own kind by a regular expression. Give the id itself.")
    return selector(literal(f"[{key}={value.rstrip('is')}]"))


def _hops(part: str, depth: int) -> Locator:
    engine, _, body = part.partition("=")
    match engine.removeprefix("internal:") if engine.startswith("internal:") or engine in ("nth", "visible") else None:
        case None:
            return (selector(literal(part)),)
        case "nth":
            return (Nth(by="nth", index=int(body)),)
        case "visible":
            return (Filter(by="filter", visible=body == "true"),)
        case "role":
            return (_by_role(body),)
        case "attr" | "testid":
            return (_by_attribute(body),)
        case "label" | "text" as by:
            text, exact = _text(body)
            return (ByText(by=by, text=text, exact=exact),)
        case "has-text":
            return (Filter(by="filter", has_text=_text(body)[0]),)
        case "has-not-text":
            return (Filter(by="filter", has_not_text=_text(body)[0]),)
        case "has":
            return (Filter(by="filter", has=parse(json.loads(body), depth + 1)),)
        case "has-not":
            return (Filter(by="filter", has_not=parse(json.loads(body), depth + 1)),)
        case "and" | "or" as by:
            return (Combine(by=by, other=parse(json.loads(body), depth + 1)),)
        case "chain":
            inner = parse(json.loads(body), depth + 1)
            # In a flat chain, those hops would apply to the whole page, and not within each match so far.
            if not any(isinstance(hop, Combine | Nth) for hop in inner):
                return inner
        case "control" if body == "enter-frame":
            return (IntoFrame(by="frame"),)
        case "describe":
            return ()
    raise Refusal(_UNKNOWN)


def parse(written: str, depth: int = 0) -> Locator:
    parts = list(_parts(written))
    if depth > DEEPEST or len(parts) > MOST_HOPS:
        raise Refusal("its locator is too long, or is nested too deeply. Simplify it.")
    try:
        return tuple(hop for part in parts for hop in _hops(part, depth))
    except (ValueError, TypeError):
        raise Refusal(_UNKNOWN) from None
