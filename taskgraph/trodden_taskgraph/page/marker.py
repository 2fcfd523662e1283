"""Turns captured text into templates, with references where it showed a parameter's value."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from urllib.parse import quote, quote_plus

from trodden_taskgraph.match.rows import value_pattern
from trodden_taskgraph.text import template

_MARKED = re.compile(rf"\0({template.NAME})\0")


def marked(name: str) -> str:
    return f"\0{name}\0"


@dataclass(frozen=True)
class Marker:
    values: Mapping[str, str] = field(default_factory=dict)  # looked for in content
    addressed: Mapping[str, str] = field(default_factory=dict)  # looked for in addresses
    hide: Callable[[str], str] = str  # replaces each secret with `marked(name)`

    def label(self, text: str) -> str:
        """Marks only secrets, for the site's own labels: 'Save draft' must not depend on a value 'draft'."""
        return self.only(text, {})

    def content(self, text: str) -> str:
        return self.only(text, self.values)

    def cell(self, text: str, picks: Mapping[str, str]) -> str:
        """Marks values in a row's cell, including those that picked the row, however short they are."""
        return self.only(text, {**self.values, **picks})

    def only(self, text: str, values: Mapping[str, str]) -> str:
        return self._mark(
            text, [(name, value, value_pattern(value)) for name, value in values.items() if value.strip()]
        )

    def address(self, text: str) -> str:
        patterns = []
        for name, value in self.addressed.items():
            spelled = "|".join(map(re.escape, {value, quote(value), quote(value, safe=""), quote_plus(value)}))
            patterns.append((name, value, re.compile(rf"(?<=[/=#])(?:{spelled})(?=$|[/?&#]|\.[a-z]+$)")))
        return self._mark(text, [entry for entry in patterns if entry[1]])

    def _mark(self, text: str, patterns: list[tuple[str, str, re.Pattern[str]]]) -> str:
        text = self.hide(text.replace("\0", ""))
        for name, _, pattern in sorted(patterns, key=lambda entry: -len(entry[1])):
            pieces = text.split("\0")
            pieces[::2] = [pattern.sub(marked(name), piece) for piece in pieces[::2]]
            text = "\0".join(pieces)
        return _MARKED.sub(r"{\1}", template.escape(text))
