"""Cuts a text that was read down to the part that is wanted."""

import re
from typing import Literal

Keep = Literal["", "trimmed", "number", "match"]

LONGEST_PATTERN = 300
MATCH_SECONDS = 1  # a stranger's pattern must not hang a run
# A hyphen after a letter or digit, as in T-91, is no minus sign. A space groups digits only if it cannot be typed.
NUMBER = r"(?:(?<![\w-])-)?\d+(?:[.,'\u00a0\u202f]\d+)*"


def check_pattern(pattern: str) -> None:
    """Raises ValueError. The pattern is parsed by `re`, which does not unroll counted repeats as `regex` does."""
    if not 0 < len(pattern) <= LONGEST_PATTERN:
        raise ValueError(f"a pattern has 1 to {LONGEST_PATTERN} characters")
    try:
        re.compile(pattern)
    except (re.error, OverflowError) as error:
        raise ValueError(f"it is no regular expression: {error}") from None
    repeats = 1
    for count in re.findall(r"\{(\d+)", pattern):
        repeats *= max(int(count), 1)
    if repeats > 100_000:
        raise ValueError("its counts in braces are too large")


def shaped(text: str, keep: Keep, pattern: str) -> str:
    """Raises ValueError, with the end of a sentence, if the text has no such part or has several that differ."""
    if keep == "trimmed":
        return " ".join(text.split()).removeprefix(pattern).removesuffix(pattern).strip()
    if not keep:
        return text
    import regex  # only few runs need it

    what = "number" if keep == "number" else f"match of /{pattern}/"
    try:
        matches = regex.finditer(NUMBER if keep == "number" else pattern, text, timeout=MATCH_SECONDS)
        found = {one[1 if one.re.groups else 0] for one in matches} - {"", None}
    except (TimeoutError, regex.error):
        raise ValueError(f"in which the search for a {what} failed") from None
    if len(found) != 1:
        raise ValueError(f"which has {'more than one' if found else 'no'} {what}")
    return str(found.pop())
