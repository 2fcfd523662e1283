"""What a trial's rows add up to."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist, mean

from bench.fleet.trial import Row

Z = NormalDist().inv_cdf(0.975)


@dataclass(frozen=True)
class Rate:
    count: int
    of: int

    @property
    def share(self) -> float:
        return self.count / self.of

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's, at 95%."""
        middle = self.count + Z**2 / 2
        half = Z * (self.count * (1 - self.share) + Z**2 / 4) ** 0.5
        return max(middle - half, 0) / (self.of + Z**2), (middle + half) / (self.of + Z**2)

    def __str__(self) -> str:
        low, high = self.interval
        return f"{self.count} ({self.share:.1%}; {low:.1%} to {high:.1%})".replace("% to", " to")


def is_error(row: Row) -> bool:
    return row.verdict != "right"


def is_troubled(row: Row) -> bool:
    return is_error(row) or bool(row.answers)


class Figures:
    """A break is a task on a release where any run or check failed or needed a person."""

    def __init__(self, rows: Sequence[Row]) -> None:
        self.runs = runs = [row for row in rows if not row.watching]
        self.errors = Rate(sum(map(is_error, runs)), len(runs))
        self.troubled = Rate(sum(map(is_troubled, runs)), len(runs))
        self.wrong = sum(row.verdict == "wrong" for row in rows)
        self.answers = sum(len(row.answers) for row in rows)
        self.model_calls = sum(row.model_calls for row in rows)
        cells: dict[tuple[str, str], list[Row]] = defaultdict(list)
        for row in rows:
            cells[row.job, row.release].append(row)
        self.breaks = [cell for cell in cells.values() if any(map(is_troubled, cell))]

    def per_hundred(self, count: int) -> float:
        return 100 * count / len(self.runs)

    @property
    def answers_per_break(self) -> float:
        return self.answers / len(self.breaks) if self.breaks else 0

    @property
    def runs_until_mended(self) -> float:
        """The mean over the breaks: the task's runs on that release, up to the last that was troubled."""
        runs = ([row for row in cell if not row.watching] for cell in self.breaks)
        lasts = [max((n for n, row in enumerate(cell, 1) if is_troubled(row)), default=0) for cell in runs]
        return mean(lasts) if lasts else 0
