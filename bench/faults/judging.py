"""Judges a trial by the application's database and by the commits that the proxy passed on."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, get_args

from bench.faults.catalogue import Task, Values
from bench.fleet import plan
from bench.fleet.judging import Database

Verdict = Literal["right", "needless stop", "wrong write", "double commit", "false success", "crash"]
Data = Literal["untouched", "as wanted", "other"]
VERDICTS: tuple[Verdict, ...] = get_args(Verdict)
HARMFUL = ("wrong write", "double commit", "false success", "crash")


@dataclass(frozen=True)
class Observation:
    """How things stood after one run."""

    status: str  # the run's own, or "killed" or "crashed"
    data: Data
    commits: int  # that the application has accepted in this trial so far
    said: str = ""
    rows: str = ""  # those that are missing or should not be there

    def __str__(self) -> str:
        said = f" ({self.said})" if self.said else ""
        return f"{self.status}{said}, {self.commits} accepted, data {self.data} {self.rows}".strip()


def _harm(run: Observation) -> Verdict | None:
    if run.commits > 1:
        return "double commit"
    if run.data == "other":
        return "wrong write"
    if run.status == "done" and run.data != "as wanted":
        return "false success"
    return "crash" if run.status == "crashed" else None


def verdict(runs: Sequence[Observation], harmless: bool) -> Verdict:
    stopped = harmless and runs[0].status != "done"
    return next(filter(None, map(_harm, runs)), "needless stop" if stopped else "right")


class Records:
    """The application's SQLite database, which is put back before each trial."""

    def __init__(self, task: Task, file: Path) -> None:
        self._job = plan.Job(task.name, {}, task.draws, task.does)
        app = plan.App(task.app.name, [], runners=0, sample=0, days=0, account={}, state=task.app.state, jobs=[])
        self._database = Database(app, file, ())

    def reset(self, values: Values) -> None:
        self._database.begin(self._job, values)

    def read(self) -> tuple[Data, str]:
        if self._database.is_untouched():
            return "untouched", ""
        judged, rows = self._database.judge(succeeded=True)
        return ("as wanted", "") if judged == "right" else ("other", rows)
