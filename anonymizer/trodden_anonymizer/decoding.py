"""Decodes the escapes in a text, and maps positions in the result back to the original."""

import dataclasses
import html
import json
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from urllib.parse import unquote

from trodden_anonymizer.findings import Finding

DEPTH = 3  # an address inside a redirect inside a log-in link is encoded three times

_ESCAPE = re.compile(
    r"%[C-Dc-d][0-9A-Fa-f]%[89ABab][0-9A-Fa-f]|%[Ee][0-9A-Fa-f](?:%[89ABab][0-9A-Fa-f]){2}"
    r"|%[Ff][0-4](?:%[89ABab][0-9A-Fa-f]){3}|%[0-9A-Fa-f]{2}"
    r"|&(?:#[0-9]{1,7}|#[Xx][0-9A-Fa-f]{1,6}|[A-Za-z]{2,8});"
    r"|\\u[Dd][89ABab][0-9A-Fa-f]{2}\\u[Dd][C-Fc-f][0-9A-Fa-f]{2}|\\u[0-9A-Fa-f]{4}|\\x[0-9A-Fa-f]{2}|\\[/nrt\"]"
    r"|[\u00ad\u200b-\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]"  # invisible, so they can split a name unseen
    r"|\x1b\[[0-9;]{0,20}m"  # a terminal's colours, in logs
    r"|[\u00a0\u2007\u2009\u202f\u2010\u2011\uff01-\uff5e]"
)
# Letters that Unicode does not take apart into a base and an accent.
_PLAIN_LETTERS = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "þ": "th", "æ": "ae", "œ": "oe", "ı": "i", "ħ": "h"}
)


@dataclass(frozen=True)
class Decoded:
    text: str
    starts: Sequence[int]
    ends: Sequence[int]

    def placed(self, finding: Finding) -> Finding:
        """Returns the finding with its position in the original text."""
        return dataclasses.replace(finding, start=self.starts[finding.start], end=self.ends[finding.end - 1])


def as_written(text: str) -> Decoded:
    return Decoded(text, range(len(text)), range(1, len(text) + 1))


def decoded(text: str) -> Decoded:
    """Decodes URL, HTML and JSON escapes, and drops invisible characters."""
    view = as_written(text)
    for _ in range(DEPTH):
        if not _ESCAPE.search(view.text):
            break
        pieces: list[str] = []
        starts: list[int] = []
        ends: list[int] = []
        for start, end, meaning in _pieces(view.text):
            pieces.append(meaning)
            if meaning == view.text[start:end]:
                starts += view.starts[start:end]
                ends += view.ends[start:end]
            else:
                starts += [view.starts[start]] * len(meaning)
                ends += [view.ends[end - 1]] * len(meaning)
        view = Decoded("".join(pieces), starts, ends)
    return view


def _pieces(text: str) -> Iterator[tuple[int, int, str]]:
    position = 0
    for match in _ESCAPE.finditer(text):
        yield position, match.start(), text[position : match.start()]
        yield match.start(), match.end(), _meaning(match[0])
        position = match.end()
    yield position, len(text), text[position:]


def _meaning(escape: str) -> str:
    if escape[0] == "%":
        return unquote(escape, "utf-8" if len(escape) > 3 else "latin-1")
    if escape[0] == "&":
        return html.unescape(escape)
    if escape[0] == "\\":
        return chr(int(escape[2:], 16)) if escape[1] == "x" else str(json.loads(f'"{escape}"'))
    if escape[0] == "\x1b" or unicodedata.category(escape) == "Cf":
        return ""
    return "-" if escape in "\u2010\u2011" else unicodedata.normalize("NFKC", escape)


def folded(word: str) -> str:
    """Returns the word in lower case and without accents."""
    if word.isascii():
        return word.lower()
    apart = unicodedata.normalize("NFKD", word).casefold().translate(_PLAIN_LETTERS)
    return "".join(character for character in apart if not unicodedata.combining(character))
