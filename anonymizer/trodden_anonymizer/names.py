"""Names of people. A word goes unless it is known to be something else, and a name takes its neighbours with it."""

from collections.abc import Iterator, Sequence

import regex

from trodden_anonymizer import lexicon, wordlists
from trodden_anonymizer.findings import Finding, Style
from trodden_anonymizer.lexicon import Sort
from trodden_anonymizer.tokens import Token

ACRONYM = 3  # letters; longer words in capitals are as often names
REACH = 3  # ordinary words that one name can take with it on each side

_JOINS = regex.compile(r" {1,2}|[-_.+'’]|")
_AFTER_INITIAL = regex.compile(r"\. ?")
_BEFORE_PERSON = frozenset(
    {"by", "with", "from", "for", "dear", "hi", "hello", "hey", "welcome", "thanks", "mr", "mrs", "ms", "dr", "miss"}
)
_REASONS = {
    Sort.NAME: "a known name",
    Sort.UNKNOWN: "no word of the dictionaries, so perhaps a name",
    Sort.NAME_FIRST: "a word that is also a name",
}


def sorts_of(words: Sequence[Token]) -> list[Sort]:
    return [_sort(word) for word in words]


def _sort(word: Token) -> Sort:
    if word.number or (word.ending == "t" and word.lower.endswith("n")):
        return Sort.GRAMMAR
    if len(word.lower) == 1 and (word.text.isupper() or word.text.islower()):
        return Sort.GRAMMAR
    return lexicon.sort_of(word.lower)


def find(words: Sequence[Token], sorts: Sequence[Sort], style: Style) -> Iterator[Finding]:
    line = _Line(words, sorts, style)
    reasons = [line.reason(index) for index in range(len(words))]
    for step in (1, -1):
        grown = 0
        for index in range(len(words))[::step][1:]:
            if reasons[index]:
                grown = 0
            elif reasons[index - step] and grown < REACH and line.extends(index, index - step):
                reasons[index] = reasons[index - step]
                grown += 1
    first = None
    for index, word in enumerate(words):
        if not reasons[index]:
            continue
        first = index if first is None else first
        if not (index + 1 < len(words) and reasons[index + 1] and line.joined(index + 1)):
            yield Finding(words[first].start, word.end, "PERSON", reasons[first])
            first = None


