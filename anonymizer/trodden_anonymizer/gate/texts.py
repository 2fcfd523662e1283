"""Anonymizes one string of a task, by the kind of string it is. References such as `{email}` are left alone."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from functools import cached_property
from urllib.parse import unquote, unquote_plus

from trodden_anonymizer.detectors.known import TYPED
from trodden_anonymizer.findings import Finding
from trodden_anonymizer.gate.allow_list import ADDRESS_PART
from trodden_anonymizer.scrubber import Scrubber, Style, is_ordinary
from trodden_taskgraph.format import gaps
from trodden_taskgraph.language import meaningful
from trodden_taskgraph.match.rows import value_pattern
from trodden_taskgraph.text import template
from trodden_taskgraph.text.words import DATE, DAY, MONEY, MONTH, code_words, words

# One or two digits are a step, a line or a duration; more may identify someone.
LONG_NUMBER = re.compile(r"(?<![\w-])(?=(?:[\w.,/-]{0,40}?\d){3})\w+(?:[./-]\w+|,\d{3})*")
_SPELLED_DATE = re.compile(rf"\b(?:\w+day,? )?(?:(?:the )?{DAY}\.? (?:of )?{MONTH}|{MONTH} (?:the )?{DAY})\b", re.I)
_AGE = re.compile(r"(?:(?<=\bage )|(?<=\baged )|(?<=\bage: ))\d\d?\b|\b\d\d?(?=[ -]years?[ -]old\b)", re.I)
_DOMAIN = re.compile(r"(?<![\w.-])(?:[a-z0-9-]{2,63}\.){1,5}(?:com|net|org|edu|io|me|info|[a-z]{2})\b(?!\.?\w)")
PATTERNS = (
    (LONG_NUMBER, "NUMBER", "a number"),
    (_AGE, "NUMBER", "an age"),
    (_DOMAIN, "TEXT", "a domain"),
    (_SPELLED_DATE, "DATE", "a date"),
    (DATE, "DATE", "a date"),
    (MONEY, "AMOUNT", "an amount"),
)
FRAGMENT = "part of a value of yours"
_PIECE = re.compile(r"[A-Z](?:\.?[A-Z]){1,2}(?![^\W\d_])|[A-Z]?[^\W\d_A-Z]+|[A-Z]+")
_QUOTED = re.compile(
    r"""(?<=[“«„])[^”»“]+(?=[”»“])|(?<=(?<!\w)")[^"\s][^"]*(?=")|(?<=(?<!\w)['‘])[^'’\s][^'’]*(?=['’](?!\w))"""
)
_JOINED = re.compile(r"(?<![\w.])[^\W_]++(?:[_.][^\W_]++)++")
_QUERY_PAIR = re.compile(r"(?<=[?&])([^=&#?]+)=([^&#]+)")
# However short, a number after a word is an id, unless the word says that it counts pages or steps.
_SHORT_ID = re.compile(r"(?:(?<!page)(?<!step)(?<!api)(?<!/v)(?<!/)/|(?:id|pk)=)(\d{1,2})(?![^/?&#;])", re.I)
_ORIGIN = re.compile(r"(?:[A-Z]+ )?(?:[a-z][a-z+.-]*:(?://)?|//)?")
_SELECTOR_PART = re.compile(
    r"""(?<=")[^"\]]+(?=")|(?<=')[^'\]]+(?=')|(?<=[#.])(?:[\w-]|\\.\s?)+|(?<==)[\w@.-]+(?=\])"""
)
LONGEST = 2_000  # characters; no label is longer, so a longer text is removed as a whole


