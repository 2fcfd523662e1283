"""Describes the result of a scheduled run, and summarizes the runs that happened together."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from trodden_runner.batch.results import BatchResult
from trodden_runner.result import FILE_WORDS, Result, Status
from trodden_taskgraph.store.history.schedules import Occurrence

WORDS = {"done": "done", "failed": "failed", "needs-person": "left for you", "merged": "passed over"}
MOST_DETAILS = 30


def lines_of(result: Result | BatchResult) -> list[str]:
    """Describes a result. Only the first line may leave the machine, since it has no data from a site or a file."""
    parts = result.rows if isinstance(result, BatchResult) else [result]
    files = [file for one in parts for file in one.downloads]
    counts, repairs = Counter(one.status for one in files), sum(len(one.repairs) for one in parts)
    head = [f"rows: {result.tally}"] if isinstance(result, BatchResult) else []
    if result.error:
        head.append(result.error.kind.replace("-", " ") + f" at step {result.error.step}" * bool(result.error.step))
    if files:
        head.append("files: " + ", ".join(f"{count} {FILE_WORDS[status]}" for status, count in counts.items()))
    if repairs:
        head.append(f"{repairs} repair{'s' * (repairs > 1)}")
    details = [result.error.message] if result.error else []
    if isinstance(result, BatchResult):
        details += [f"Row {one.row}: {one.error.message}" for one in result.rows if one.error]
    details += [f"Repaired step {repair.step}: {repair.summary}" for one in parts for repair in one.repairs]
    details += map(str, sorted(files, key=lambda file: file.status != "identical"))
    more = [f"… and {len(details) - MOST_DETAILS:,} more."] * (len(details) > MOST_DETAILS)
    return ["; ".join(head), *details[:MOST_DETAILS], *more]


@dataclass(frozen=True)
class Summary:
    occurrences: Sequence[Occurrence]

    @property
    def status(self) -> Status:
        statuses = {one.status for one in self.occurrences}
        return "failed" if "failed" in statuses else "needs-person" if "needs-person" in statuses else "done"

    @property
    def title(self) -> str:
        counts = Counter[str](one.status for one in self.occurrences)
        flagged = any(FILE_WORDS["identical"] in "".join(one.lines[:1]) for one in self.occurrences)
        parts = [f"{counts[status]} {word}" for status, word in WORDS.items() if counts[status]]
        return ", ".join(parts + ["with a file to look at"] * flagged)

    def text(self, details: bool) -> str:
        lines = []
        for one in self.occurrences:
            head, *rest = one.lines or [""]
            word = WORDS.get(one.status, one.status)
            title = f"{one.schedule}, due {one.due.astimezone():%Y-%m-%d %H:%M}: {word}"
            lines.append(f"{title} ({head})" if head else title)
            lines += [f"    {line}" for detail in rest * details for line in detail.splitlines()]
        return "\n".join(lines)
