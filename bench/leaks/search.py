"""Looks for planted values in documents, whatever their case or encoding."""

import html
import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote

DIGITS = 5  # so many in a row tell a number
LONG = 7  # a word this long is no chance part of another
UNACCENTED = str.maketrans({"ł": "l", "ø": "o", "đ": "d", "ð": "d", "ı": "i", "æ": "ae"})
# Hashes, times and ports are full of digits that would match some planted number by chance.
MACHINE_MADE = re.compile(
    r"\b[0-9a-f]{32,}\b|repair [0-9a-f]{8}\b|\d{4}-\d\d-\d\d[T ]\d\d:\d\d[\d:.]*|127\.0\.0\.1:\d+"
)


@dataclass(frozen=True)
class Value:
    kind: str
    text: str
    parts: tuple[str, ...]  # each tells it alone
    pieces: tuple[str, ...]  # a page that has all of these shows it
    surname: str = ""  # to search a site for it is to type the name


@dataclass(frozen=True)
class Find:
    value: Value
    part: str
    path: str
    text: str


def decode(text: str) -> str:
    text = html.unescape(unquote(unquote(text)))
    text = re.sub(r"\\u([0-9a-fA-F]{4})", lambda escape: chr(int(escape[1], 16)), text)
    return text.replace("\\", "")  # what is left escapes a character in a selector or a pattern


def fold(text: str) -> str:
    """Lower-case words without accents, one space apart."""
    letters = unicodedata.normalize("NFKD", text).casefold().translate(UNACCENTED)
    bare = "".join(letter for letter in letters if not unicodedata.category(letter).startswith("M"))
    return " ".join(re.findall(r"[^\W_]+", bare))


def windows(text: str) -> set[str]:
    runs = (re.sub(r"\D", "", run) for run in re.findall(r"\d(?:(?:\) |[ .+_-])?\d)+", text))
    return {run[start : start + DIGITS] for run in runs for start in range(len(run) - DIGITS + 1)}


def strings(node: Any, path: str = "$") -> Iterator[tuple[str, str]]:
    """Every key and string of a JSON document, with its path."""
    if isinstance(node, dict):
        for key, item in node.items():
            yield f"{path}.{key}", key
            yield from strings(item, f"{path}.{key}")
    elif isinstance(node, list):
        for index, item in enumerate(node):
            yield from strings(item, f"{path}[{index}]")
    elif isinstance(node, str):
        yield path, node


def _needles(part: str) -> set[str]:
    """A slug may also drop the apostrophes and spaces, or the letters that it has no ASCII for."""
    forms = {fold(part), fold(part).replace(" ", "")}
    if fold(part).isascii():
        forms.add(fold(unicodedata.normalize("NFKD", part).encode("ascii", "ignore").decode()))
    return {form if len(form) >= LONG or not form.isascii() else f" {form} " for form in forms if form}


class Search:
    def __init__(self, values: Iterable[Value]) -> None:
        self._needles: list[tuple[str, str, Value]] = []
        self._windows: dict[str, Value] = {}
        self._seen: dict[str, dict[Value, str]] = {}
        for value in values:
            self._needles += [(one, part, value) for part in (*value.parts, value.text) for one in _needles(part)]
            if value.kind in ("phone", "account"):
                self._windows |= dict.fromkeys(windows(value.text), value)

    def in_text(self, text: str) -> dict[Value, str]:
        """The values that a text gives away, each with the part that does."""
        if text not in self._seen:
            plain = MACHINE_MADE.sub("|", decode(text))
            # Twice, since a short name may touch digits or be one hump of an identifier.
            humps = re.sub(r"(?<=[a-z])(?=[A-Z])|\d+", " ", plain)
            words = f" {fold(plain)} | {fold(humps)} "
            found = {self._windows[run]: run for run in sorted(windows(plain)) if run in self._windows}
            self._seen[text] = found | {value: part for needle, part, value in self._needles if needle in words}
        return self._seen[text]

    def in_document(self, document: Any, root: str = "$") -> list[Find]:
        return [
            Find(value, part, path, text)
            for path, text in strings(document, root)
            for value, part in self.in_text(text).items()
        ]

    def in_bytes(self, data: bytes, name: str) -> list[Find]:
        """For what a database no longer lists. Only long parts count: short ones turn up in any binary file."""
        words = fold(decode(data.decode(errors="replace")).encode(errors="replace").decode())
        return [
            Find(value, part, name, "")
            for needle, part, value in self._needles
            if len(needle.strip()) >= LONG and needle in words
        ]
