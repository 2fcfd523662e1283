"""Finds a table's column by the header that it had."""

from collections.abc import Sequence

from trodden_taskgraph.match.rows import folded
from trodden_taskgraph.match.similarity import text_similarity
from trodden_taskgraph.stops import Stop

RENAMED = 0.6  # a header this similar contains the taught one, or says the same in other words


def column_named(headers: Sequence[str], wanted: str, others: Sequence[str]) -> str:
    """`others` are the further columns that are wanted, so none of them can be this one under a new name."""
    exact = [one for one in headers if folded(one) == folded(wanted)]
    similar = [one for one in headers if text_similarity(one, wanted) >= RENAMED and one not in others]
    if len(found := exact or similar) != 1:
        table = f"a table with the columns {', '.join(headers)}"
        raise Stop("meaning-changed", table, expected=f"the column '{wanted}'")
    return found[0]
