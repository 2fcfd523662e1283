"""What is known of one word, out of context: whether it is an English word, a name, both or neither."""

from enum import IntEnum
from functools import lru_cache

from trodden_anonymizer import wordlists
from trodden_anonymizer.decoding import folded

EVERYDAY = 2_500  # times in the subtitles: about the 13,000 most frequent words
LONGEST_COMPOUND = 40  # letters; it also bounds the search for the parts
PREFIXES = ("un", "re", "de", "pre", "sub", "non", "multi", "auto", "super", "meta", "inter", "over", "mis", "co")
SUFFIXES = ("s", "es", "d", "ed", "ing", "able", "er", "ers")


class Sort(IntEnum):
    """From the least like a name to the most."""

    GRAMMAR = 0  # "the", "with"
    ORDINARY = 1  # "draft", "csrf"
    RARE = 2  # "hopper": in the dictionary and in no list of names, but such lists are never whole
    WORD_FIRST = 3  # "mark", "price": a name only where the context says so
    NAME_FIRST = 4  # "grace", "baker": a word only where the context says so
    UNKNOWN = 5  # "lovelace", "jsmith"
    NAME = 6  # "nguyen"


@lru_cache(maxsize=65_536)
def sort_of(word: str) -> Sort:
    """For a word in lower case."""
    names, plain = wordlists.names(), folded(word)
    listed = plain in names.anywhere
    usual = plain in names.usual_given or plain in names.usual_family
    if word in wordlists.own("grammar"):
        return Sort.WORD_FIRST if word in wordlists.own("also_names") else Sort.GRAMMAR
    if is_jargon(word):
        return Sort.WORD_FIRST if listed or word in wordlists.own("also_names") else Sort.ORDINARY
    if word in wordlists.countries_and_languages() and plain not in names.usual_given:
        return Sort.WORD_FIRST if listed else Sort.ORDINARY
    dictionary = wordlists.dictionary("en")
    if word in dictionary:
        if usual or word in wordlists.own("also_names"):
            return Sort.NAME_FIRST
        # The corpus is in lower case, so it counts "Berlin" as "berlin".
        proper = word.capitalize() in dictionary
        if listed:
            return Sort.WORD_FIRST if is_everyday(word) and not proper else Sort.NAME_FIRST
        if is_everyday(word):
            return Sort.ORDINARY
        return Sort.NAME_FIRST if proper and dictionary[word] == word else Sort.RARE
    if listed:
        return Sort.NAME
    return Sort.ORDINARY if _is_derived(word) or _is_compound(word) else Sort.UNKNOWN


def is_ordinary(word: str) -> bool:
    word = word.lower()
    sort = sort_of(word)
    if sort is Sort.WORD_FIRST:
        return word not in wordlists.own("also_names")
    return sort <= Sort.RARE


def is_everyday(word: str) -> bool:
    return wordlists.counts("en").get(word, 0) >= EVERYDAY


def is_given_name(word: str) -> bool:
    return folded(word) in wordlists.names().usual_given


def is_jargon(word: str) -> bool:
    """A word of interfaces or of code, or the plural of one."""
    own = wordlists.own("interface"), wordlists.own("code")
    if any(word in words for words in own):
        return True
    plural = len(word) > 3 and word.endswith("s") and any(word[:-1] in words for words in own)
    return plural and (word in wordlists.dictionary("en") or word not in wordlists.names().anywhere)


def _is_stem(word: str) -> bool:
    return len(word) >= 4 and (is_jargon(word) or (word in wordlists.dictionary("en") and is_ordinary(word)))


def _is_derived(word: str) -> bool:
    """As "unpublish" and "webhooked" are."""
    if any(word.startswith(prefix) and len(word) > 7 and _is_stem(word[len(prefix) :]) for prefix in PREFIXES):
        return True
    stems = (word[: -len(suffix)] for suffix in SUFFIXES if word.endswith(suffix))
    return any(len(stem) >= 4 and (is_jargon(stem) or is_jargon(stem + "e")) for stem in stems)


def _is_compound(word: str) -> bool:
    """As "changelist" is. Only jargon may be a part: surnames are made of ordinary words too ("Lovelace")."""
    if len(word) > LONGEST_COMPOUND:
        return False
    reached = [0]
    for end in range(3, len(word) + 1):
        parts = (word[start:end] for start in reached if end - start >= 3)
        if any(is_jargon(part) and part not in wordlists.own("also_names") for part in parts):
            reached.append(end)
    return reached[-1] == len(word)