class _Line:
    def __init__(self, words: Sequence[Token], sorts: Sequence[Sort], style: Style) -> None:
        self.words, self.sorts, self.style = words, sorts, style
        # Only where ordinary words are in lower case does a capital say anything.
        self.capitals_tell = style != "code" and any(
            word.text.islower() and (len(word.text) > 3 or style == "prose") and sort <= Sort.WORD_FIRST
            for word, sort in zip(words, sorts, strict=True)
        )

    def joined(self, index: int) -> bool:
        """Whether the word and the one before it could be parts of one name."""
        before, word = self.words[index - 1], self.words[index]
        if before.ending or before.number or word.number:
            return False
        return bool(_JOINS.fullmatch(word.gap) or (len(before.text) == 1 and _AFTER_INITIAL.fullmatch(word.gap)))

    def reason(self, index: int) -> str:
        """Why the word is a name by itself; empty if it is not."""
        word, sort = self.words[index], self.sorts[index]
        if sort <= Sort.ORDINARY:
            return ""
        if sort >= Sort.UNKNOWN:
            return "" if self._is_abbreviation(word, sort) else _REASONS[sort]
        if sort is Sort.NAME_FIRST and (word.capital or not self._reads_as_word(index)):
            return _REASONS[sort]
        if self._starts_full_name(index):
            return "a given name and a surname"
        if word.capital and self._stands_as_name(index):
            return "a word that stands where a name would"
        return ""

    def _is_abbreviation(self, word: Token, sort: Sort) -> bool:
        if sort is Sort.NAME or not word.text.isascii():
            return self.style == "code" and len(word.text) <= 2 and word.text.isascii()
        if self.style == "code" or not word.gap:
            return len(word.text) <= 2 or (word.text.isupper() and len(word.text) <= ACRONYM)
        return word.text.removesuffix("s").isupper() and len(word.text.removesuffix("s")) == ACRONYM

    def _reads_as_word(self, index: int) -> bool:
        """For a word in lower case that is also a name: "the grace period", "I hope so"."""
        word = self.words[index]
        if self.style == "code" or (word.ending == "s" and lexicon.is_given_name(word.lower)):
            return False
        if index and self.words[index - 1].lower in ("the", "a", "an", "your", "this", "no", "any", "each"):
            return True
        if self.style == "label" and len(self.words) <= 3:
            return False
        proper = word.lower.capitalize() in wordlists.dictionary("en")
        return lexicon.is_everyday(word.lower) and not (proper and lexicon.is_given_name(word.lower))

    def _starts_full_name(self, index: int) -> bool:
        """As "Will" in "Will Brown", where neither word would be a name alone."""
        word = self.words[index]
        if index + 1 == len(self.words) or self.sorts[index] is Sort.RARE:
            return False
        after, names = self.words[index + 1], wordlists.names()
        if word.capital != after.capital and after.gap:
            return False
        if after.gap == ", ":
            return word.capital and self._is_surname(index) and after.lower in names.usual_given
        if not self.joined(index + 1) or f"{word.lower} {after.lower}" in wordlists.own("phrases"):
            return False
        given = word.lower in names.usual_given or word.lower in wordlists.own("also_names")
        if self.style == "prose" and not word.capital and word.lower in wordlists.own("grammar"):
            return given and after.lower in wordlists.own("also_names")
        return given and self._is_surname(index + 1)

    def _is_surname(self, index: int) -> bool:
        word = self.words[index].lower
        return self.sorts[index] >= Sort.WORD_FIRST and word in wordlists.names().usual_family

    def _stands_as_name(self, index: int) -> bool:
        word = self.words[index]
        called = word.lower in wordlists.own("also_names")
        if lexicon.is_jargon(word.lower) and not called:
            return False
        if word.lower in wordlists.countries_and_languages():
            return False
        if word.ending == "s":
            return True
        if word.opens_sentence or word.text.isupper() or not word.gap:
            return False
        last = index + 1 == len(self.words) or not self.joined(index + 1)
        return (self.capitals_tell and (called or self.style == "prose")) or (
            last and self.words[index - 1].lower in _BEFORE_PERSON
        )

    def extends(self, index: int, name: int) -> bool:
        """Whether a word beside a name is part of it."""
        word, sort, other = self.words[index], self.sorts[index], self.words[name]
        later = max(index, name)
        initial = len(word.text) == 1 and word.text.isalpha()
        if not self.joined(later):
            inverted = self.words[later].gap == ", " and word.capital and not self.words[later - 1].ending
            usual = word.lower in wordlists.own("also_names") or (index < name and self._is_surname(index))
            return inverted and (usual or (initial and index > name and word.text not in "AI"))
        if initial:
            following = self.words[index + 1].gap if index + 1 < len(self.words) else "."
            return word.lower not in "ai" or (word.capital and (following.startswith(".") or index > name))
        if word.lower in wordlists.own("particles"):
            beyond = 2 * index - name
            inside = 0 <= beyond < len(self.words) and self.sorts[beyond] >= Sort.RARE
            return inside or word.capital or (index < name and sort is not Sort.GRAMMAR)
        alike = word.capital == other.capital or not self.words[later].gap
        if sort is Sort.GRAMMAR:
            return word.text.istitle() and word.lower in wordlists.names().anywhere and self._closes(index, name)
        if not alike and not (word.capital and not word.opens_sentence):
            return False
        if sort >= Sort.NAME_FIRST or word.lower in wordlists.own("also_names"):
            return True
        if lexicon.is_jargon(word.lower):
            if sort is Sort.WORD_FIRST and index > name and (word.capital or self._is_surname(index)):
                return True
            return word.capital and self._closes(index, name) and self._is_given(name)
        if word.capital:
            return sort is not Sort.ORDINARY or index > name or (self.capitals_tell and not word.opens_sentence)
        return sort is not Sort.ORDINARY and (self.style != "prose" or self._is_given(min(index, name)))

    def _is_given(self, index: int) -> bool:
        return self.words[index].lower in wordlists.names().given

    def _closes(self, index: int, name: int) -> bool:
        """Whether the word follows the name and is the last of a run of words with capitals."""
        last = index + 1 == len(self.words) or not self.joined(index + 1) or not self.words[index + 1].capital
        return index > name and last
