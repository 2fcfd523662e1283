"""Reads a text in a language other than English, where that explains its words better.

Many a surname is some language's word, so a language is believed only where the text shows it: by its small words,
or because every word of the text is one of its words and some are frequent there.
"""

import math
from collections.abc import Sequence
from functools import cache, lru_cache

import regex

from trodden_anonymizer import lexicon, wordlists
from trodden_anonymizer.decoding import folded
from trodden_anonymizer.lexicon import Sort
from trodden_anonymizer.tokens import Token

WITH_DICTIONARY = ("de", "fr", "es", "it", "pt", "nl", "ru")
# These have only frequencies, which cannot tell a word from a famous name, so fewer of their words are kept.
BY_FREQUENCY = ("pl", "cs", "sv", "da", "nb", "fi", "tr", "id", "uk")
WITHOUT_SPACES = ("zh", "ja", "ko")
FREQUENT = 3.0  # Zipf: once in a million words, where the short lists end
VERY_FREQUENT = 4.2  # Zipf: few surnames get so far in any language
NEVER_A_NAME = 5.3  # Zipf: "de", "jours", "hora"
PARTICLE = 6.0  # Zipf: "の", "的"
EAST_ASIAN_NAME = 4  # characters, at most
NATIVE_LEAD = 1.5  # Zipf: a language's own word is this much rarer in English, while names travel
TELLING = 6  # letters: a shorter word alone is as likely a name or a handle
COMPOUND = 10  # letters
PART = 4  # the fewest letters of a part of a compound

# What the names of places, and so surnames, end in.
_PLACES = frozenset(
    {"dorf", "hausen", "heim", "stein", "bach", "burg", "feld", "wald", "brink", "hoven", "huis", "huizen", "veld"}
    | {"kamp", "broek", "beek", "dijk", "hout", "stadt", "haus", "mann", "meister", "macher", "berg", "bergen"}
)
_CYRILLIC = regex.compile(r"\p{Cyrillic}")
_LATIN = regex.compile(r"\p{Latin}")
_EAST_ASIAN = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}]")
# These are also plural genitives and adjectives, so the dictionary holds them.
_SLAVIC_SURNAME = regex.compile(r"(?:[оеё]в|[иы]н)а?$|[еи]нко$|ич$|[sc]k[iaáý]$|ová$|s?s[eo]n$|nen$")


def reread(words: Sequence[Token], sorts: Sequence[Sort]) -> Sequence[Sort]:
    """Reclassifies the words in the language that explains most of them, which is English unless another is clear."""
    if not _doubtful(sorts):
        return sorts
    sorts = [
        min(sort, _sort_anywhere(word.lower)) if sort >= Sort.NAME_FIRST else sort
        for word, sort in zip(words, sorts, strict=True)
    ]
    doubtful = [word.lower for word, sort in zip(words, sorts, strict=True) if sort >= Sort.NAME_FIRST]
    best = sorts
    for language in (*WITH_DICTIONARY, *BY_FREQUENCY):
        script = _CYRILLIC if language in ("ru", "uk") else _LATIN
        if _doubtful(best) and any(map(script.match, doubtful)) and _shows(language, words, sorts):
            reading = [min(sort, _sort_in(language, word)) for word, sort in zip(words, sorts, strict=True)]
            best = min(best, reading, key=_doubtful)
    return best


def _doubtful(sorts: Sequence[Sort]) -> int:
    return sum(sort >= Sort.NAME_FIRST for sort in sorts)


def _own(language: str) -> frozenset[str]:
    return wordlists.own(f"languages/{language}") if language in WITH_DICTIONARY else frozenset()


@cache
def _all_own() -> frozenset[str]:
    return wordlists.own("languages/other").union(*map(_own, WITH_DICTIONARY))


def _is_listed(word: str) -> bool:
    return folded(word) in wordlists.names().anywhere


@lru_cache(maxsize=65_536)
def _sort_anywhere(word: str) -> Sort:
    """Classifies the word as far as is possible without knowing the text's language."""
    if _is_listed(word):
        return Sort.NAME
    if word in _all_own() and (len(word) > 3 or not word.isascii()):
        return Sort.GRAMMAR
    words = _EAST_ASIAN.match(word) and any(_is_run_of_words(language, word) for language in WITHOUT_SPACES)
    return Sort.RARE if words else Sort.UNKNOWN


def _is_run_of_words(language: str, run: str) -> bool:
    """Whether unspaced text splits into words. One character may be a surname, so it counts only in a longer run."""
    if len(run) > lexicon.LONGEST_COMPOUND:
        return False
    reached = {0}
    for end in range(1, len(run) + 1):
        for part in (run[start:end] for start in reached):
            least = VERY_FREQUENT if len(part) > 1 else PARTICLE if len(run) > EAST_ASIAN_NAME else math.inf
            if part in _all_own() or (wordlists.zipf(part, language) >= least and not _is_listed(part)):
                reached.add(end)
                break
    return len(run) in reached


