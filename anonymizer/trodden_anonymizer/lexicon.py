"""What is known of one word, out of context: whether it is an English word, a name, both or neither."""

from enum import IntEnum
from functools import lru_cache

from trodden_anonymizer import wordlists
from trodden_anonymizer.decoding import folded

EVERYDAY = 3.5  # Zipf: about the 15,000 most frequent words
PROPER = 4.0  # Zipf: a rarer word that the dictionary also has with a capital is mostly met as that name
INFLECTED_LAG = 1.3  # Zipf: how much rarer than a word its most frequent inflection is, at most
SHORT_WORD = 8  # letters
LONGEST_COMPOUND = 40  # letters; it also bounds the search for the parts
PREFIXES = ("un", "re", "de", "pre", "sub", "non", "multi", "auto", "super", "meta", "inter", "over", "mis", "co")
SUFFIXES = ("s", "es", "d", "ed", "ing", "able", "er", "ers", "less")
WORDLIKE = (
    *("tion", "sion", "ment", "ness", "ity", "ism", "ance", "ence", "ogy", "ware"),
    *("ing", "ed", "ize", "ise", "ify"),
    *("able", "ible", "ive", "ous", "ic", "ical", "ial", "ular", "less", "ful", "lly"),
)
PEOPLES = ("ian", "ean", "uan", "lan", "can", "ese", "ish", "ic")


class Sort(IntEnum):
    """The class of a word, ordered from the least like a name to the most."""

    GRAMMAR = 0  # "the", "with"
    ORDINARY = 1  # "draft", "csrf"
    RARE = 2  # "hopper": in the dictionary and in no list of names, but such lists are never whole
    WORD_FIRST = 3  # "mark", "price": a name only where the context says so
    NAME_FIRST = 4  # "grace", "baker": a word only where the context says so
    UNKNOWN = 5  # "lovelace", "jsmith"
    NAME = 6  # "nguyen"


@lru_cache(maxsize=65_536)
def sort_of(word: str) -> Sort:
    """Classifies a word, which must be in lower case."""
    names, plain = wordlists.names(), folded(word)
    listed = plain in names.anywhere
    usual = plain in names.usual_given or plain in names.usual_family
    if word in wordlists.own("grammar"):
        return Sort.WORD_FIRST if word in wordlists.own("also_names") else Sort.GRAMMAR
    if is_jargon(word):
        return Sort.WORD_FIRST if listed or word in wordlists.own("also_names") else Sort.ORDINARY
    if word in wordlists.countries_and_languages() and not usual:
        return Sort.WORD_FIRST if listed else Sort.ORDINARY
    dictionary = wordlists.dictionary("en")
    if usual or word in wordlists.own("also_names"):
        return Sort.NAME_FIRST if word in dictionary else Sort.NAME
    if not listed and len(word) > 5 and word.endswith(PEOPLES) and word.capitalize() in dictionary:
        return Sort.RARE
    if word in dictionary:
        return _sort_of_entry(word, dictionary[word], listed)
    if listed:
        return Sort.NAME
    if word.endswith("id") and len(word) > 5 and is_jargon(word[:-2]):
        return Sort.ORDINARY
    return Sort.ORDINARY if _is_derived(word) or _is_compound(word) else Sort.UNKNOWN


def _sort_of_entry(word: str, lemma: str, listed: bool) -> Sort:
    # The corpus is in lower case, so it counts "Berlin" as "berlin".
    proper = word.capitalize() in wordlists.dictionary("en")
    if listed:
        return Sort.WORD_FIRST if is_everyday(word) and not proper else Sort.NAME_FIRST
    if proper and lemma.lower() == word and wordlists.zipf(word, "en") < PROPER and not _is_derived(word):
        return Sort.NAME_FIRST
    if is_everyday(word):
        return Sort.ORDINARY
    wordlike = len(word) > SHORT_WORD or word.endswith(WORDLIKE) or _is_derived(word) or _is_compound(word)
    return Sort.RARE if wordlike or _is_inflected(word, lemma) else Sort.NAME_FIRST


def _is_inflected(word: str, lemma: str) -> bool:
    """Whether the word is common in inflected forms. "Milo" is a grain, but as a name it is never plural."""
    stem = word.removesuffix("e")
    forms = {lemma, word + "s", word + "es", word[:-1] + "ies", stem + "ed", stem + "ing", word + "ly"} - {word}
    most = max((wordlists.zipf(form, "en") for form in forms if form in wordlists.dictionary("en")), default=0)
    return most > 0 and most >= wordlists.zipf(word, "en") - INFLECTED_LAG


def is_ordinary(word: str) -> bool:
    word = word.lower()
    sort = sort_of(word)
    if sort is Sort.WORD_FIRST:
        return word not in wordlists.own("also_names")
    return sort <= Sort.RARE


def is_everyday(word: str) -> bool:
    return wordlists.zipf(word, "en") >= EVERYDAY


def is_given_name(word: str) -> bool:
    return folded(word) in wordlists.names().usual_given


def is_jargon(word: str) -> bool:
    """Whether it is a word of user interfaces or of code, or the plural of one."""
    own = wordlists.own("interface"), wordlists.own("code")
    if any(word in words for words in own):
        return True
    plural = len(word) > 3 and word.endswith("s") and any(word[:-1] in words for words in own)
    return plural and (word in wordlists.dictionary("en") or word not in wordlists.names().anywhere)


def _is_stem(word: str) -> bool:
    if len(word) < 4:
        return False
    return is_jargon(word) or (is_everyday(word) and word in wordlists.dictionary("en") and is_ordinary(word))


def _is_derived(word: str) -> bool:
    """Whether the word is a known stem with a prefix or suffix, such as "unpublish" or "webhooked"."""
    # Short names begin with "de", "re" and "co" too.
    prefixes = PREFIXES if len(word) > 7 else ("un",)
    if any(word.startswith(prefix) and _is_stem(word[len(prefix) :]) for prefix in prefixes):
        return True
    stems = (word[: -len(suffix)] for suffix in SUFFIXES if word.endswith(suffix))
    return any(len(stem) >= 4 and (is_jargon(stem) or is_jargon(stem + "e")) for stem in stems)


def _is_part(part: str, inside: bool) -> bool:
    if part in wordlists.own("also_names"):
        return False
    if len(part) < 3:
        return inside and part in ("as", "to", "by", "in", "of")
    return is_jargon(part) or part in ("all", "another", "out", "down", "over", "back", "more", "this", "not")


def _is_compound(word: str) -> bool:
    """Whether the word is made of jargon, like "changelist". Ordinary words make surnames too ("Lovelace")."""
    if len(word) > LONGEST_COMPOUND:
        return False
    reached = {0: 0}  # maps each offset reached to the length of the longest part before it
    for end in range(3, len(word) + 1):
        for start, longest in list(reached.items()):
            part = word[start:end]
            if _is_part(part, inside=start > 0 and end < len(word)):
                reached[end] = max(reached.get(end, 0), longest, len(part))
    # Two parts of three letters fit too many names by chance, unless both are developers' abbreviations.
    return reached.get(len(word), 0) > 3 or (len(word) in reached and word[:3] in wordlists.own("code"))
