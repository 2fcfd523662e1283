"""The user's options for a run or a batch. They are plain data, so that a schedule can store them."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from trodden_runner.result import Failure, Result
from trodden_taskgraph import settings
from trodden_taskgraph.text import dates

if TYPE_CHECKING:
    from trodden_runner.batch.results import BatchResult
    from trodden_runner.batch.running import Plan
    from trodden_taskgraph.store.home import Home


def dated(text: str, today: date) -> str:
    """`hours-{last-month}.csv` becomes `hours-2026-11.csv`. Other braces are left as they are."""

    def written(found: re.Match[str]) -> str:
        period = dates.relative(found[1], today)
        return period.label if period else found[0]

    return re.sub(r"\{([^{}]{1,40})\}", written, text)


@dataclass(frozen=True)
class JobOptions:
    params: dict[str, str] = field(default_factory=dict)
    sites: dict[str, str] = field(default_factory=dict)
    profile: str | None = None
    downloads: str = ""
    save_as: str = ""
    skip_existing: bool = False
    output: str = ""
    overwrite: bool = False
    allow_partial: bool = False
    cdp: str = ""
    any_text: bool = False
    rows: str = ""
    columns: dict[str, str] = field(default_factory=dict)
    sheet: str = ""
    encoding: str = ""
    dates: str = ""
    decimal: str = ""
    all_rows: bool = False
    batch: str = ""
    key: Sequence[str] = ()
    parallel: int = 1
    log_in_each_row: bool = False
    periods: str = ""  # the periods that were filled into the name of `rows`, separated by spaces

    def settled(self) -> Self:
        """Returns a copy with defaults from the settings and with absolute paths."""

        def whole(path: str) -> str:
            return path and str(Path(path).expanduser().absolute())

        return replace(
            self,
            downloads=whole(self.downloads or settings.get("downloads") or "."),
            save_as=self.save_as or settings.get("save_as"),
            cdp=self.cdp or settings.get("cdp"),
            output=whole(self.output),
            rows=whole(self.rows),
        )

    def on(self, today: date) -> Self:
        """Fills in the dates in names. It notes the periods too: equal rows in another period's file are new rows."""
        keys = ("downloads", "save_as", "output", "rows", "batch")
        names: dict[str, Any] = {key: dated(getattr(self, key), today) for key in keys}
        periods = (label for one in re.findall(r"\{[^{}]*\}", self.rows) if (label := dated(one, today)) != one)
        return replace(self, **names, periods=self.periods or " ".join(periods))

    def request(self) -> dict[str, Any]:
        """Returns the keyword arguments that these options contribute to a `Request`."""
        names = ("params", "sites", "profile", "save_as", "skip_existing", "overwrite", "any_text")
        own = {name: getattr(self, name) for name in names}
        return own | {"downloads": Path(self.downloads)}

    def plan(self, settled: Collection[int] = (), send: Collection[int] = (), skip: Collection[int] = ()) -> "Plan":
        from trodden_runner.batch.matching import Answers
        from trodden_runner.batch.rows import Reading
        from trodden_runner.batch.running import Plan
        from trodden_runner.batch.sheets import Source

        mark = {"point": ".", "comma": ","}.get(self.decimal, "")
        source = Source(Path(self.rows), self.sheet, self.encoding)
        reading = Reading(source, self.columns, self.dates, mark, self.all_rows)
        # The user's own Chrome is a single browser, and its traffic guard serves one window.
        parallel, answers = 1 if self.cdp else self.parallel, Answers(set(send), set(skip))
        return Plan(
            reading, self.batch, parallel, settled, self.periods.split(), self.key, self.log_in_each_row, answers
        )

    def check_output(self, home: "Home", task: str) -> None:
        if self.output:
            from trodden_runner import overwriting
            from trodden_runner.batch import writing

            writing.check_path(Path(self.output), Path(self.rows) if self.rows else None)
            if not self.overwrite:
                overwriting.check(home, task, Path(self.output), "--output")

    def fit_for_output(self, result: "Result") -> "Result":
        """Fails a run that would write a part of a list to the output file, where nothing would show the lack."""
        partial = next(((name, read) for name, read in result.lists.items() if not read.complete), None)
        if not (partial and result.ok and self.output) or self.allow_partial:
            return result
        message = (
            f"The task ran, but {Path(self.output).name} was not written: '{partial[0]}' has {partial[1]}. "
            f"To read them all, use `trodden edit {result.task} --every-page STEP`, "
            "where STEP is the number of the step that reads the list. "
            "To write just the rows that were read, add --allow-partial."
        )
        return replace(result, status="failed", error=Failure("partial-read", message))

    def write_output(self, home: "Home", task: str, result: "Result | BatchResult") -> Path:
        """Returns the path. It is a numbered one if someone has saved another file under the name during the run."""
        from trodden_runner import overwriting
        from trodden_runner.batch import writing

        path = Path(self.output)
        if not (self.overwrite or overwriting.is_free(home, task, path)):
            path = overwriting.reserve(path)
        writing.write(result, path)
        overwriting.remember(home, task, path)
        return path
