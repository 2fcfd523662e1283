"""Values that the user typed, found however a site gives them back.

Both sides are cut down to a skeleton of folded letters and digits, which makes case, accents and separators vanish.
"""

import base64
import hashlib
import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from itertools import permutations

from trodden_anonymizer import lexicon, wordlists
from trodden_anonymizer.decoding import decoded, folded
from trodden_anonymizer.findings import GONE, Finding
from trodden_anonymizer.redactor import SHORT
from trodden_anonymizer.tokens import Token, tokens

HEAD = 4  # characters by which skeletons are indexed
EMBEDDED = 7  # from this length a skeleton counts inside a longer word too
WHOLE = 48  # a longer value is known by its pieces, so that an excerpt of it is found
PIECE = 20  # about four words: long enough that a site does not say the same by chance
NAME_WORDS = 4  # a value of more words is a text, whose words are not reordered
ENCODED = 512  # characters of a value that are also sought in base64 and hex
STUMP = 3  # the fewest characters by which a value is known before an ellipsis
LAST_DIGITS = (4, 7, 8, 9, 10)  # what a masked card shows, and what a phone number keeps under another prefix

_ELLIPSIS = re.compile(r"…|\.{3,}|[*•●]{2,}")
_GERMAN = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "å": "aa", "ø": "oe"})
_REASON = "a value that was typed"


def skeleton(text: str) -> str:
    return "".join(filter(str.isalnum, folded(text) if len(text) < 100 else "".join(map(folded, text))))


class Known:
    def __init__(self, values: Iterable[str]) -> None:
        self._keys: dict[str, bool] = {}  # to whether it counts inside a longer word
        self._literals: set[str] = set()
        self._capital_only: set[str] = set()
        self._wholes: set[str] = set()
        for value in set(values):
            self._learn(value.strip())
        self._capital_only -= self._wholes
        self._lengths: dict[str, set[int]] = {}
        for key in self._keys:
            self._lengths.setdefault(key[:HEAD], set()).add(len(key))
        self._forwards = sorted(self._wholes)
        self._backwards = sorted(key[::-1] for key in self._wholes)

    def _learn(self, value: str) -> None:
        whole = skeleton(value)
        if len(value) >= SHORT:
            for spelling in _encodings(value[:ENCODED]):
                self._add_text(skeleton(spelling), [], True)
        if len(whole) < HEAD and len(value) >= HEAD:
            self._literals.add(value)  # a password of punctuation has no skeleton to speak of
        if not whole:
            return
        words = tokens(value)
        german = skeleton(unicodedata.normalize("NFC", value).lower().translate(_GERMAN))
        for spelling in {whole, german, skeleton(decoded(value).text)}:
            self._add_text(spelling, words if spelling == whole else [], len(words) > 1 or not _is_plain(value))
            self._wholes.add(spelling[:WHOLE])
        self._wholes.add(whole[-WHOLE:])
        if "@" in value and " " not in value:
            local = value.partition("@")[0]
            if not _is_plain(local):
                self._learn(local)
            address = value.lower().encode(errors="replace")
            for name in ("md5", "sha1", "sha256"):
                self._add_text(hashlib.new(name, address, usedforsecurity=False).hexdigest(), [], True)
        digits = "".join(filter(str.isdigit, whole))
        if 7 <= len(digits) <= WHOLE and 2 * len(digits) > len(whole):
            for ending in (digits, digits.lstrip("0"), *(digits[-count:] for count in LAST_DIGITS)):
                self._add(ending, True)
            self._wholes.add(digits)
        self._learn_words(words)

    def _learn_words(self, words: list[Token]) -> None:
        short = len(words) <= NAME_WORDS
        titled = short and all(word.capital for word in words)
        for word in words:
            if len(word.text) < (HEAD if word.number else 2 if short else 3):
                continue
            if word.number or not _is_plain(word.lower) or (titled and _could_be_name(word.lower)):
                if (
                    not word.number
                    and lexicon.sort_of(word.lower) <= lexicon.Sort.NAME_FIRST
                    and not short
                    and not word.capital
                ):
                    continue
                key = skeleton(word.text)
                self._add(key, True)
                self._add(skeleton(word.lower.translate(_GERMAN)), True)
                if word.lower in wordlists.own("grammar"):
                    self._capital_only.add(key)
        if short and len(words) > 1 and not any(word.number for word in words):
            parts = [skeleton(word.text) for word in words]
            first, last = parts[0], parts[-1]
            for order in (*permutations(parts), (first, last), (last, first)):
                self._add("".join(order), True)
            for handle in (first[:1] + last, last + first[:1], first + last[:1]):
                if len(handle) > HEAD and not _is_plain(handle):
                    self._add(handle, False)

    def _add_text(self, whole: str, words: list[Token], embedded: bool) -> None:
        if len(whole) <= WHOLE:
            self._add(whole, embedded)
            return
        starts, position = {*range(0, len(whole), PIECE), len(whole)}, 0
        for word in words:
            position += len(skeleton(word.text)) + len(word.ending)
            starts.add(position)
        for start in starts:
            self._add(
                whole[min(start, len(whole) - PIECE) :][:PIECE]
                if start > len(whole) - PIECE
                else whole[start : start + PIECE],
                True,
            )

    def _add(self, key: str, embedded: bool) -> None:
        if key:
            spaceless = len(key) > 1 and unicodedata.category(key[0]) == "Lo"  # Chinese has no spaces between words
            self._keys[key] = self._keys.get(key, False) or spaceless or (embedded and len(key) >= EMBEDDED)

    def find(self, text: str) -> Iterator[Finding]:
        for literal in self._literals:
            yield from (Finding(*one.span(), "VALUE", _REASON, True) for one in re.finditer(re.escape(literal), text))
        if not self._keys:
            return
        places = [place for place, one in enumerate(text) for _ in _bone(one)]
        bones = "".join(map(_bone, text))
        words = tokens(text)
        starts = {word.start for word in words}
        ends = {word.end for word in words} | {word.end + 1 + len(word.ending) for word in words if word.ending}

        def end_of(last: int) -> int:
            end = places[last] + 1
            while end < len(text) and unicodedata.combining(text[end]):
                end += 1
            return end

        for at, start in enumerate(places):
            lengths = [*self._lengths.get(bones[at : at + HEAD], ()), *range(1, HEAD)]
            for length in sorted(lengths, reverse=True):
                key = bones[at : at + length]
                if len(key) == length and key in self._keys:
                    end = end_of(at + length - 1)
                    alone = (
                        start in starts and end in ends and (length >= HEAD + 2 or _is_unbroken(text[start:end], key))
                    )
                    if (alone or self._keys[key]) and (key not in self._capital_only or text[start].isupper()):
                        yield Finding(*_whole_words(text, start, end, alone), "VALUE", _REASON, True)
                        break
        for match in _ELLIPSIS.finditer(text):
            cut = bisect_left(places, match.start())
            for at in range(max(cut - WHOLE, 0), cut - STUMP + 1):
                if places[at] in starts and _begins_one(self._forwards, bones[at:cut]):
                    yield Finding(places[at], end_of(cut - 1), "VALUE", "the start of " + _REASON)
                    break
            for last in range(min(cut + WHOLE, len(bones)) - 1, cut, -1):
                stump = bones[cut : last + 1]
                if end_of(last) in ends and _begins_one(self._backwards, stump[::-1]) and not _is_plain(stump):
                    yield Finding(places[cut], end_of(last), "VALUE", "the end of " + _REASON)
                    break


