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
    r".{3,}(?:stra(?:ss|ß)e|str|gasse|weg|platz|allee|damm|ufer|straat|laan|plein|gracht|gatan?|vägen|gade|vej|veien"
    r"|vegen|katu|tie|kuja|stræti|vegur|braut)"
)
_POSTCODE = regex.compile(
    r"\b(?:[A-Z]{1,2}\d[A-Z\d]? ?\d[A-Z]{2}|[A-Z]\d[A-Z] ?\d[A-Z]\d|[A-Z]{2},? {1,2}\d{5}(?:-\d{4})?|\d{4} ?[A-Z]{2}(?= \p{Lu}))\b"
    r"|(?i:\b(?:zip|post(?:al)?)(?: ?code)?(?: is|:)? {1,3}\K(?:[a-z]{0,2}\d[a-z\d]*+)(?:[ -][a-z]?\d[a-z\d]*+)?)"
    r"|\b(?:[a-z]{1,2}\d[a-z\d]? \d[abd-hjlnp-uw-z]{2}|[a-z]\d[a-z] \d[a-z]\d)\b"
)
# These are streets even with no number; "close", "drive" and "view" are not.
_PLAINLY_STREETS = frozenset({"street", "st", "road", "rd", "avenue", "ave", "boulevard", "blvd", "lane", "crescent"})
_TIME = frozenset({"am", "pm", "days", "hours", "minutes", "weeks", "months", "years", "items", "results"})


def find(text: str, words: Sequence[Token], sorts: Sequence[Sort], style: Style) -> Iterator[Finding]:
    codes = [match.span() for match in _POSTCODE.finditer(text)]
    yield from (Finding(*span, "ADDRESS", "a postcode") for span in codes)
    starts = {start for start, _ in codes}
    covered = -1
    for index, word in enumerate(words):
        core = (index, index) if word.start in starts else _street(words, sorts, index, style)
        if core and core[1] > covered:
            first, covered = _grown(words, sorts, *core, style)
            yield Finding(words[first].start, words[covered].end, "ADDRESS", "a postal address")


def _street(words: Sequence[Token], sorts: Sequence[Sort], index: int, style: Style) -> tuple[int, int] | None:
    """The first and last word of a street and number, if this word shows one."""
    word = words[index]
    if word.number:
        return _numbered_place(words, sorts, index) if style != "code" else None
    before = words[index - 1] if index and _SPACE.fullmatch(word.gap) else None
    after = words[index + 1] if index + 1 < len(words) and _LINK.fullmatch(words[index + 1].gap) else None
    if word.lower in wordlists.own("streets") and before:
        plain = word.lower in _PLAINLY_STREETS
        for start in range(index - 1, max(index - STREET_WORDS - 2, -1), -1):
            if not _LINK.fullmatch(words[start + 1].gap) or (
                sorts[start] is Sort.GRAMMAR and words[start].lower in _STOP
            ):
                break
            between = words[start + 1 : index]
            if words[start].number and between and (plain or _reads_as_street(between, word, style)):
                return start, index
        named = before.capital and sorts[index - 1] is not Sort.GRAMMAR
        if plain and named and word.capital and (before.lower in _STREET_NAMES or not lexicon.is_jargon(before.lower)):
            return index - 1, index
    if word.lower in wordlists.own("streets_first") and after and len(word.text) > 1 and style != "code":
        ahead = words[index + 1 : index + STREET_WORDS + 2]
        if not after.number and ((before and before.number) or any(one.number for one in ahead)):
            return index, index + 1
    if word.lower in wordlists.own("units") and after and after.number and style != "code":
        if len(after.text) > 2 or word.lower not in ("box", "unit", "flat"):
            return index, index + 1
    elif after and after.number and sorts[index] >= Sort.RARE and _STREET_ENDING.fullmatch(word.lower):
        return index, index + 1
    return None


_STOP = frozenset({"the", "a", "to", "in", "on", "at", "for", "and", "or", "is", "per", "by", "with", "from", "your"})
_STREET_NAMES = frozenset(
    {
        "main",
        "high",
        "market",
        "bank",
        "wall",
        "school",
        "north",
        "south",
        "east",
        "west",
        "new",
        "old",
        "first",
        "second",
    }
)


def _reads_as_street(between: Sequence[Token], ending: Token, style: Style) -> bool:
    """Tells "12 Orchard Close" from "2 Column View"."""
    if style == "code":
        return not all(lexicon.is_jargon(word.lower) or len(word.text) < 3 for word in between)
    if any(word.capital != ending.capital for word in between if len(word.text) > 2):
        return False
    return not lexicon.is_jargon(ending.lower) or not all(
        lexicon.is_jargon(word.lower) and word.lower not in _STREET_NAMES for word in between
    )


def _numbered_place(words: Sequence[Token], sorts: Sequence[Sort], index: int) -> tuple[int, int] | None:
    """A number beside a proper name: how most of the world writes a street or a town."""
    for other in (index - 1, index + 1):
        if 0 <= other < len(words) and sorts[other] >= Sort.UNKNOWN and len(words[other].text) > 3:
            later = words[max(index, other)]
            if later.gap in (" ", ", ", "  ", ". ") and not words[min(index, other)].ending:
                return min(index, other), max(index, other)
    return None


def _grown(words: Sequence[Token], sorts: Sequence[Sort], first: int, last: int, style: Style) -> tuple[int, int]:
    def belongs(index: int, step: int) -> bool:
        word, sort = words[index], sorts[index]
        if word.number or sort >= Sort.NAME_FIRST or not word.gap.strip(" ") and not word.gap and index:
            return True
        if any(word.lower in wordlists.own(name) for name in ("units", "streets_first", "particles")):
            return sort is not Sort.GRAMMAR or _bridges(index, step)
        if word.lower in wordlists.countries_and_languages() and sort is not Sort.GRAMMAR:
            return True
        if style == "code":
            return False
        if sort is Sort.GRAMMAR:
            return (len(word.text) <= 2 and word.text.isupper() and word.text != "I") or (
                word.lower in ("and", "of", "upon") and _bridges(index, step)
            )
        if step < 0:
            return (
                word.capital
                and not lexicon.is_jargon(word.lower)
                and not (word.opens_sentence and sort is Sort.ORDINARY)
            )
        sentence_ended = "." in word.gap and len(words[index - 1].text) > 4
        return (word.capital and not sentence_ended) or word.lower in wordlists.own("streets") or sort is Sort.RARE

    def _bridges(index: int, step: int) -> bool:
        beyond = index + step
        return 0 <= beyond < len(words) and (
            words[beyond].number or words[beyond].capital or sorts[beyond] >= Sort.UNKNOWN
        )

    for _ in range(REACH):
        if first and _LINK.fullmatch(words[first].gap) and not words[first - 1].ending and belongs(first - 1, -1):
            first -= 1
        if last + 1 < len(words) and _LINK.fullmatch(words[last + 1].gap) and belongs(last + 1, 1):
            last += 1
    return first, last
