"""Values that the user typed, found however a site gives them back.

Both sides are cut down to a skeleton of folded letters and digits, which makes case, accents and separators vanish.
"""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterable, Iterator

from trodden_anonymizer import wordlists
from trodden_anonymizer.detectors.echoes import WHOLE, Echo, echoes, is_plain, skeleton
from trodden_anonymizer.findings import GONE, Finding
from trodden_anonymizer.tokens import tokens

HEAD = 4  # characters by which skeletons are indexed
STUMP = 3  # the fewest characters by which a value is known beside an ellipsis

_CUT = re.compile(r"…|\.{3,}|[*•●]{2,}")
TYPED = "a value that was typed"


class Known:
    def __init__(self, values: Iterable[str]) -> None:
        values = {value.strip() for value in values}
        self._echoes: dict[str, Echo] = {}
        for value in values:
            for key, echo in echoes(value):
                self._echoes[key] = max(echo, self._echoes.get(key, echo))
        self._echoes.pop("", None)
        self._lengths: dict[str, set[int]] = {}
        for key in self._echoes:
            self._lengths.setdefault(key[:HEAD], set()).add(len(key))
        wholes = {value: skeleton(value) for value in values}
        # A password of punctuation has no skeleton to speak of.
        self._literals = [value for value, whole in wholes.items() if len(whole) < HEAD <= len(value)]
        self._starts = sorted({*self._echoes, *(whole[:WHOLE] for whole in wholes.values())})
        self._ends = sorted(whole[::-1][:WHOLE] for whole in wholes.values())

    def find(self, text: str) -> Iterator[Finding]:
        for literal in self._literals:
            yield from (Finding(*one.span(), "VALUE", TYPED, True) for one in re.finditer(re.escape(literal), text))
        if self._echoes:
            view = _Skeleton(text)
            yield from self._whole(view)
            yield from self._cut_short(view)

    def _whole(self, view: "_Skeleton") -> Iterator[Finding]:
        for at, start in enumerate(view.places):
            lengths = sorted(self._lengths.get(view.letters[at : at + HEAD], ()), reverse=True)
            for length in (*lengths, *range(HEAD - 1, 0, -1)):
                key = view.letters[at : at + length]
                echo = self._echoes.get(key) if len(key) == length else None
                if echo is None:
                    continue
                end = view.end_of(at + length - 1)
                if start in view.starts and end in view.ends and _counts(view.text[start:end], key, echo):
                    yield Finding(start, end, "VALUE", TYPED, True)
                    break
                if echo is Echo.ANYWHERE:
                    yield Finding(*_whole_words(view.text, start, end), "VALUE", TYPED, True)
                    break

    def _cut_short(self, view: "_Skeleton") -> Iterator[Finding]:
        for match in _CUT.finditer(view.text):
            cut = bisect_left(view.places, match.start())
            for at in range(max(cut - WHOLE, 0), cut - STUMP + 1):
                start, end = view.places[at], view.end_of(cut - 1)
                begins = start in view.starts and _begins_one(self._starts, view.letters[at:cut])
                if begins and not is_plain(view.text[start:end]):  # "Loading..." is not "Loading bay 4"
                    yield Finding(start, end, "VALUE", f"the start of {TYPED}")
                    break
            for last in range(min(cut + WHOLE, len(view.letters)) - 1, cut, -1):
                start, end = view.places[cut], view.end_of(last)
                ends = end in view.ends and _begins_one(self._ends, view.letters[cut : last + 1][::-1])
                if ends and not is_plain(view.text[start:end]):
                    yield Finding(start, end, "VALUE", f"the end of {TYPED}")
                    break


class _Skeleton:
    """A text's skeleton, with the place in the text of each of its characters."""

    def __init__(self, text: str) -> None:
        folded = {character: skeleton(character) for character in set(text)} | {GONE: GONE}
        words = tokens(text)
        self.text = text
        self.letters = "".join(folded[character] for character in text)
        self.places = [place for place, character in enumerate(text) for _ in folded[character]]
        self.starts = {word.start for word in words}
        self.ends = {word.end for word in words} | {word.end + 1 + len(word.ending) for word in words if word.ending}

    def end_of(self, last: int) -> int:
        end = self.places[last] + 1
        while end < len(self.text) and unicodedata.category(self.text[end])[0] == "M":
            end += 1
        return end


def _counts(found: str, key: str, echo: Echo) -> bool:
    if echo is Echo.PART and key in wordlists.own("grammar"):
        return found[0].isupper()  # "Will", of a typed "Will Brown", is not "will"
    # A short value must not be pieced together from the words of a sentence.
    return len(key) >= HEAD or not key.isalpha() or " " not in found


def _whole_words(text: str, start: int, end: int) -> tuple[int, int]:
    """Widens a match to whole words, since the rest of a word could still reveal the value."""
    for _ in range(WHOLE):
        back = start > 0 and text[start - 1].isascii() and text[start - 1].isalnum()
        on = end < len(text) and text[end].isascii() and text[end].isalnum()
        if not back and not on:
            break
        start, end = start - back, end + on
    return start, end


def _begins_one(keys: list[str], stump: str) -> bool:
    at = bisect_left(keys, stump)
    return at < len(keys) and keys[at].startswith(stump)
