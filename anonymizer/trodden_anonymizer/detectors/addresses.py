"""Postal addresses: a street with its number or a postcode, and the run of places and numbers around it."""

from collections.abc import Iterator, Sequence

import regex

from trodden_anonymizer import lexicon, wordlists
from trodden_anonymizer.findings import Finding, Style
from trodden_anonymizer.lexicon import Sort
from trodden_anonymizer.tokens import Token

STREET_WORDS = 4  # between a house number and the word "street"
REACH = 24  # words and numbers to each side: a whole address with its country, and no more

_LINK = regex.compile(r"[ \t,./#'’º°()_+-]{0,5}")
_SPACE = regex.compile(r"[.,]? {1,2}|[-_+]")
_STREET_ENDING = regex.compile(
    r".{3,}(?:stra(?:ss|ß)e|str|gasse|weg|platz|allee|damm|ufer|ring|straat|laan|plein|gracht|gatan?|vägen|gade|vej"
    r"|veien|vegen|katu|tie|kuja|stræti|vegur|braut)"
)
_POSTCODE = regex.compile(
    r"""\b(?: [A-Z]{1,2}\d[A-Z\d]?[ ]?\d[A-Z]{2} | [a-z]{1,2}\d[a-z\d]?[ ]\d[abd-hjlnp-uw-z]{2}  # British
            | [A-Z]\d[A-Z][ ]?\d[A-Z]\d | [a-z]\d[a-z][ ]\d[a-z]\d  # Canadian
            | [A-Z]{2},?[ ]{1,2}\d{5}(?:-\d{4})?  # American
            | \d{4}[ ]?[A-Z]{2}(?=[ ]\p{Lu}|$)  # Dutch
    )\b
    | (?i:\b(?:zip|post(?:al)?)(?:[ ]?code)?(?:[ ]is|:)?[ ]{1,3}\K[a-z]{0,2}\d\w{2,}+(?:[ -][a-z]?\d\w*+)?)""",
    regex.VERBOSE,
)
_HOME = regex.compile(r"\b(?:(?:liv(?:e|es|ed|ing)|resid(?:e|es|ing)|located) (?:at|on)|address(?: is|:)) +", regex.I)
# These are streets even with no number; "close", "drive" and "view" are not.
_PLAINLY_STREETS = frozenset({"street", "st", "road", "rd", "avenue", "ave", "boulevard", "blvd", "lane", "crescent"})
# Words of interfaces that streets are also named after.
_STREET_NAMES = frozenset(
    {"main", "high", "market", "bank", "school", "north", "south", "east", "west", "new", "old", "first", "second"}
)
_NEVER_INSIDE = frozenset(
    {"the", "to", "in", "on", "at", "for", "and", "or", "is", "per", "by", "with", "from", "your"}
)
_CROSSINGS = frozenset({"corner", "intersection", "junction"})

_Span = tuple[int, int]  # the first and the last word


def find(text: str, words: Sequence[Token], sorts: Sequence[Sort], style: Style) -> Iterator[Finding]:
    codes = [match.span() for match in _POSTCODE.finditer(text)]
    yield from (Finding(*span, "ADDRESS", "a postcode") for span in codes)
    starts = {start for start, _ in codes}
    homes = {match.end() for match in _HOME.finditer(text)}
    line, covered = _Line(words, sorts, style), -1
    for index, word in enumerate(words):
        introduced = word.start in homes and (word.number or (word.capital and not lexicon.is_jargon(word.lower)))
        core = (index, index) if word.start in starts or introduced else line.core(index)
        if core and core[1] > covered:
            first, covered = line.grown(*core)
            yield Finding(words[first].start, words[covered].end, "ADDRESS", "a postal address")


