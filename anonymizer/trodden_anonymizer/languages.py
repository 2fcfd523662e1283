"""Reads a text in a language other than English, where that explains its words better.

Many a surname is some language's word, so a language is believed only where the text shows it: by its small words,
or because every word of the text is one of its words and some are frequent there.
"""

from collections.abc import Sequence
from functools import cache, lru_cache

import regex

from trodden_anonymizer import lexicon, wordlists
from trodden_anonymizer.decoding import folded
from trodden_anonymizer.lexicon import Sort
from trodden_anonymizer.tokens import Token

WITH_DICTIONARY = ("de", "fr", "es", "it", "pt", "nl", "ru")
# For these only frequency speaks, and it cannot tell a word from a famous name, so fewer words stay.
BY_FREQUENCY = ("pl", "cs", "sv", "da", "nb", "fi", "tr", "id", "uk")
WITHOUT_SPACES = ("zh", "ja", "ko")
FREQUENT = 3.0  # Zipf: once in a million words, where the short lists end
VERY_FREQUENT = 4.2  # Zipf: few surnames get so far in any language
NEVER_A_NAME = 5.3  # Zipf: "de", "jours", "hora"
NATIVE_LEAD = 1.5  # Zipf: a language's own word is this much rarer in English, while names travel
TELLING = 6  # letters: a shorter word alone, with a capital, is as likely a name
PART = 4  # the fewest letters of a part of a compound

_CYRILLIC = regex.compile(r"\p{Cyrillic}")
_LATIN = regex.compile(r"\p{Latin}")
_EAST_ASIAN = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}]")
# These are also plural genitives and adjectives, so the dictionary holds them.
_SLAVIC_SURNAME = regex.compile(r"(?:[оеё]в|[иы]н)а?$|[еи]нко$|ич$|[sc]k[iaáý]$|ová$|s?s[eo]n$|nen$")


def reread(words: Sequence[Token], sorts: Sequence[Sort]) -> Sequence[Sort]:
    """The sorts of the words in the language that explains most of them, which is English unless another is clear."""
    if not _doubtful(sorts):
        return sorts
    sorts = [
        Sort.GRAMMAR if sort >= Sort.NAME_FIRST and _stays(word.lower) else sort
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
def _stays(word: str) -> bool:
    """Whether the word is harmless in a text of any language."""
    if _is_listed(word):
        return False
    if word in _all_own():
        return len(word) > 3 or not word.isascii()
    return bool(_EAST_ASIAN.match(word)) and any(_is_run_of_words(language, word) for language in WITHOUT_SPACES)


def _is_run_of_words(language: str, run: str) -> bool:
    """A lone Han or Hangul character could be a surname, so only longer words and particles make up the run."""
    if len(run) > lexicon.LONGEST_COMPOUND:
        return False
    reached = {0}
    for end in range(1, len(run) + 1):
        for part in (run[start:end] for start in reached):
            least = VERY_FREQUENT if len(part) > 1 else NEVER_A_NAME + 1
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
            telling = len(word.lower) >= TELLING or not word.capital or len(words) > 1
            telling = telling and not _is_listed(word.lower)
            frequent = (
                frequent or (telling and _is_native(language, word.lower)) or _is_own_compound(language, word.lower)
            )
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


def _is_own_compound(language: str, word: str) -> bool:
    cuts = range(PART, min(len(word), lexicon.LONGEST_COMPOUND) - PART + 1) if language in ("de", "nl") else ()
    return any(word[:cut] in _own(language) or word[cut:] in _own(language) for cut in cuts)


def _sort_in(language: str, word: Token) -> Sort:
    lower = word.lower
    # Only German gives its nouns capitals.
    proper = word.capital and not word.opens_sentence and language != "de" and not word.text.isupper()
    if lower in _own(language):
        return Sort.NAME if proper and _is_listed(lower) else Sort.GRAMMAR
    zipf = wordlists.zipf(lower, language)
    if _is_listed(lower):
        common = zipf >= (NEVER_A_NAME if word.capital else VERY_FREQUENT) and not lexicon.is_given_name(lower)
        return Sort.WORD_FIRST if common and not proper and _is_word(language, lower) else Sort.NAME
    if (
        word.number
        or not _is_word(language, lower)
        or (language not in ("de", "nl") and _SLAVIC_SURNAME.search(lower) and word.capital)
    ):
        return Sort.UNKNOWN
    if zipf >= VERY_FREQUENT:
        return Sort.ORDINARY
    return Sort.NAME_FIRST if proper and zipf < FREQUENT else Sort.RARE


@lru_cache(maxsize=65_536)
def _is_word(language: str, word: str) -> bool:
    frequent = wordlists.zipf(word, language) >= VERY_FREQUENT and _is_native(language, word)
    if frequent or language in BY_FREQUENCY:
        return frequent
    if _is_entry(language, word):
        return True
    if language not in ("de", "nl") or len(word) > lexicon.LONGEST_COMPOUND:
        return False
    # Surnames are compounds too ("Rosenberg"), so no part may be a name.
    splits = ((word[:cut], word[cut:]) for cut in range(PART, len(word) - PART + 1))
    return any(
        _is_part(language, tail) and (_is_part(language, head) or _is_part(language, head.removesuffix("s")))
        for head, tail in splits
    )


def _is_part(language: str, part: str) -> bool:
    if part in _own(language) or lexicon.is_jargon(part):
        return True
    return wordlists.zipf(part, language) >= FREQUENT and not _is_listed(part) and _is_entry(language, part)


def _is_entry(language: str, word: str) -> bool:
    dictionary = wordlists.dictionary(language)
    return word in dictionary or (language == "de" and word.capitalize() in dictionary)
