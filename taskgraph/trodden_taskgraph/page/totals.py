"""What a page says about the whole of a list."""

import re
from collections import Counter

from trodden_taskgraph.language import says_no_rows
from trodden_taskgraph.match.vetoes import SIDE_REGIONS
from trodden_taskgraph.snapshot import Note, Snapshot

LONGEST_LINE = 120
_NUMBER = r"(\d{1,3}(?:[,.\u00a0\u202f]\d{3})+|\d{1,9})"
# "26-50 of 87", "(26–50/87)", "26 bis 50 von 87": no word of it has to be understood.
_RANGE = re.compile(rf"(?<![\d./-]){_NUMBER}(?: ?[-–—~] ?| [^\W\d]{{1,6}} ){_NUMBER}(?![.,-]?\d)\D{{1,16}}?{_NUMBER}")
_COUNT = re.compile(rf"{_NUMBER} ?([^\W\d]+)|([^\W\d]+): ?{_NUMBER}")


def stated_total(page: Snapshot, rows: int) -> int:
    """The total in a line that describes a page of just that many rows, or 0."""
    lines = (one.text for one in page.notes if len(one.text) <= LONGEST_LINE)
    ranges = ([int(re.sub(r"\D", "", one)) for one in found] for line in lines for found in _RANGE.findall(line))
    totals = {total for first, last, total in ranges if last - first + 1 == rows and total >= last}
    return totals.pop() if len(totals) == 1 else 0


def empty_notice(page: Snapshot) -> Note | None:
    """The line that a page shows in place of a list that has no rows, such as "No data to display"."""
    lines = (one for one in page.notes if one.region not in SIDE_REGIONS and one.tone != "error" and not one.heading)
    return next((one for one in lines if len(one.text) <= LONGEST_LINE and says_no_rows(one.text)), None)


def _counts(page: Snapshot) -> dict[str, int]:
    """Each number that a short line gives a word to, as in "25 suppliers" or "Total: 25", by that word."""
    lines = (one.text for one in page.notes if len(one.text) <= LONGEST_LINE)
    found = [(one[2] or one[3], one[1] or one[4]) for line in lines for one in _COUNT.finditer(line)]
    times = Counter(word for word, _ in found)
    return {word: int(re.sub(r"\D", "", number)) for word, number in found if times[word] == 1}


def changed_count(first: Snapshot, last: Snapshot, page_size: int, rows: int) -> tuple[int, int] | None:
    """A count of the list's rows that differs between its first and its last page, as it was and as it is."""
    before, now = _counts(first), _counts(last)
    pairs = ((before[words], now[words]) for words in before.keys() & now.keys())
    near = (one for one in pairs if min(one) > page_size and 0 < abs(one[0] - one[1]) < page_size)
    return next((one for one in near if min(one) <= rows <= max(one)), None)
