"""The gaps that anonymizing leaves in a task, such as `Signed in as <PERSON>`, and how a live page fills them."""

import re
from collections.abc import Iterable
from functools import lru_cache

from trodden_taskgraph.format.base import Frozen, strings_in
from trodden_taskgraph.text.words import DATE, MONEY, concepts, mentions

KINDS = ("PERSON", "EMAIL_ADDRESS", "PHONE_NUMBER", "ADDRESS", "AMOUNT", "NUMBER", "DATE", "TEXT")
_ANY = f"<(?:{'|'.join(KINDS)})>"
GAP = re.compile(f"<({'|'.join(KINDS)})>")
UNKNOWN = "▒"  # no word, so that it resembles no label


def has_gaps(value: object) -> bool:
    if isinstance(value, Frozen):
        return GAP.search(value.model_dump_json()) is not None
    return any(map(GAP.search, strings_in(value)))


def is_blank(text: str) -> bool:
    """Whether gaps are all that is left of it."""
    return GAP.search(text) is not None and not any(map(str.isalnum, GAP.sub("", text)))


def is_weighty(text: str) -> bool:
    """Whether the words could change what a label or a line means. The anonymizer keeps such words."""
    kinds = ("negation", "wider", "narrower", "lasting", "obligation", "units", "failure", "unfinished")
    return bool(concepts(text, "grave", "actions")) or any(mentions(text, kind) for kind in kinds)


def _may_hold(kinds: set[str], text: str) -> bool:
    if kinds == {"AMOUNT"}:
        return MONEY.fullmatch(text.strip()) is not None
    if kinds == {"NUMBER"} and not any(map(str.isdigit, text)):
        return False
    rest = DATE.sub(" ", text)
    if "AMOUNT" in kinds:
        rest = MONEY.sub(" ", rest, count=1)
    return bool(text.strip()) and not MONEY.search(rest) and not is_weighty(rest)


@lru_cache(maxsize=4096)
def _pieces(pattern: str) -> tuple[list[re.Pattern[str]], list[set[str]]]:
    """The stretches of text that are left, and the kinds of gap between each two."""
    parts = re.split(rf"({_ANY}(?:\s*{_ANY})*)", pattern)
    last = len(parts) // 2
    literals = [re.compile(re.escape(text) + r"\Z" * (n == last), re.I) for n, text in enumerate(parts[::2])]
    return literals, [set(GAP.findall(run)) for run in parts[1::2]]


def fits(pattern: str, text: str) -> bool:
    """Whether the text is the pattern with its gaps filled by mere data. It never backtracks."""
    (first, *literals), between = _pieces(pattern)
    if not (start := first.match(text)):
        return False
    position = start.end()
    for literal, kinds in zip(literals, between, strict=True):
        # An amount has commas and points of its own, which the text after it may start with.
        amount = MONEY.match(text, position) if "AMOUNT" in kinds else None
        found = literal.search(text, amount.end() if amount else position + 1)
        if not found or not _may_hold(kinds, text[position : found.start()]):
            return False
        position = found.end()
    return True


def close(text: str) -> str:
    """For a text that no live one fits. An amount is still an amount, which the rules about charges need to know."""
    if "<" not in text:
        return text
    return GAP.sub(lambda gap: {"AMOUNT": "$1", "NUMBER": "1"}.get(gap[1], UNKNOWN), text)


def fill(text: str, live: Iterable[str]) -> str:
    """The first of the live texts that fits."""
    if not GAP.search(text):
        return text
    return next((one for one in live if fits(text, one)), None) or close(text)
