"""What a task's runs add up to, and the shapes of the charts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from itertools import accumulate
from statistics import median

from trodden_platform.web.views import DAYS, RunLine

MOST_RUNS = 1_000  # that a task's figures are made of
MOST_POINTS = 200


@dataclass(frozen=True)
class Record:
    runs: int
    worked: int
    curve: str  # points in a square of 100: the share that had worked, after each number of runs
    breaks: int  # that were mended
    on_the_spot: int  # of those, the ones that no run stopped for
    time_to_repair: timedelta | None  # the median of the rest
    broken_since: datetime | None


def _curve(results: Sequence[bool]) -> str:
    shares = [worked / count for count, worked in enumerate(accumulate(map(int, results)), 1)]
    shares *= 2 if len(shares) == 1 else 1
    last, stride = len(shares) - 1, len(shares) // MOST_POINTS + 1
    places = [*range(0, last, stride), last] if shares else []
    return " ".join(f"{100 * place / last:.1f},{100 * (1 - shares[place]):.1f}" for place in places)


def record_of(newest_first: Sequence[RunLine]) -> Record:
    """A break lasts from the first run that stops for it to the next that works."""
    runs = [run for run in reversed(newest_first) if run.ended not in ("running", "cut-off")]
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
    return Record(len(runs), sum(results), _curve(results), len(lengths) + on_the_spot, on_the_spot, usual, since)


def first_day(today: date) -> date:
    return today - timedelta(days=DAYS - 1)


def every_day(days: Mapping[date, tuple[int, int]], today: date) -> dict[date, tuple[int, int]]:
    return {(day := first_day(today) + timedelta(days=n)): days.get(day, (0, 0)) for n in range(DAYS)}
