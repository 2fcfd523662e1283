"""The forms in which a site may give a typed value back, each as a skeleton of folded letters and digits."""

import base64
import hashlib
import unicodedata
from collections.abc import Iterator, Sequence
from enum import IntEnum
from itertools import accumulate, permutations

from trodden_anonymizer import lexicon, wordlists
from trodden_anonymizer.decoding import decoded, folded
from trodden_anonymizer.lexicon import Sort
from trodden_anonymizer.redactor import SHORT, inside_base64
from trodden_anonymizer.tokens import Token, tokens

EMBEDDED = 7  # from this length a skeleton counts inside a longer word too
WHOLE = 48  # a longer value is known by its pieces, so that an excerpt of it is found
PIECE = 20  # about four words: long enough that a site does not say the same by chance
NAME_WORDS = 4  # a value of more words is a text, whose words are not reordered
ENCODED = 256  # characters of a value that are also sought in base64 and hex; the rest looks like a token anyway
LONG_NUMBER = 7  # digits of the shortest phone number
LAST_DIGITS = (4, 7, 8, 9, 10)  # what a masked card shows, and what a phone number keeps under another prefix

_SPELLED_OUT = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "å": "aa", "ø": "oe"})


class Echo(IntEnum):
    """Where in a text a skeleton counts as a match."""

    PART = 0  # one word of a value, which matches as a whole word
    ALONE = 1  # a whole value, which matches only whole words
    ANYWHERE = 2


_Echoes = Iterator[tuple[str, Echo]]


def skeleton(text: str) -> str:
    return "".join(filter(str.isalnum, folded(text)))


def is_plain(word: str) -> bool:
    return word.isalpha() and lexicon.is_ordinary(word)


def echoes(value: str) -> _Echoes:
    whole, words = skeleton(value), tokens(value)
    if is_plain(value):
        yield whole, Echo.ALONE
    else:
        yield from _text(whole, words)
    for other in {_spelled_out(value), skeleton(decoded(value).text)} - {whole}:
        yield from _text(other)
    for encoded in _encodings(value[:ENCODED]) if len(value) >= SHORT else ():
        yield from _text(skeleton(encoded))
    if "@" in value and " " not in value:
        yield from _address(value)
    digits = "".join(filter(str.isdigit, whole))
    if LONG_NUMBER <= len(digits) <= WHOLE and 2 * len(digits) > len(whole):
        yield from (_key(end) for end in (digits, digits.lstrip("0"), *(digits[-count:] for count in LAST_DIGITS)))
    yield from _words(words)
    if 1 < len(words) <= NAME_WORDS and not any(word.number for word in words):
        yield from _reordered([skeleton(word.text) for word in words])


def _key(key: str, least: Echo = Echo.ALONE) -> tuple[str, Echo]:
    spaceless = len(key) > 1 and unicodedata.east_asian_width(key[0]) == "W"
    return key, Echo.ANYWHERE if len(key) >= EMBEDDED or spaceless else least


def _text(whole: str, words: Sequence[Token] = ()) -> _Echoes:
    if len(whole) <= WHOLE:
        yield _key(whole)
        return
    last = len(whole) - PIECE
    word_starts = accumulate(len(skeleton(word.text)) + len(word.ending) for word in words)
    for start in {*range(0, last, PIECE), *(start for start in word_starts if start < last), last}:
        yield whole[start : start + PIECE], Echo.ANYWHERE


def _spelled_out(text: str) -> str:
    """Returns the skeleton with umlauts spelled out: "Müller" becomes "mueller"."""
    return skeleton(unicodedata.normalize("NFC", text).lower().translate(_SPELLED_OUT))


def _encodings(value: str) -> Iterator[str]:
    raw = value.encode(errors="replace")
    yield raw.hex()
    yield base64.b64encode(raw).decode()
    if len(raw) >= SHORT:
        yield from inside_base64(raw)


def _address(value: str) -> _Echoes:
    local = value.partition("@")[0]
    if not is_plain(local):
        yield from echoes(local)
    for name in ("md5", "sha1", "sha256"):  # avatar services name a picture so
        yield from _text(hashlib.new(name, value.lower().encode(errors="replace"), usedforsecurity=False).hexdigest())


def _words(words: Sequence[Token]) -> _Echoes:
    short = len(words) <= NAME_WORDS
    for word in {word.text: word for word in words}.values():
        if _tells_alone(word, short):
            yield _key(skeleton(word.text), Echo.PART)
            if not word.text.isascii():
                yield _key(_spelled_out(word.text), Echo.PART)
            if short and len(word.text) in (3, 4) and unicodedata.east_asian_width(word.text[0]) == "W":
                yield _key(skeleton(word.text[-2:]))  # the given name, where no space parts it from the surname


def _tells_alone(word: Token, short: bool) -> bool:
    if word.number:
        return len(word.text) >= LAST_DIGITS[0]
    if len(word.text) < (2 if short else 3):
        return False
    sort = lexicon.sort_of(word.lower)
    if short:
        surname = sort is Sort.RARE or word.lower in wordlists.names().usual_family
        return not is_plain(word.lower) or (word.capital and surname and not lexicon.is_jargon(word.lower))
    return sort >= Sort.UNKNOWN or (word.capital and not word.opens_sentence and not is_plain(word.lower))


def _reordered(parts: list[str]) -> _Echoes:
    first, last = parts[0], parts[-1]
    yield from (_key("".join(order)) for order in (*permutations(parts), (first, last), (last, first)))
    for handle in (first[:1] + last, last + first[:1], first + last[:1]):
        if len(handle) >= SHORT and not is_plain(handle):
            yield handle, Echo.ALONE
