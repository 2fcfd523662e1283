"""Finds how many records a list has in all, in the reply that brought one page of it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from trodden_taskgraph.contract.conventions import name_words
from trodden_taskgraph.contract.message import leaves, parse_json

DEEPEST_REPLY = 3
_TOTAL_NAME = re.compile(r"(total|count)( (count|rows|items|elements|results|records|entries|size))?|records filtered")


def total_in_replies(replies: Sequence[str], rows: Sequence[Any]) -> int:
    """The total beside the list of records that the rows show, in the latest reply that has it, or 0."""
    shown = [" ".join(row.values()) if isinstance(row, dict) else str(row) for row in rows]
    for document in map(parse_json, reversed(replies)):
        for records, totals in _lists(document, ()):
            if 0 < len(records) <= len(shown) and totals and _are_shown(records, shown[-len(records) :]):
                return min(totals)  # a larger one counts the records that a filter has left out
    return 0


def _lists(document: Any, outer: Iterable[int], depth: int = 0) -> Iterator[tuple[list[Any], list[int]]]:
    """Each list in a reply, with the totals that stand beside it or above it."""
    if isinstance(document, dict) and depth < DEEPEST_REPLY:
        parts = (document, *(one for one in document.values() if isinstance(one, dict)))
        named = (one for part in parts for key, one in part.items() if _TOTAL_NAME.fullmatch(name_words(key)))
        totals = [int(one) for one in named if isinstance(one, str) and re.fullmatch(r"[0-9]{1,9}", one)] or list(outer)
        for item in document.values():
            if isinstance(item, list):
                yield item, [one for one in totals if one >= len(item)]
            else:
                yield from _lists(item, totals, depth + 1)


def _are_shown(records: Sequence[Any], rows: Sequence[str]) -> bool:
    texts = ((text for _, text in leaves(record) if len(text) > 2) for record in records)
    return all(any(text in row for text in own) for own, row in zip(texts, rows, strict=True))
