"""Playwright locators as data, so that they can be stored and printed without being executed."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Annotated, Literal

from pydantic import Field

from trodden_taskgraph.format.base import Frozen, Template

_SELECTOR_TEXT = re.compile(r"""(?:text(?:-is)?\(|text=|(?:\.|\(\)) ?[,=] ?)(["'])(.+?)\1""")


class Text(Frozen):
    """A text argument, which Playwright takes as a string or a compiled pattern."""

    text: Template
    regex: bool = False
    ignore_case: bool = False


class ByRole(Frozen):
    by: Literal["role"]
    role: Annotated[str, Field(pattern=r"^[a-z]+$")]
    name: Text | None = None
    exact: bool = False
    level: int | None = None
    states: dict[Literal["checked", "disabled", "expanded", "include_hidden", "pressed", "selected"], bool] = {}


class ByText(Frozen):
    by: Literal["label", "placeholder", "text", "alt_text", "title", "test_id"]
    text: Text
    exact: bool = False


class BySelector(Frozen):
    """CSS with Playwright's extensions, or XPath."""

    by: Literal["selector"]
    selector: Template


class IntoFrame(Frozen):
    """Enters the frame that the hops so far have found."""

    by: Literal["frame"]


class Nth(Frozen):
    by: Literal["nth"]
    index: int


class Filter(Frozen):
    """Narrows the matches. `has` and `has_not` are relative to the filtered element."""

    by: Literal["filter"]
    has_text: Text | None = None
    has_not_text: Text | None = None
    has: Locator | None = None
    has_not: Locator | None = None
    visible: bool | None = None


class Combine(Frozen):
    """Playwright's `and_` or `or_`. The locator `other` starts from the page."""

    by: Literal["and", "or"]
    other: Locator


Hop = Annotated[ByRole | ByText | BySelector | IntoFrame | Nth | Filter | Combine, Field(discriminator="by")]
Locator = tuple[Hop, ...]


def selector(text: str) -> BySelector:
    return BySelector(by="selector", selector=text)


def is_anchored(locator: Locator) -> bool:
    """Whether it starts from a text of the page inside an XPath, where the anonymizer cannot judge that text."""
    return any(isinstance(hop, BySelector) and hop.selector.startswith("xpath=//node()[") for hop in locator)


def texts_in(locator: Locator) -> Iterator[str]:
    """The visible texts by which a locator finds its element, or the row around it."""
    for hop in locator:
        if isinstance(hop, BySelector):
            yield from (found[2] for found in _SELECTOR_TEXT.finditer(hop.selector))
        for part in vars(hop).values():
            if isinstance(part, Text):
                yield re.sub(r"\\(\W)|[$^]", r"\1", part.text) if part.regex else part.text
            elif isinstance(part, tuple):
                yield from texts_in(part)
