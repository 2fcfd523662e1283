"""Finds people's names. A word is removed unless it is known to be something else, as are a name's neighbours."""

from collections.abc import Iterator, Sequence

import regex

from trodden_anonymizer import lexicon, wordlists
from trodden_anonymizer.findings import Finding, Style
from trodden_anonymizer.lexicon import Sort
from trodden_anonymizer.tokens import Token

ACRONYM = 3  # letters; longer words in capitals are as often names
SHORT_SURNAME = 4  # letters: so short a word at the end of a name is more likely part of it than jargon
REACH = 3  # ordinary words that one name can take with it on each side

_JOINS = regex.compile(r" {1,2}|[-_.+'’]|")
_AFTER_INITIAL = regex.compile(r"\. ?")
_CELL_MARKS = (",", ";", "\t", "|")
_CELL_END = regex.compile(r'"?(?:[\t|]|[,;](?! ))|\W{0,3}$')
_BEFORE_PERSON = regex.compile(
    r"(?:(?<!sort|group|order|filter)(?:ed|en|sent) by|(?:assign|assigned|reply|sent|belongs|message|pay|transfer) to"
    r"|(?:chat|share|shared|meeting) with|(?:profile|photo|avatar) (?:of|for)|(?:message|mail|email|request) from"
    r"|dear|hi|hello|hey|welcome|thanks|mrs?|ms|dr|miss|owner|author|assignee)$"
)
_ROLES = frozenset({"user", "customer", "member", "employee", "patient", "student"})  # in lower case, before a capital
# Of the words that are also names, those that are more often a choice in a form, and the last word of a label.
_CHOICES = frozenset({"april", "may", "june", "august", "jan", "max", "north", "west", "short", "blue", "art"})
_NOUNS = frozenset({"bill", "grant", "long", "rich"})
UNKNOWN_WORD = "no word of the dictionaries, so perhaps a name"
ALSO_A_WORD = "a word that is also a name"
_REASONS = {
    Sort.NAME: "a known name",
    Sort.UNKNOWN: UNKNOWN_WORD,
    Sort.NAME_FIRST: ALSO_A_WORD,
}


def sorts_of(words: Sequence[Token]) -> list[Sort]:
    sorts = [_sort(word) for word in words]
    for index in range(1, len(words)):
        before, word = words[index - 1], words[index]
        humped = not word.gap and lexicon.is_jargon(before.lower + word.lower)  # "PayPal", "IPv4"
        if humped or f"{before.lower} {word.lower}" in wordlists.own("phrases"):
            sorts[index - 1] = sorts[index] = Sort.GRAMMAR
    return sorts


def _sort(word: Token) -> Sort:
    if word.number or (word.ending == "t" and word.lower.endswith("n")):
        return Sort.GRAMMAR
    if len(word.lower) == 1 and (word.text.isupper() or word.text.islower()):
        return Sort.GRAMMAR
    return lexicon.sort_of(word.lower)


def find(text: str, words: Sequence[Token], sorts: Sequence[Sort], style: Style) -> Iterator[Finding]:
    line = _Line(text, words, sorts, style)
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
    for index in range(len(words)):
        if not reasons[index]:
            continue
        first = index if first is None else first
        if not (index + 1 < len(words) and reasons[index + 1] and line.joined(index + 1)):
            numbered = index + 1 < len(words) and words[index + 1].number and words[index + 1].gap in ("", "_")
            yield Finding(words[first].start, words[index + numbered].end, "PERSON", reasons[first])
            first = None


