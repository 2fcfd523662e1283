"""The results of a batch and of each of its rows, and of checking its file."""

from collections import Counter
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from trodden_runner.result import Download, Failure, ListRead, Repair, Status

RowStatus = Literal["done", "done-before", "skipped", "failed", "needs-person", "held", "unknown", "not-run"]
WORDS: dict[RowStatus, str] = {
    "done": "done",
    "done-before": "done before",
    "skipped": "skipped at your request",
    "failed": "failed",
    "needs-person": "left for you",
    "held": "held back",
    "unknown": "of unknown result",
    "not-run": "not run",
}
MOST_NAMED = 20


@dataclass(frozen=True)
class RowResult:
    row: int
    status: RowStatus
    values: dict[str, str]  # without secrets
    outputs: dict[str, Any] = field(default_factory=dict)
    error: Failure | None = None
    repairs: list[Repair] = field(default_factory=list)
    downloads: list[Download] = field(default_factory=list)
    lists: dict[str, ListRead] = field(default_factory=dict)

    @property
    def ok(self) -> bool:
        return self.status in ("done", "done-before", "skipped")


@dataclass(frozen=True)
class BatchResult:
    task: str
    version: int
    rows: list[RowResult]
    error: Failure | None = None  # why it ended early

    @property
    def status(self) -> Status:
        if any(one.status in ("unknown", "held", "needs-person") for one in self.rows):
            return "needs-person"
        return "done" if all(one.ok for one in self.rows) else "failed"

    @property
    def ok(self) -> bool:
        return self.status == "done"

    @property
    def tally(self) -> str:
        """Returns a summary such as "198 done, 2 failed (rows 7, 31)", which contains no values from the rows."""
        counts, parts = Counter(one.status for one in self.rows), []
        for status in (one for one in WORDS if counts[one]):
            named = [str(one.row) for one in self.rows if one.status == status and one.error]
            shown = ", ".join(named if status == "unknown" or len(named) <= MOST_NAMED else [*named[:MOST_NAMED], "…"])
            rows = f" (row{'s' * (len(named) > 1)} {shown})" if named else ""
            parts.append(f"{counts[status]:,} {WORDS[status]}{rows}")
        if partial := sum(not all(read.complete for read in one.lists.values()) for one in self.rows):
            parts.append(f"{partial:,} with a list that has more rows than were read")
        return ", ".join(parts) or "no rows"

    def as_dict(self) -> dict[str, Any]:
        repairs = [asdict(repair) for one in self.rows for repair in one.repairs]
        return {"status": self.status, "outputs": {}, "repairs": repairs} | asdict(self)


@dataclass(frozen=True)
class CheckedColumn:
    header: str
    parameter: str | None  # None if the column is not used
    convention: str | None  # "dmy", "mdy" or "ymd" for dates, "point" or "comma" for numbers


@dataclass(frozen=True)
class CheckedRow:
    row: int
    values: dict[str, str]  # as they would be typed


@dataclass(frozen=True)
class FileCheck:
    file: str
    format: str
    encoding: str | None
    separator: str | None
    sheet: str | None
    header_row: int | None
    columns: list[CheckedColumn]
    shared: dict[str, str]  # the values that every row gets, from --param or the task's defaults
    rows: list[CheckedRow]

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)
