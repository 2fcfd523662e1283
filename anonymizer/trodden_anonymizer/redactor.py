"""Removes known values from text, in the encodings that pages, addresses and logs give them."""

import base64
import html
import json
import re
from collections.abc import Callable, Iterator, Mapping
from urllib.parse import quote, quote_plus

SHORT = 6  # a shorter value is removed only where it stands alone, or it would eat ordinary words
STUMP = 8  # a truncated value is recognized from this many characters


def spellings(value: str) -> set[str]:
    raw = value.encode(errors="replace")
    found = {
        value,
        " ".join(value.split()),
        quote(raw),
        quote(raw, safe=""),
        quote(raw, safe="!~*'()"),
        quote(raw, safe="!$&'()*+,/:;=?@[]^`{|}~%\\"),
        quote_plus(raw),
        quote_plus(raw, safe="*").replace("~", "%7E"),
        html.escape(value),
        json.dumps(value)[1:-1],
        json.dumps(value, ensure_ascii=False)[1:-1],
        repr(value)[1:-1],
    }
    if len(value) >= SHORT:
        found |= {base64.b64encode(raw).decode().rstrip("="), raw.hex(), " ".join(value), *inside_base64(raw)}
    return found - {""}


def inside_base64(raw: bytes) -> Iterator[str]:
    """What the value becomes in the middle of a longer text, such as the `user:password` of HTTP authentication."""
    for shift in range(3):
        encoded = base64.b64encode(bytes(shift) + raw).decode()
        # Only the characters that depend on nothing but the value.
        own = encoded[(shift * 8 + 5) // 6 : (shift + len(raw)) * 8 // 6]
        yield from (own, own.translate(str.maketrans("+/", "-_")))


class Redactor:
    def __init__(self) -> None:
        self._names: dict[str, str] = {}
        self._order: list[str] = []
        self._pattern: re.Pattern[str] | None = None

    def add(self, name: str, value: str) -> None:
        self.add_all({name: value})

    def add_all(self, values: Mapping[str, str]) -> None:
        for name, value in values.items():
            for spelling in spellings(value):
                self._names.setdefault(spelling, name)
        if self._names:
            # Longest first, or a value that starts another would leave the other's tail behind.
            self._order = sorted(self._names, key=len, reverse=True)
            groups = (
                f"({re.escape(one)})" if len(one) >= SHORT else rf"(?<![^\W_])({re.escape(one)})(?![^\W_])"
                for one in self._order
            )
            self._pattern = re.compile("|".join(groups), re.I)

    def found_in(self, text: str) -> set[str]:
        """Returns the names of the values that occur in the text."""
        return set(map(self._name, self._matches(text)))

    def scrub(self, text: str, placeholder: Callable[[str], str] = "{{{}}}".format) -> str:
        if not self._pattern:
            return text
        parts, done = [], 0
        for match in self._matches(text):
            parts += [text[done : match.start()], placeholder(self._name(match))]
            done = match.end()
        text = "".join(parts) + text[done:]
        body = text.rstrip("….")
        for spelling in self._order:
            start = body.rfind(spelling[:STUMP]) if len(spelling) > STUMP else -1
            if start >= 0 and spelling.startswith(body[start:]):
                return body[:start] + placeholder(self._names[spelling])
        return text

    def _matches(self, text: str) -> Iterator[re.Match[str]]:
        """Yields every match, including overlapping ones: one value may begin with the end of another."""
        start, end = 0, 0
        while self._pattern and (match := self._pattern.search(text, start)):
            if match.end() > end:
                yield match
            start, end = match.start() + 1, max(end, match.end())

    def _name(self, match: re.Match[str]) -> str:
        return self._names[self._order[(match.lastindex or 1) - 1]]
