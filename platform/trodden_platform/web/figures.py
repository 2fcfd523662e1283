"""Statistics of a task's runs, and the data for the charts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from itertools import accumulate
from statistics import median

from trodden_platform.web.views import DAYS, RunLine

MOST_RUNS = 1_000  # the latest runs that a task's statistics are computed from
MOST_POINTS = 200


@dataclass(frozen=True)
class RunStats:
    runs: int
    worked: int
    curve: str  # SVG points in a 100 x 100 square: the success rate after each number of runs
    breaks: int  # site changes that were repaired
    on_the_spot: int  # the breaks that were repaired without any run stopping
    time_to_repair: timedelta | None  # the median over the other breaks
    broken_since: datetime | None


def _curve(results: Sequence[bool]) -> str:
    shares = [worked / count for count, worked in enumerate(accumulate(map(int, results)), 1)]
    shares *= 2 if len(shares) == 1 else 1
    last, stride = len(shares) - 1, len(shares) // MOST_POINTS + 1
    places = [*range(0, last, stride), last] if shares else []
    return " ".join(f"{100 * place / last:.1f},{100 * (1 - shares[place]):.1f}" for place in places)


def run_stats(newest_first: Sequence[RunLine]) -> RunStats:
    """Summarizes runs. A break lasts from the first run that it stops until the next run that works."""
    runs = [run for run in reversed(newest_first) if run.counted and run.ended not in ("running", "cut-off")]
    lengths, on_the_spot, since = list[timedelta](), 0, None
    for run in runs:
        if run.broke:
            since = since or run.at
        elif run.worked and since:
            lengths.append(run.at - since)
            since = None
        elif run.ended == "repaired":
            on_the_spot += 1
    results = [run.worked for run in runs]
    usual = timedelta(seconds=median(one.total_seconds() for one in lengths)) if lengths else None
    return RunStats(len(runs), sum(results), _curve(results), len(lengths) + on_the_spot, on_the_spot, usual, since)


def first_day(today: date) -> date:
    return today - timedelta(days=DAYS - 1)


def every_day(days: Mapping[date, tuple[int, int]], today: date) -> dict[date, tuple[int, int]]:
    return {(day := first_day(today) + timedelta(days=n)): days.get(day, (0, 0)) for n in range(DAYS)}