def _bone(character: str) -> str:
    return GONE if character == GONE else _BONES.get(character) or _BONES.setdefault(character, skeleton(character))


_BONES: dict[str, str] = {}


def _encodings(value: str) -> Iterator[str]:
    raw = value.encode(errors="replace")
    yield raw.hex()
    yield base64.b64encode(raw).decode()
    # Inside a longer text in base64, a value falls in one of three ways, and its edges mix with its neighbours.
    for offset in range(3):
        inner = raw[offset:]
        if len(inner) >= SHORT:
            yield base64.b64encode(inner[: len(inner) // 3 * 3]).decode()


def _is_plain(word: str) -> bool:
    return word.isalpha() and lexicon.is_ordinary(word)


def _could_be_name(word: str) -> bool:
    return word in wordlists.names().usual_family and not lexicon.is_jargon(word)


def _is_unbroken(found: str, key: str) -> bool:
    """A short value must not be pieced together from the words of a sentence ("to do" for "Todo" may pass)."""
    return " " not in found or not key.isalpha() or len(key) >= HEAD


def _whole_words(text: str, start: int, end: int, alone: bool) -> tuple[int, int]:
    """What is left of a word that holds a value could still tell the value."""
    for _ in range(0 if alone else WHOLE):
        start -= start > 0 and text[start - 1].isascii() and text[start - 1].isalnum()
        end += end < len(text) and text[end].isascii() and text[end].isalnum()
    return start, end


def _begins_one(keys: list[str], stump: str) -> bool:
    at = bisect_left(keys, stump)
    return at < len(keys) and keys[at].startswith(stump) and not _is_plain(stump)
