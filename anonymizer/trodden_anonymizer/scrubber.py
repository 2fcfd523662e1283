"""Finds what is personal or secret in a text, by the user's privacy rules and typed values and by all detectors."""

import dataclasses
import logging
import re
from collections.abc import Iterable, Iterator
from functools import cache

from trodden_anonymizer import lexicon
from trodden_anonymizer.decoding import as_written, decoded
from trodden_anonymizer.detectors import addresses, credentials, cues, identifiers, languages, names, patterns
from trodden_anonymizer.detectors.known import Known
from trodden_anonymizer.detectors.user_rules import UserRules
from trodden_anonymizer.findings import GONE, PLACEHOLDER, Finding, Style, merged, replace
from trodden_anonymizer.tokens import tokens
from trodden_taskgraph import extras

__all__ = ["Scrubber", "Style", "certain", "is_ordinary"]

ROUNDS = 8  # a removal can change how the rest reads; two or three rounds settle any text that people write

_PIECE = re.compile(rf"[^\s{GONE}](?:[^{GONE}\n\r\v\f\x1c-\x1e\x85\u2028\u2029]*[^\s{GONE}])?")

log = logging.getLogger("trodden.anonymizer")


class Scrubber:
    """Scrubs texts. `remove` wins over `keep`, and `keep` over the `known` values and the detectors."""

    def __init__(self, known: Iterable[str] = (), remove: Iterable[str] = (), keep: Iterable[str] = ()) -> None:
        extras.require("Anonymizing", "sharing")
        self._values, self._remove, self._keep = tuple(known), UserRules(remove), UserRules(keep)
        self._known: Known | None = None

    def scrub(self, text: str, style: Style = "prose") -> str:
        return replace(text, self.find(text, style))

    def find(self, text: str, style: Style = "prose") -> list[Finding]:
        """Returns sorted findings that do not overlap. None contains a line break or a placeholder."""
        left = _without_placeholders(text)
        view = decoded(left)
        kept = [(view.starts[start], view.ends[end - 1]) for start, end in self._keep.spans(view.text)]
        found: list[Finding] = []
        # Repeat until nothing more is found, so that scrubbing again, or the hub's check, finds nothing either.
        for _ in range(ROUNDS):
            if not (more := self._round(left, kept, style)):
                return merged(found)
            found += more
            left = _blanked(left, ((one.start, one.end) for one in more))
        return merged([*found, *_pieces(left, [Finding(0, len(left), "TEXT", "too tangled to judge")])])

    def _round(self, text: str, kept: list[tuple[int, int]], style: Style) -> list[Finding]:
        view = decoded(text)
        views = [view] if view.text == text else [view, as_written(text)]  # a typed "%20" is no escape
        without_kept = _blanked(text, kept)
        # A kept phrase is hidden from the search for names, or its neighbours would be taken for part of a name.
        named = decoded(without_kept) if kept else view
        try:
            found = [one.placed(finding) for one in views for finding in self._typed(one.text)]
            found += map(view.placed, (*_evident(view.text), *_shaped(view.text, style)))
            found += map(named.placed, _named(named.text, style))
        except Exception as error:  # whatever failed, nothing can be vouched for
            _warn(type(error).__name__)
            found = [Finding(0, len(text), "TEXT", "a detector failed")]
        ruled = [
            one.placed(Finding(*span, "TERM", "a term that is always removed", sure=True))
            for one in views
            for span in self._remove.spans(one.text)
        ]
        return merged([*_pieces(text, ruled), *_pieces(without_kept, found)])

    def _typed(self, text: str) -> Iterator[Finding]:
        if self._known is None:
            self._known = Known(self._values)
        return self._known.find(text)


def is_ordinary(word: str) -> bool:
    """Whether it is a common word or web jargon, and not also a usual name."""
    try:
        return lexicon.is_ordinary(word)
    except Exception as error:
        extras.require("Anonymizing", "sharing")
        _warn(type(error).__name__)
        return False


def certain(text: str) -> list[Finding]:
    """Finds only what is almost surely personal or secret. It finds nothing in a text that was scrubbed."""
    left = _without_placeholders(text)
    view = decoded(left)
    return _pieces(left, map(view.placed, _evident(view.text)))


def _evident(text: str) -> Iterator[Finding]:
    yield from credentials.evident(text)
    yield from patterns.checked(text)
    yield from cues.clear(text)


def _shaped(text: str, style: Style) -> Iterator[Finding]:
    yield from credentials.announced(text)
    yield from patterns.shaped(text, style)
    yield from cues.likely(text)
    yield from identifiers.find(text, style)


def _named(text: str, style: Style) -> Iterator[Finding]:
    words = tokens(text)
    sorts = languages.reread(words, names.sorts_of(words))
    yield from addresses.find(text, words, sorts, style)
    yield from names.find(text, words, sorts, style)


@cache
def _warn(failure: str) -> None:
    log.warning("A detector of personal data failed (%s), so whole texts are removed. Reinstall Trodden.", failure)


def _without_placeholders(text: str) -> str:
    return PLACEHOLDER.sub(lambda match: GONE * len(match[0]), text)


def _blanked(text: str, spans: Iterable[tuple[int, int]]) -> str:
    characters = list(text)
    for start, end in spans:
        characters[start:end] = GONE * (end - start)
    return "".join(characters)


def _pieces(text: str, findings: Iterable[Finding]) -> list[Finding]:
    """Splits the findings at line breaks, and around text that is already removed or must be kept."""
    return [
        dataclasses.replace(one, start=piece.start(), end=piece.end())
        for one in merged(findings)
        for piece in _PIECE.finditer(text, one.start, one.end)
        if piece[0] == text[one.start : one.end] or any(map(str.isalnum, piece[0]))
    ]