class Texts:
    def __init__(
        self,
        known: Iterable[str],
        remove: Iterable[str],
        keep: Iterable[str],
        parameters: Mapping[str, str],
        fragments: Set[str],
        answered: Set[str] = frozenset(),
        sites_terms: Set[str] = frozenset(),
    ) -> None:
        """`parameters` maps each new parameter to its text. `answered` names the fields that the user filled in.

        `sites_terms` stay, though they look like a name or like a part of a typed value.
        """
        self._known, self._remove, self._keep, self.parameters = list(known), list(remove), list(keep), dict(parameters)
        self._fragments, self.answered, self._sites_terms = fragments, answered, sites_terms
        self._found: dict[tuple[str, Style], list[Finding]] = {}
        self.removals: dict[str, str] = {}  # each text that was taken out, and why

    @cached_property
    def scrubber(self) -> Scrubber:
        return Scrubber(self._known, self._remove, self._keep)

    def find(self, text: str, style: Style = "label") -> list[Finding]:
        """Returns what the detectors find, and every amount, date and long number besides."""
        if (text, style) not in self._found:
            self._found[text, style] = self._find(text, style)
        return self._found[text, style]

    def has_typed_value(self, text: str) -> bool:
        return any(one.reason == TYPED for one in self.find(text))

    def _find(self, text: str, style: Style) -> list[Finding]:
        if len(text) > LONGEST:
            return [Finding(0, len(text), "TEXT", "too long for a label", False)]
        kept = [match.span() for phrase in self._keep for match in value_pattern(phrase).finditer(text)]
        free = [match.span() for match in MONEY.finditer(text) if not re.search("[1-9]", match[0])]
        found = [
            one
            for one in self.scrubber.find(text, style)
            if one.kind not in ("VALUE", "PERSON")
            or not set(words(code_words(text[one.start : one.end])) or [""]) <= self._sites_terms
        ]
        for pattern, kind, reason in PATTERNS:
            for match in pattern.finditer(text):
                spared = any(start <= match.start() and match.end() <= end for start, end in (*kept, *free))
                applies = style != "code" or pattern is LONG_NUMBER
                if applies and not spared and (kind == "TEXT" or re.search(r"\d", match[0])):
                    found.append(Finding(*match.span(), kind, reason, False))
        for match in _PIECE.finditer(text):
            is_fragment = {match[0], match[0].casefold()} & self._fragments
            if is_fragment and not any(start <= match.start() < end for start, end in kept):
                found.append(Finding(*match.span(), "TEXT", FRAGMENT, False))
        if style == "label":
            found += (one for one in _data_in(text) if not any(start <= one.start < end for start, end in kept))
        return _merged(found)

    def _each(self, source: str, change: Callable[[str], str]) -> str:
        """Marks the new parameters, and applies `change`, which returns a template, to each literal part."""
        for name, value in sorted(self.parameters.items(), key=lambda entry: -len(entry[1])):
            source = template.mark(source, value_pattern(value), name)
        return "".join(
            (change(literal) if literal.strip() else literal) + (template.reference(name) if name else "")
            for literal, name in template.parts(source)
        )

    def _cut(self, text: str, findings: Iterable[Finding]) -> str:
        names, pieces, position = {value: name for name, value in self.parameters.items()}, [], 0
        for one in _merged(findings):
            found = text[one.start : one.end]
            name = names.get(found) or names.get(unquote(found)) or names.get(unquote_plus(found))
            if not name:
                self.removals.setdefault(found, one.reason)
            pieces += [
                template.escape(text[position : one.start]),
                template.reference(name) if name else f"<{one.kind}>",
            ]
            position = one.end
        return "".join(pieces) + template.escape(text[position:])

    def label(self, source: str, cells: Iterable[str] = ()) -> str:
        """Anonymizes one of the site's labels, removing only what is personal. `cells` are its row's data."""

        def change(text: str) -> str:
            spans = [match.span() for cell in cells if cell != text for match in value_pattern(cell).finditer(text)]
            echoes = (Finding(*span, "TEXT", "data of its row", False) for span in spans)
            return self._cut(text, (*self.find(text), *echoes))

        return self._each(source, change)

    def code(self, source: str) -> str:
        return self._each(source, lambda text: self._cut(text, self.find(text, "code")))

    def address_parts(self, literal: str) -> list[Finding]:
        """Finds the personal parts of a URL. Each is taken whole: half an id is useless, and may still identify."""
        start = _ORIGIN.match(literal).end()  # type: ignore[union-attr]
        if re.match(r"(mailto|tel|sms|data|blob|file|javascript):", literal, re.I):
            return [Finding(start, len(literal), "TEXT", "an address's data", False)] * (start < len(literal))
        # A form sends an answer in a shape of its own, such as an option's code.
        pairs = (pair for pair in _QUERY_PAIR.finditer(literal) if unquote_plus(pair[1]) in self.answered)
        reasons = {pair.span(2): "an answer of yours" for pair in pairs}
        for part in ADDRESS_PART.finditer(literal, start):
            if inside := self.find(unquote_plus(part[0]), "code"):
                reasons[part.span()] = inside[0].reason
        reasons = {found.span(1): "a record's id" for found in _SHORT_ID.finditer(literal, start)} | reasons
        return _merged(
            Finding(begin, end, "NUMBER" if any(map(str.isdigit, literal[begin:end])) else "TEXT", reason, False)
            for (begin, end), reason in reasons.items()
        )

    def address(self, source: str) -> str:
        return self._each(source, lambda text: self._cut(text, self.address_parts(text)))

    def selector_parts(self, literal: str) -> list[Finding]:
        """Finds the personal ids, classes and quoted values of a selector. The rest is CSS syntax."""
        return [
            Finding(*part.span(), "TEXT", inside[0].reason, False)
            for part in _SELECTOR_PART.finditer(literal)
            if (inside := self.find(re.sub(r"\\3(\d) ?|\\", r"\1", part[0]), "code"))
        ] or ([] if not literal.startswith("text=") else self.find(literal))

    def selector(self, source: str) -> str:
        return self._each(source, lambda text: self._cut(text, self.selector_parts(text)))


def _data_in(label: str) -> Iterator[Finding]:
    """Finds quoted text that is not a control's label, which names a record, and joined words like a user name."""
    for match in _QUOTED.finditer(label):
        if not gaps.is_blank(match[0]) and not all(meaningful(words(match[0]))):
            yield Finding(*match.span(), "TEXT", "quoted data", False)
    for match in _JOINED.finditer(label):
        parts = re.split(r"[_.]", match[0])
        unusual = any(len(part) > 2 and not part.isdigit() and not is_ordinary(part) for part in parts)
        if unusual and not gaps.GAP.search(label[max(match.start() - 1, 0) : match.end() + 1]):
            yield Finding(*match.span(), "PERSON", "shaped like a user name", False)


def _merged(findings: Iterable[Finding]) -> list[Finding]:
    """Joins overlapping findings under the kind of the widest. Of equals, an amount or a date wins."""
    merged: list[Finding] = []
    for one in sorted(findings, key=lambda one: (one.start, -one.end)):
        kind = one.kind if one.kind in gaps.KINDS else "TEXT"
        if merged and one.start < merged[-1].end:
            last = merged.pop()
            covers = one.start == last.start and one.end == last.end and kind in ("AMOUNT", "DATE")
            one = Finding(last.start, max(last.end, one.end), kind if covers else last.kind, last.reason, last.sure)
            kind = one.kind
        merged.append(Finding(one.start, one.end, kind, one.reason, one.sure))
    return merged
