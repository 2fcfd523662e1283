"""What a detector found, and how it is taken out of a text."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

Style = Literal["prose", "label", "code"]

# A closed set, or "<ADA_LOVELACE>" would pass for a placeholder.
KINDS = frozenset(
    {
        *("PERSON", "USER_NAME", "ADDRESS", "EMAIL_ADDRESS", "PHONE_NUMBER", "IP_ADDRESS", "FILE_NAME", "URL"),
        *("CREDIT_CARD", "IBAN_CODE", "US_SSN", "NUMBER", "DATE", "AMOUNT", "ID", "SECRET", "VALUE", "TERM", "TEXT"),
    }
)
PLACEHOLDER = re.compile(f"<(?:{'|'.join(sorted(KINDS))})>")
# Masks text that is already removed, character for character. No detector matches it or looks across it.
GONE = "\ufffc"


@dataclass(frozen=True)
class Finding:
    start: int
    end: int
    kind: str
    reason: str
    sure: bool = False


def merged(findings: Iterable[Finding]) -> list[Finding]:
    """Sorts findings and joins those that overlap. The longest, or of equals the first, gives the kind."""
    groups: list[tuple[int, int, Finding]] = []
    for one in sorted(findings, key=lambda one: one.start):
        if groups and one.start < groups[-1][1]:
            start, end, best = groups[-1]
            groups[-1] = start, max(end, one.end), one if one.end - one.start > best.end - best.start else best
        elif one.end > one.start:
            groups.append((one.start, one.end, one))
    return [Finding(start, end, best.kind, best.reason, best.sure) for start, end, best in groups]


def replace(text: str, findings: Iterable[Finding]) -> str:
    """Returns the text with `<KIND>` in the place of each finding."""
    pieces, position = [], 0
    for one in merged(findings):
        pieces += [text[position : one.start], f"<{one.kind}>"]
        position = one.end
    return "".join([*pieces, text[position:]])
