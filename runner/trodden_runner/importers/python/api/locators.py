"""Converts the methods and properties that lead from one page, frame or locator to another."""

import re
from dataclasses import replace
from typing import Literal

from trodden_runner.importers.problems import Refusal
from trodden_runner.importers.python import strings
from trodden_runner.importers.python.arguments import Call
from trodden_runner.importers.python.values import Elements, Place, Value
from trodden_taskgraph.format.locator import ByRole, ByText, Combine, Filter, Hop, IntoFrame, Locator, Nth, selector

_MOST_HOPS = 60
_INTO_FRAME = IntoFrame(by="frame")
_FILTERS = ("has", "has_not", "has_text", "has_not_text")
_STATES: tuple[Literal["checked", "disabled", "expanded", "include_hidden", "pressed", "selected"], ...] = (
    "checked", "disabled", "expanded", "include_hidden", "pressed", "selected",
)  # fmt: skip
_BY_TEXT: dict[str, Literal["label", "placeholder", "text", "alt_text", "title", "test_id"]] = {
    "get_by_label": "label",
    "get_by_placeholder": "placeholder",
    "get_by_text": "text",
    "get_by_alt_text": "alt_text",
    "get_by_title": "title",
}


def method(place: Place, call: Call) -> Place | Elements | None:
    """Returns what the method locates, or None if it is not a locator method."""
    match call.name:
        case "get_by_role":
            return _extend(place, _by_role(call))
        case "get_by_test_id":
            return _extend(place, _by_test_id(call))
        case name if name in _BY_TEXT:
            call.only("text", "exact")
            exact = bool(call.flag("exact"))
            return _extend(place, ByText(by=_BY_TEXT[name], text=call.pattern("text", 0), exact=exact))
        case "locator":
            call.only("selector", "selector_or_locator", *_FILTERS)
            return _filter(_locator(place, call), call)
        case "filter":
            call.only("visible", *_FILTERS)
            return _filter(place, call)
        case "within":
            return _inside(call.element("locator", 0), place)
        case "nth":
            return nth(place, call.integer("index", 0))
        case "and_" | "or_":
            other = call.element("locator", 0)
            hop = Combine(by="and" if call.name == "and_" else "or", other=other.hops)
            return _extend(place, hop, nested=other.size)
        case "frame_locator":
            return _extend(place, selector(call.text("selector", 0)), _INTO_FRAME)
        case "frame":
            call.only("name")
            name = _css_string(call.text("name", 0))
            return _extend(place, selector(f"iframe[name={name}], frame[name={name}]"), _INTO_FRAME)
        case "content_frame":
            return _extend(place, _INTO_FRAME)
        case "query_selector":
            return replace(first_match(place, call), handle=True)
        case "query_selector_all":
            return Elements(_extend(place, selector(call.text("selector", 0))))
        case "all" | "element_handles":
            return Elements(place)
        case "describe" | "element_handle" | "normalize":
            return place
    return None


def attribute(place: Place, name: str) -> Value:
    """Returns what the property locates, or None if it is not a locator property."""
    match name:
        case "first" | "last":
            return nth(place, 0 if name == "first" else -1)
        case "visible":
            return _extend(place, Filter(by="filter", visible=True))
        case "content_frame":
            return _extend(place, _INTO_FRAME)
        case "owner" if place.is_frame:
            return replace(place, hops=place.hops[:-1])
        case "page" | "main_frame":
            return Place(place.tab)
    return None


def nth(place: Place, index: int) -> Place:
    hop = Nth(by="nth", index=index)
    if place.is_frame:
        return _extend(replace(place, hops=place.hops[:-1]), hop, _INTO_FRAME)
    return _extend(place, hop)


def first_match(place: Place, call: Call, keyword: str = "selector", position: int = 0) -> Place:
    """Locates the first match, as Playwright's methods that take a selector do unless they are `strict`."""
    found = _extend(place, selector(call.text(keyword, position)))
    return found if call.flag("strict") else nth(found, 0)


def _extend(place: Place, *hops: Hop, nested: int = 0) -> Place:
    size = place.size + len(hops) + nested
    if size > _MOST_HOPS:
        raise Refusal(f"a locator has more than {_MOST_HOPS} parts. Find the element more directly.")
    return Place(place.tab, (*place.hops, *hops), size)


def _by_role(call: Call) -> ByRole:
    call.only("role", "name", "exact", "level", *_STATES)
    return ByRole(
        by="role",
        role=call.text("role", 0).lower(),
        name=call.optional_pattern("name"),
        exact=bool(call.flag("exact")),
        level=None if call.get("level") is None else call.integer("level"),
        states={state: value for state in _STATES if (value := call.flag(state)) is not None},
    )


def _by_test_id(call: Call) -> Hop:
    if name := call.draft.test_id_attribute:
        return selector(f"[{name}={_css_string(call.text('test_id', 0))}]")
    return ByText(by="test_id", text=call.pattern("test_id", 0))


def _locator(place: Place, call: Call) -> Place:
    keyword = "selector_or_locator" if "selector_or_locator" in call.keywords else "selector"
    if isinstance(call.get(keyword, 0), Place):
        return _inside(place, call.element(keyword, 0))
    return _extend(place, selector(call.text(keyword, 0)))


def _inside(outer: Place, inner: Place) -> Place:
    hops = _relative(outer, inner)
    # Playwright applies these within each outer match, which a flat chain of hops cannot express.
    if any(isinstance(hop, Nth | Combine) for hop in hops):
        raise Refusal("a nested locator cannot pick by position or combine others. Write it as one chain.")
    return _extend(outer, *hops, nested=inner.size - len(hops))


def _filter(place: Place, call: Call) -> Place:
    if all(call.get(keyword) is None for keyword in ("visible", *_FILTERS)):
        return place
    inner = {key: call.element(key) for key in ("has", "has_not") if call.get(key) is not None}
    relative = {key: _relative(place, found) for key, found in inner.items()}
    hop = Filter(
        by="filter",
        has_text=call.optional_pattern("has_text"),
        has_not_text=call.optional_pattern("has_not_text"),
        has=relative.get("has"),
        has_not=relative.get("has_not"),
        visible=call.flag("visible"),
    )
    return _extend(place, hop, nested=sum(found.size for found in inner.values()))


def _relative(outer: Place, inner: Place) -> Locator:
    """Drops the shared frame hops: a script starts an inner locator at the frame, and a task at the element."""
    depth = max((index + 1 for index, hop in enumerate(outer.hops) if hop == _INTO_FRAME), default=0)
    return inner.hops[depth:] if inner.hops[:depth] == outer.hops[:depth] else inner.hops


def _css_string(text: str) -> str:
    escaped = strings.on_literal_parts(text, lambda known: re.sub(r'["\\]', r"\\\g<0>", known))
    return f'"{escaped}"'
