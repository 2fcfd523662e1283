"""Cuts a text into words and numbers, at separators and at the humps of camelCase."""

import unicodedata
from dataclasses import dataclass

import regex

_TOKEN = regex.compile(
    r"""\d+
    | (?:Ma?c|[ODL]['’])(?=\p{Lu}\p{Ll})\p{Lu}[\p{Ll}\p{M}]+
    | (?:\p{Lu}\p{M}*){2,}+s(?!\p{Ll})
    | (?:[\p{Lu}\p{Lt}]\p{M}*)?\p{Ll}[\p{Ll}\p{M}]*
    | (?:[\p{Lu}\p{Lt}]\p{M}*+(?!\p{Ll}))+
    | [\p{Lo}\p{Lm}][\p{Lo}\p{Lm}\p{M}]*""",
    regex.VERBOSE,
)
_CONTRACTION = regex.compile(r"['’](?:s|t|d|m|re|ve|ll)(?!\p{L})", regex.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Token:
    start: int
    end: int
    text: str
    lower: str
    gap: str  # what stands between the token before and this one
    ending: str  # "s" of "Ada's", "t" of "isn't"

    @property
    def number(self) -> bool:
        return self.text[0].isdigit()

    @property
    def capital(self) -> bool:
        return self.text[0].isupper()

    @property
    def opens_sentence(self) -> bool:
        return self.start == len(self.gap) or any(mark in self.gap for mark in '.!?:;"“”«(\n\t|>•–—')


def tokens(text: str) -> list[Token]:
    found, position = [], 0
    for match in _TOKEN.finditer(text):
        start, end = match.span()
        if start < position:
            continue
        contraction = _CONTRACTION.match(text, end)
        ending = contraction[0][1:].lower() if contraction else ""
        lower = unicodedata.normalize("NFKC", match[0]).lower()
        found.append(Token(start, end, match[0], lower, text[position:start], ending))
        position = contraction.end() if contraction else end
    return found
