"""Reads a text in a language other than English, where that explains its words better."""

from collections.abc import Sequence
from functools import lru_cache

import regex

from trodden_anonymizer import lexicon, wordlists
from trodden_anonymizer.decoding import folded
from trodden_anonymizer.lexicon import Sort
from trodden_anonymizer.tokens import Token

# How often a word must be met to count as everyday. The corpora differ in size.
EVERYDAY = {"fr": 2_500, "es": 2_500, "it": 2_500, "de": 300, "nl": 2_500, "pt": 2_500, "ru": 2_500}
UNSEEN = 50  # the count that the lists give to a word which the corpus lacked; many of those are names
LONG = 9  # letters from which such a word is more likely a form or a compound than a name

_CYRILLIC = regex.compile(r"\p{Cyrillic}")
_LATIN = regex.compile(r"\p{Latin}")


def reread(words: Sequence[Token], sorts: Sequence[Sort]) -> Sequence[Sort]:
    """The sorts of the words in the language that explains them best, which is English unless another is clear."""
    doubtful = [word.lower for word, sort in zip(words, sorts, strict=True) if sort >= Sort.NAME_FIRST]
    if not any(sort is Sort.UNKNOWN or sort is Sort.NAME for sort in sorts):
        return sorts
    best, fewest = sorts, len(doubtful)
    for language in EVERYDAY:
        if not any((_CYRILLIC if language == "ru" else _LATIN).match(word) for word in doubtful):
            continue
        reading = _reading(language, words, sorts)
        if reading and (left := sum(sort >= Sort.NAME_FIRST for sort in reading)) < fewest:
            best, fewest = reading, left
        if not fewest:
            break
    return best


def _reading(language: str, words: Sequence[Token], sorts: Sequence[Sort]) -> list[Sort] | None:
    reading, native, english, strange = [], 0, 0, 0
    for word, sort in zip(words, sorts, strict=True):
        own = None if word.number else _sort_in(language, word.lower)
        if own is Sort.WORD_FIRST and word.capital and not word.opens_sentence and language != "de":
            own = max(own, sort)
        if own is None or own > Sort.WORD_FIRST:
            english += sort < Sort.NAME_FIRST and len(word.text) > 1 and not word.number
            strange += sort >= Sort.NAME_FIRST
        elif sort >= Sort.NAME_FIRST:
            native += 1 if own is Sort.WORD_FIRST else 2
        reading.append(sort if own is None or sort < own else own)
    # A name that happens to be a foreign word must not pass on its own in an English label, or beside another name.
    return (
        reading if native > 2 * english + 2 * bool(strange) or (native > 1 and _has_grammar(reading, sorts)) else None
    )


def _has_grammar(reading: Sequence[Sort], sorts: Sequence[Sort]) -> bool:
    return any(one is Sort.GRAMMAR and other >= Sort.NAME_FIRST for one, other in zip(reading, sorts, strict=True))


@lru_cache(maxsize=65_536)
def _sort_in(language: str, word: str) -> Sort | None:
    count = wordlists.counts(language).get(word, 0)
    listed = folded(word) in wordlists.names().anywhere
    if count >= 100 * EVERYDAY[language] and word not in wordlists.own("particles") and not listed:
        return Sort.GRAMMAR
    if listed:
        usual = folded(word) in wordlists.names().usual_given
        return Sort.WORD_FIRST if count >= 10 * EVERYDAY[language] and not usual else Sort.NAME
    if count >= EVERYDAY[language]:
        return Sort.ORDINARY
    if count > UNSEEN or (count and len(word) >= LONG):
        return Sort.RARE
    return Sort.RARE if language in ("de", "nl") and _is_compound(language, word) else None


def _is_compound(language: str, word: str) -> bool:
    if not LONG <= len(word) <= lexicon.LONGEST_COMPOUND:
        return False

    def is_part(part: str) -> bool:
        seen = wordlists.counts(language).get(part, 0) > UNSEEN
        return lexicon.is_jargon(part) or (seen and folded(part) not in wordlists.names().anywhere)

    splits = ((word[:cut], word[cut:]) for cut in range(4, len(word) - 3))
    return any(is_part(tail) and (is_part(head) or is_part(head.removesuffix("s"))) for head, tail in splits)