class _Line:
    def __init__(self, words: Sequence[Token], sorts: Sequence[Sort], style: Style) -> None:
        self.words, self.sorts, self.style = words, sorts, style

    def core(self, index: int) -> _Span | None:
        """Returns the span that is surely an address, if this word indicates one."""
        if self.style == "code":
            return self._english_street(index)
        if self.words[index].number:
            return self._numbered_place(index)
        return self._english_street(index) or self._leading_word(index) or self._crossing(index)

    def _english_street(self, index: int) -> _Span | None:
        word = self.words[index]
        if not (index and word.lower in wordlists.own("streets") and _SPACE.fullmatch(word.gap)):
            return None
        plain = word.lower in _PLAINLY_STREETS
        for start in range(index - 1, max(index - STREET_WORDS - 2, -1), -1):
            if not _LINK.fullmatch(self.words[start + 1].gap) or self.words[start].lower in _NEVER_INSIDE:
                break
            between = self.words[start + 1 : index]
            if self.words[start].number and between and (plain or self._names_street(between, word)):
                return start, index
        before = self.words[index - 1]
        named = before.lower in _STREET_NAMES - {"new", "old"} or (
            before.capital and self.sorts[index - 1] is not Sort.GRAMMAR and not lexicon.is_jargon(before.lower)
        )
        return (index - 1, index) if plain and named and word.capital else None

    def _names_street(self, between: Sequence[Token], ending: Token) -> bool:
        """Tells "12 Orchard Close" from "2 Column View"."""
        if any(word.capital != ending.capital for word in between if len(word.text) > 2):
            return False
        jargon = all(len(word.text) < 3 or lexicon.is_jargon(word.lower) for word in between)
        if self.style == "code":
            return not jargon
        return not (jargon and lexicon.is_jargon(ending.lower)) or between[0].lower in _STREET_NAMES

    def _leading_word(self, index: int) -> _Span | None:
        """Matches a street or unit word before its name or number, as in "Rue Haute 4", "Apt. 12" and "Marktweg 7"."""
        if index + 1 == len(self.words) or not _LINK.fullmatch(self.words[index + 1].gap):
            return None
        word, after = self.words[index : index + 2]
        if after.number:
            unit = word.lower in wordlists.own("units") and (len(after.text) > 2 or not lexicon.is_jargon(word.lower))
            street = not lexicon.is_everyday(word.lower) and _STREET_ENDING.fullmatch(word.lower)
            return (index, index + 1) if unit or street else None
        if word.lower not in wordlists.own("streets_first") or (word.lower == "via" and lexicon.is_jargon(after.lower)):
            return None
        near = self.words[max(index - 1, 0) : index + STREET_WORDS + 2]
        proper = after.capital or self.sorts[index + 1] >= Sort.RARE or after.lower in wordlists.own("particles")
        return (index, index + 1) if proper and any(one.number for one in near) else None

    def _numbered_place(self, index: int) -> _Span | None:
        """Matches a number beside a proper name, which is how most of the world writes a street or a town."""
        for first in (index - 1, index):
            if first >= 0 and first + 1 < len(self.words):
                place = first if first < index else first + 1
                proper = self.sorts[place] >= Sort.UNKNOWN and len(self.words[place].text) > 3
                if proper and self.words[first + 1].gap in (" ", ", ", "  ", ". ") and not self.words[first].ending:
                    return first, first + 1
        return None

    def _crossing(self, index: int) -> _Span | None:
        """Matches a crossing, as in "the corner of Elm and Fifth"."""
        ahead = self.words[index + 1 : index + 2 * STREET_WORDS]
        if self.words[index].lower not in _CROSSINGS or len(ahead) < 4 or ahead[0].lower != "of":
            return None
        second = next((at for at, word in enumerate(ahead[:-1], index + 2) if word.lower == "and"), None)
        if second is None or not self._is_place(index + 2):
            return None
        return index - (index > 0 and self.words[index - 1].lower == "the"), second

    def grown(self, first: int, last: int) -> _Span:
        for _ in range(REACH):
            if first and _LINK.fullmatch(self.words[first].gap) and self._belongs(first - 1, -1):
                first -= 1
            if last + 1 < len(self.words) and _LINK.fullmatch(self.words[last + 1].gap) and self._belongs(last + 1, 1):
                last += 1
        return first, last

    def _belongs(self, index: int, step: int) -> bool:
        word, sort = self.words[index], self.sorts[index]
        if word.ending and step < 0:
            return False
        if word.number or sort >= Sort.NAME_FIRST or not self.words[max(index, index - step)].gap:
            return True
        inner = any(word.lower in wordlists.own(name) for name in ("units", "streets_first", "particles"))
        if sort is Sort.GRAMMAR:
            state = len(word.text) <= 2 and word.text.isupper() and word.text != "I"
            bridge = inner or word.lower in ("a", "and", "of", "upon")
            return state or (bridge and self._is_place(index + step)) or (word.lower == "via" and step < 0)
        if inner or word.lower in wordlists.countries_and_languages():
            return True
        if self.style == "code":
            return False
        if step < 0:
            opener = word.opens_sentence and sort is Sort.ORDINARY
            return word.capital and not opener and not lexicon.is_jargon(word.lower)
        sentence_ended = "." in word.gap and len(self.words[index - 1].text) > 4
        return (word.capital and not sentence_ended) or word.lower in wordlists.own("streets") or sort >= Sort.RARE

    def _is_place(self, index: int) -> bool:
        if not 0 <= index < len(self.words):
            return False
        word, sort = self.words[index], self.sorts[index]
        return word.number or sort >= Sort.NAME_FIRST or (word.capital and not word.opens_sentence and word.text != "I")
