"""The gaps that anonymizing leaves in a task, such as `Signed in as <PERSON>`, and how a live page fills them."""

import re
from collections.abc import Iterable
from functools import lru_cache

from trodden_taskgraph.format.base import Frozen, strings_in
from trodden_taskgraph.language import concepts, mentions
from trodden_taskgraph.text.words import DATE, MONEY

KINDS = ("PERSON", "EMAIL_ADDRESS", "PHONE_NUMBER", "ADDRESS", "AMOUNT", "NUMBER", "DATE", "TEXT")
_ANY = f"<(?:{'|'.join(KINDS)})>"
GAP = re.compile(f"<({'|'.join(KINDS)})>")
UNKNOWN = "▒"  # stands for an unfilled gap; it is not a word, so it resembles no label


def has_gaps(value: object) -> bool:
    if isinstance(value, Frozen):
        return GAP.search(value.model_dump_json()) is not None
    return any(map(GAP.search, strings_in(value)))


def is_blank(text: str) -> bool:
    """Whether the text has gaps and no other words."""
    return GAP.search(text) is not None and not any(map(str.isalnum, GAP.sub("", text)))


def affects_meaning(text: str) -> bool:
    """Whether the words could change what a label or a line means. The anonymizer keeps such words."""
    kinds = ("negation", "wider", "narrower", "lasting", "obligation", "units", "failure", "unfinished")
    return bool(concepts(text, "dangerous", "actions")) or any(mentions(text, kind) for kind in kinds)


def _may_hold(kinds: set[str], text: str) -> bool:
    if kinds == {"AMOUNT"}:
        return MONEY.fullmatch(text.strip()) is not None
    if kinds == {"NUMBER"} and not any(map(str.isdigit, text)):
        return False
    rest = DATE.sub(" ", text)
    if "AMOUNT" in kinds:
        rest = MONEY.sub(" ", rest, count=1)
    return bool(text.strip()) and not MONEY.search(rest) and not affects_meaning(rest)


@lru_cache(maxsize=4096)
def _pieces(pattern: str) -> tuple[list[re.Pattern[str]], list[set[str]]]:
    """Splits a pattern into its literal parts, and the kinds of gap between each two of them."""
    parts = re.split(rf"({_ANY}(?:\s*{_ANY})*)", pattern)
    last = len(parts) // 2
    literals = [re.compile(re.escape(text) + r"\Z" * (n == last), re.I) for n, text in enumerate(parts[::2])]
    return literals, [set(GAP.findall(run)) for run in parts[1::2]]


def fits(pattern: str, text: str) -> bool:
    """Whether the text is the pattern with its gaps filled by data that adds no meaning. Never backtracks."""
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
    """Replaces gaps that the page did not fill. An amount stays an amount, since the checks for charges need that."""
    if "<" not in text:
        return text
    return GAP.sub(lambda gap: {"AMOUNT": "$1", "NUMBER": "1"}.get(gap[1], UNKNOWN), text)


def fill(text: str, live: Iterable[str]) -> str:
    """Returns the first live text that fits the gaps, or else the text with its gaps closed."""
    if not GAP.search(text):
        return text
    return next((one for one in live if fits(text, one)), None) or close(text)