def _shows(language: str, words: Sequence[Token], sorts: Sequence[Sort]) -> bool:
    native = english = 0
    frequent = False
    for word, sort in zip(words, sorts, strict=True):
        if word.number or (len(word.lower) == 1 and word.lower.isascii()):
            continue
        if word.lower in _own(language):
            # "de" and "van" are in names too, and "die" and "met" in English.
            shared = word.lower in wordlists.own("particles") or lexicon.sort_of(word.lower) <= Sort.WORD_FIRST
            native += not shared and not _is_listed(word.lower)
            frequent = frequent or not _is_listed(word.lower) or len(word.lower) > PART
        elif sort <= Sort.WORD_FIRST:
            english += not _is_native(language, word.lower)
        else:
            frequent = frequent or _tells(language, word, alone=len(words) == 1)
    if 2 * native > english:
        return True
    # English jargon is at home in any language, but "Select" or "Edit" in front shows an English label.
    if not frequent or (sorts[0] <= Sort.WORD_FIRST and english and _sort_in(language, words[0]) >= Sort.NAME_FIRST):
        return False
    return all(
        sort <= Sort.ORDINARY or _sort_in(language, word) < Sort.NAME_FIRST or lexicon.is_jargon(word.lower)
        for word, sort in zip(words, sorts, strict=True)
    )


def _is_native(language: str, word: str) -> bool:
    there = wordlists.zipf(word, language)
    return there >= FREQUENT and there - wordlists.zipf(word, "en") >= NATIVE_LEAD


def _tells(language: str, word: Token, alone: bool) -> bool:
    """Whether the word points to the language, judged without loading its dictionary."""
    if _is_listed(word.lower):
        return False
    if alone and len(word.lower) < TELLING and word.lower.isascii():
        return False
    return _is_native(language, word.lower) or _is_compound(language, word.lower)


def _sort_in(language: str, word: Token) -> Sort:
    lower = word.lower
    # Only German gives its nouns capitals.
    proper = word.capital and not word.opens_sentence and language != "de" and not word.text.isupper()
    if lower in _own(language):
        if not _is_listed(lower):
            return Sort.GRAMMAR
        return Sort.NAME if proper else Sort.WORD_FIRST if len(lower) > PART else Sort.GRAMMAR
    zipf = wordlists.zipf(lower, language)
    if _is_listed(lower):
        given = folded(lower) in wordlists.names().given
        common = zipf >= (NEVER_A_NAME if word.capital or given else VERY_FREQUENT) and not lexicon.is_given_name(lower)
        return Sort.WORD_FIRST if common and not proper and _is_word(language, lower) else Sort.NAME
    surname = language not in ("de", "nl") and word.capital and _SLAVIC_SURNAME.search(lower)
    if word.number or surname or not _is_word(language, lower):
        return Sort.UNKNOWN
    if zipf >= VERY_FREQUENT:
        return Sort.ORDINARY
    return Sort.NAME_FIRST if proper and zipf < FREQUENT else Sort.RARE


@lru_cache(maxsize=65_536)
def _is_word(language: str, word: str) -> bool:
    frequent = wordlists.zipf(word, language) >= VERY_FREQUENT and _is_native(language, word)
    if frequent or language in BY_FREQUENCY:
        return frequent
    return _is_entry(language, word) or _is_compound(language, word)


@lru_cache(maxsize=65_536)
def _is_compound(language: str, word: str) -> bool:
    """Whether the word is a long compound with no name as a part. Surnames are compounds too ("Rosenberg")."""
    if language not in ("de", "nl") or not COMPOUND <= len(word) <= lexicon.LONGEST_COMPOUND:
        return False
    for cut in range(PART, len(word) - PART + 1):
        head, tail = word[:cut], word[cut:]
        # The first part may end in a linking "s", or be the stem of a verb.
        heads = head, head.removesuffix("s"), head + "n", head + "en"
        if any(_is_part(language, one) for one in heads) and (_is_part(language, tail) or _is_compound(language, tail)):
            return True
    return False


def _is_part(language: str, part: str) -> bool:
    if len(part) < PART:
        return False
    if part in _own(language) or (lexicon.is_jargon(part) and not _is_listed(part)):
        return True
    return not _is_listed(part) and part not in _PLACES and _is_native(language, part)


def _is_entry(language: str, word: str) -> bool:
    dictionary = wordlists.dictionary(language)
    return word in dictionary or (language == "de" and word.capitalize() in dictionary)
