"""Converts Puppeteer's selectors to Playwright locators."""

import re
from itertools import chain, islice, product
from typing import Any

from trodden_runner.importers.common import literal, nth
from trodden_runner.importers.problems import Refusal
from trodden_taskgraph.format.locator import ByRole, ByText, Hop, IntoFrame, Locator, Text, selector

_MOST_ALTERNATIVES = 30  # each may be tried on the live page
_MOST_HOPS = 30
_ARIA_ATTRIBUTE = re.compile(r"""\[\s*(name|role)\s*=\s*(?:"([^"]*)"|'([^']*)')\s*\]""")
_ROLE_NAMES = {"image": "img"}
_NO_ROLE = {"generic", "none", "presentation"}


def locators(selectors: object, frame: object) -> tuple[Locator, ...]:
    """Returns a step's alternative locators, most specific first: a name's first match may be another element."""
    if not isinstance(selectors, list):
        raise Refusal("it has no list of `selectors`. Export the recording again.")
    paths = sorted(map(_path, selectors[:_MOST_ALTERNATIVES]), key=_vagueness)
    into_frame = _into_frame(frame)
    found = [(*into_frame, *hops) for hops in chain.from_iterable(map(_interpretations, paths)) if hops]
    if not found:
        raise Refusal("it has no selector that can be used. Add a CSS, XPath, ARIA or text selector.")
    return tuple(each for index, each in enumerate(found[:_MOST_ALTERNATIVES]) if each not in found[:index])


def _path(alternative: object) -> list[str]:
    """Returns a selector's parts, from the outermost ancestor or shadow host down to the element."""
    path: list[Any] = alternative if isinstance(alternative, list) else [alternative]
    if len(path) > _MOST_HOPS or not all(isinstance(part, str) for part in path):
        raise Refusal("a selector must be a string or a short list of strings. Export the recording again.")
    return path


def _vagueness(path: list[str]) -> int:
    return max((2 if part.startswith("text/") else int(part.startswith("aria/")) for part in path), default=0)


def _into_frame(frame: object) -> Locator:
    match frame:
        case None:
            return ()
        case list() if len(frame) <= _MOST_HOPS and all(type(index) is int and index >= 0 for index in frame):
            frames = (selector("iframe, frame"),)
            return tuple(hop for index in frame for hop in (*nth(frames, index), IntoFrame(by="frame")))
    raise Refusal("its `frame` is not a list of positions. Export the recording again.")


def _interpretations(path: list[str]) -> list[Locator]:
    # Chrome adds a part with no name or role for the <span> inside a button. The button itself works as well.
    parts = [part for part in path if not part.startswith("aria/") or any(_name_and_role(part))]
    return list(islice(product(*map(_hops, parts)), _MOST_ALTERNATIVES))


def _hops(part: str) -> list[Hop]:
    """Returns the hops that one part may mean. Playwright's CSS enters open shadow roots by itself."""
    engine, slash, rest = part.partition("/")
    match engine + slash:
        case "aria/":
            return _by_accessible_name(*_name_and_role(part))
        case "xpath/":
            return [selector("xpath=" + literal(rest))]
        case "pierce/":
            return _hops_of_css(rest)
        case "text/":
            return [ByText(by="text", text=Text(text=literal(rest)))] if rest.strip() else []
    return _hops_of_css(part)


def _hops_of_css(css: str) -> list[Hop]:
    puppeteer_only = "::-p-" in css or ">>>" in css
    return [] if puppeteer_only or not css.strip() else [selector(literal(css))]


def _name_and_role(part: str) -> tuple[str, str]:
    query = part.removeprefix("aria/")
    given = {key: double or single for key, double, single in _ARIA_ATTRIBUTE.findall(query)}
    name = given.get("name") or _ARIA_ATTRIBUTE.sub("", query)
    role = given.get("role", "")
    # Chrome's own roles, such as StaticText, are capitalized and unknown to Playwright.
    usable = re.fullmatch("[a-z]+", role) and role not in _NO_ROLE
    return name.strip(), _ROLE_NAMES.get(role, role) if usable else ""


def _by_accessible_name(name: str, role: str) -> list[Hop]:
    text = Text(text=literal(name))
    if role:
        return [ByRole(by="role", role=role, name=text if name else None, exact=bool(name))]
    # Playwright cannot ask for a name without a role, so try each place that a name comes from.
    return [
        ByText(by="label", text=text, exact=True),
        ByRole(by="role", role="button", name=text, exact=True),
        ByRole(by="role", role="link", name=text, exact=True),
        ByText(by="placeholder", text=text, exact=True),
        ByText(by="alt_text", text=text, exact=True),
        ByText(by="title", text=text, exact=True),
        ByText(by="text", text=text, exact=True),
    ]
