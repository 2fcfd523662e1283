"""Strings made by a machine or chosen as a handle: hashes, tokens, references, postcodes, "ada92"."""

from collections.abc import Iterator
from itertools import pairwise

import regex

from trodden_anonymizer import lexicon
from trodden_anonymizer.findings import Finding, Style
from trodden_anonymizer.lexicon import Sort
from trodden_anonymizer.tokens import Token, tokens

TOKEN_LENGTH = 20  # from here on a random string is taken whole, with the dashes inside it
SHORT = 4  # "h1", "2fa", "i18n", "10px": too short to tell people apart

_RUN = regex.compile(r"[A-Za-z\d]++")
# Each has the share of it that must be random, so that a path with one id is not taken for base64 with slashes.
_LONG_RUNS = {
    regex.compile(rf"(?<![\w+-])[\w+-]{{{TOKEN_LENGTH},}}+={{0,2}}", regex.ASCII): 0.5,
    regex.compile(rf"(?<![A-Za-z\d+/])[A-Za-z\d+/]{{{2 * TOKEN_LENGTH},}}+={{0,2}}"): 0.8,
}
_SHORT_ID = regex.compile(r"(?=.{4}$)(?=.*\d.*\d)(?=.*[a-f])[\da-f]+")
_UUID = regex.compile(r"(?<![\da-f])[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}", regex.I)


def find(text: str, style: Style) -> Iterator[Finding]:
    for match in _UUID.finditer(text):
        yield Finding(*match.span(), "ID", "a UUID")
    for pattern, share in _LONG_RUNS.items():
        for match in pattern.finditer(text):
            if sum(len(run) for run in _RUN.findall(match[0]) if _is_random(run)) > share * len(match[0]):
                yield Finding(*match.span(), "SECRET", "shaped like a token or a hash")
    for match in _RUN.finditer(text):
        if _is_random(match[0]) or (style == "code" and _SHORT_ID.fullmatch(match[0])):
            yield Finding(*match.span(), "ID", "a mix of letters and digits that spells no words")


def _is_random(run: str) -> bool:
    if len(run) <= SHORT or run.isdigit() or (run.isalpha() and (run[1:].islower() or run.isupper())):
        return False
    parts = tokens(run)
    words = [part for part in parts if not part.number]
    if len(words) < len(parts):
        named = any(lexicon.sort_of(word.lower) >= Sort.NAME_FIRST for word in words if len(word.text) > 2)
        if named or not any(map(_is_word, words)):
            return True
    scraps = [not _is_word(part) and not _is_link(part) for part in parts]
    return sum(scraps) > 2 and any(one and other for one, other in pairwise(scraps))


def _is_word(token: Token) -> bool:
    return len(token.text) > 2 and lexicon.sort_of(token.lower) <= Sort.WORD_FIRST


def _is_link(token: Token) -> bool:
    """Whether the token is a short linking word of an identifier, as in "addToCartById"."""
    return token.lower in ("id", "to", "by", "of", "in", "on", "is", "as", "or", "up", "my") and len(token.text) == 2