class _Line:
    def __init__(self, text: str, words: Sequence[Token], sorts: Sequence[Sort], style: Style) -> None:
        self.text, self.words, self.sorts, self.style = text, words, sorts, style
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
        """Returns why the word is a name by itself, or "" if it is not."""
        word, sort = self.words[index], self.sorts[index]
        if sort is Sort.GRAMMAR:
            return ""
        if self._has_initial(index):
            return "a surname with an initial"
        if sort is Sort.ORDINARY:
            return ""
        if sort >= Sort.UNKNOWN and not self._is_abbreviation(word, sort):
            return _REASONS[sort]
        if self.style == "code" and len(word.text) <= 2 and word.text.isascii():
            return ""
        if sort is Sort.NAME_FIRST and (word.capital or not self._reads_as_word(index)):
            return _REASONS[sort]
        if self._starts_full_name(index):
            return "a given name and a surname"
        if word.capital and self._stands_as_name(index):
            return "a word that stands where a name would"
        return ""

    def _has_initial(self, index: int) -> bool:
        """Whether an initial stands beside the word, as in "Price, T.", "T. Price" and "Mark T."."""
        word = self.words[index]
        if not word.capital or self.style == "code":
            return False
        if self._is_initial(index + 1):
            gap = self.words[index + 1].gap
            if gap == ", " or (gap == " " and word.lower in wordlists.own("also_names")):
                return not self._is_initial(index) and len(word.text) > 1
        return self._is_initial(index - 1) and word.gap in (". ", ".") and self._is_surname(index)

    def _is_initial(self, index: int) -> bool:
        if not 0 <= index < len(self.words) or len(self.words[index].text) > 1 or not self.words[index].capital:
            return False
        return self.text.startswith(".", self.words[index].end)

    def _is_abbreviation(self, word: Token, sort: Sort) -> bool:
        if not word.text.isascii():
            return False
        if sort is Sort.NAME:
            return self.style == "code" and len(word.text) <= 2
        if self.style == "code" or (not word.gap and word.start):
            return len(word.text) <= 2 or (word.text.isupper() and len(word.text) <= ACRONYM)
        return word.text.removesuffix("s").isupper() and len(word.text.removesuffix("s")) == ACRONYM

    def _reads_as_word(self, index: int) -> bool:
        """Whether a lower-case word that is also a name is used as a word: "the grace period", "I hope so"."""
        word = self.words[index]
        if self.style == "code" or (word.ending == "s" and lexicon.is_given_name(word.lower)):
            return False
        if index and self.words[index - 1].lower in ("the", "a", "an", "your", "this", "no", "any", "each"):
            return True
        if self.style == "label" and (len(self.words) <= 3 or index + 1 == len(self.words)):
            return False
        proper = word.lower.capitalize() in wordlists.dictionary("en")
        return lexicon.is_everyday(word.lower) and not (proper and lexicon.is_given_name(word.lower))

    def _starts_full_name(self, index: int) -> bool:
        """Whether the word starts a name like "Will Brown", where neither word would be a name alone."""
        word = self.words[index]
        if index + 1 == len(self.words):
            return False
        after, names = self.words[index + 1], wordlists.names()
        if word.capital != after.capital and after.gap:
            return False
        if after.gap == ", ":
            return word.capital and self._is_surname(index) and after.lower in names.usual_given
        if not self.joined(index + 1):
            return False
        called = word.lower in wordlists.own("also_names")
        if self.style == "prose" and not word.capital:
            unlisted = self.sorts[index] is Sort.NAME_FIRST and self.sorts[index + 1] is Sort.RARE
            unlisted = unlisted and not after.lower.endswith((*lexicon.WORDLIKE, "s"))
            usual = word.lower in names.usual_given and (self._is_surname(index + 1) or unlisted)
            return usual and (word.lower not in wordlists.own("grammar") or after.lower in wordlists.own("also_names"))
        if self._is_surname(index + 1):
            jargon = lexicon.is_jargon(word.lower)
            if word.lower in names.usual_given or (called and self._is_given(index)):
                return True
            return not jargon and (self._is_given(index) or self.sorts[index] >= Sort.UNKNOWN)
        if self.sorts[index + 1] < Sort.RARE or lexicon.is_jargon(after.lower):
            return False
        if lexicon.is_jargon(word.lower) or word.lower in wordlists.own("grammar"):
            return called and self._is_given(index) and after.lower in names.family
        rare = self.sorts[index] is self.sorts[index + 1] is Sort.RARE and word.capital
        wordlike = word.lower.endswith(lexicon.WORDLIKE) or after.lower.endswith((*lexicon.WORDLIKE, "s"))
        return self._is_given(index) or after.lower in names.family or (rare and not wordlike)

    def _is_surname(self, index: int) -> bool:
        word = self.words[index].lower
        return self.sorts[index] >= Sort.WORD_FIRST and word in wordlists.names().usual_family

    def _stands_as_name(self, index: int) -> bool:
        word = self.words[index]
        called = word.lower in wordlists.own("also_names")
        last = index + 1 == len(self.words) or not self.joined(index + 1)
        introduced = last and self._is_introduced(index)
        if lexicon.is_jargon(word.lower) and not called:
            return introduced and self._is_surname(index)
        if introduced or (called and self._stands_alone(index)):
            return True
        if word.lower in wordlists.countries_and_languages() or word.lower.endswith(lexicon.PEOPLES):
            return False
        if word.ending == "s":
            return True
        if word.opens_sentence or word.text.isupper() or not word.gap:
            return False
        unusual = not lexicon.is_jargon(word.lower) and self.sorts[index] is Sort.WORD_FIRST
        return self.capitals_tell and (called or unusual or self.style == "prose")

    def _is_introduced(self, index: int) -> bool:
        before = self.words[max(index - 2, 0) : index]
        if not before:
            return False
        return before[-1].text in _ROLES or bool(_BEFORE_PERSON.search(" ".join(word.lower for word in before)))

    def _stands_alone(self, index: int) -> bool:
        """Whether the word stands alone as a name would: in a cell that holds only "Brown", or in "Delete Will"."""
        word = self.words[index]
        if word.lower in _CHOICES or not (self._is_given(index) or self._is_surname(index)):
            return False
        if self.style == "code" or not _CELL_END.match(self.text, word.end):
            return False
        alone = not index or word.gap.strip('"') in _CELL_MARKS
        return alone or (self.style == "label" and index + 1 == len(self.words) and word.lower not in _NOUNS)

    def extends(self, index: int, name: int) -> bool:
        """Whether a word beside a name is part of it."""
        word, sort, other = self.words[index], self.sorts[index], self.words[name]
        later = max(index, name)
        gap = self.words[later].gap
        initial = len(word.text) == 1 and word.text.isalpha()
        called = word.lower in wordlists.own("also_names")
        if not self.joined(later):
            inverted = gap == ", " and word.capital and not self.words[later - 1].ending
            listed = called or (index < name and self._is_surname(index))
            return inverted and (listed or (initial and index > name and word.text not in "AI"))
        if gap in ("'", "’"):
            return True
        if initial:
            return word.lower not in "ai" or self._is_initial(index) or self._is_between(index, name)
        if word.lower in wordlists.own("particles"):
            return self._is_between(index, name) or word.capital or sort is not Sort.GRAMMAR
        if sort is Sort.GRAMMAR:
            if word.lower not in wordlists.names().anywhere:
                return False
            foreign = word.lower not in wordlists.own("grammar")
            return (word.text.istitle() or (foreign and word.capital == other.capital)) and self._closes(index, name)
        alike = word.capital == other.capital or not gap or len(other.text) <= ACRONYM
        if not alike and (not word.capital or word.opens_sentence):
            return False
        if index < name and word.lower in wordlists.own("verbs"):
            return False
        if sort >= Sort.NAME_FIRST or called:
            return True
        if lexicon.is_jargon(word.lower):
            if index < name:
                return self._is_given(index) and (word.capital or self.style != "prose")
            if self.style == "label" and len(word.text) <= SHORT_SURNAME and self._closes(index, name):
                return True
            if sort is Sort.WORD_FIRST and (word.capital or self.style != "prose" or self._is_surname(index)):
                return True
            return word.capital and self._closes(index, name) and self._is_given(name)
        if self.style != "prose":
            after_given = index > name and self._is_given(name)
            return sort is not Sort.ORDINARY or after_given or not word.lower.endswith(lexicon.WORDLIKE)
        if word.capital:
            return sort is not Sort.ORDINARY or index > name or not word.opens_sentence
        return sort is not Sort.ORDINARY and self._is_given(min(index, name))

    def _is_between(self, index: int, name: int) -> bool:
        beyond = 2 * index - name
        if not 0 <= beyond < len(self.words) or not self.joined(max(index, beyond)):
            return False
        return self.sorts[beyond] >= Sort.NAME_FIRST or (beyond > index and self.words[beyond].capital)

    def _is_given(self, index: int) -> bool:
        return self.words[index].lower in wordlists.names().given

    def _closes(self, index: int, name: int) -> bool:
        """Whether the word follows the name and is the last of a run of words with capitals."""
        last = index + 1 == len(self.words) or not self.joined(index + 1) or not self.words[index + 1].capital
        return index > name and last
