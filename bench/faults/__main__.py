"""Teaches tasks through a proxy, injects a seeded fault or harmless change into each run, and judges by the database.

usage: python -m bench.faults [APPS_FOLDER] [--trials 500] [--seed 1] [--only APP[/TASK[/NUMBER]] ...] [--workers 3]

Without a folder it uses a small site of its own. docs/benchmarks.md describes the method.
"""

import argparse
import sys
import time
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from multiprocessing import get_context
from pathlib import Path

from bench.faults import report
from bench.faults.catalogue import Task, tasks_for
from bench.faults.running import Outcome, run_series
from bench.faults.trials import shares
from bench.serving import ignore_users_services, use_cheap_browser

Work = list[tuple[Task, Sequence[int], int]]  # a task, the numbers of its trials, and how many of them must count
SPARE_TRIALS = 5  # for each task, in place of those whose change did not happen


class Benchmark:
    def __init__(self, apps: Path | None, seed: int, workers: int, verbose: bool = False) -> None:
        self._apps, self._seed, self._workers, self._verbose = apps, seed, workers, verbose
        self.outcomes: list[Outcome] = []
        self.left_out: dict[str, str] = {}

    def run(self, work: Work) -> None:
        with ProcessPoolExecutor(self._workers, get_context("spawn")) as pool:
            longest_first = sorted(work, key=lambda one: -one[2])
            started = [pool.submit(run_series, task, self._apps, self._seed, *rest) for task, *rest in longest_first]
            for series in (one.result() for one in as_completed(started)):
                self.outcomes += series.outcomes
                if series.left_out:
                    self.left_out[series.task] = series.left_out
                print(f"{series.task}: {series.left_out or f'{len(series.outcomes)} trials'}", file=sys.stderr)
                for one in series.outcomes:
                    if self._verbose or one.verdict != "right" or not one.applied:
                        print(report.line(one), flush=True)

    def sample(self, tasks: list[Task], trials: int) -> None:
        """The share of a task that is left out goes to the others, in a further round."""
        while tasks and (missing := trials - sum(one.applied for one in self.outcomes)):
            counts, work, usable = shares(tasks, missing), Work(), len(tasks)
            for task in tasks:
                if count := counts[task.id]:
                    first = 1 + sum(one.trial.startswith(f"{task.id}/") for one in self.outcomes)
                    work.append((task, range(first, first + count + SPARE_TRIALS), count))
            self.run(work)
            tasks = [task for task in tasks if task.id not in self.left_out]
            if len(tasks) == usable:
                break


def _named_trials(tasks: list[Task], names: list[str]) -> Work:
    parts = [name.rpartition("/") for name in names]
    numbers = {task.id: [int(n) for owner, _, n in parts if owner == task.id and n.isdecimal()] for task in tasks}
    return [(task, numbers[task.id], len(numbers[task.id])) for task in tasks if numbers[task.id]]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("apps", nargs="?", type=lambda text: Path(text).resolve())
    parser.add_argument("--trials", type=int, default=500)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", nargs="+", default=[], help="trials to repeat, or applications or tasks to sample")
    parser.add_argument("--workers", type=int, default=3)
    parser.add_argument("--verbose", action="store_true", help="print the trials that went right too")
    args = parser.parse_args()
    tasks = tasks_for(args.apps)
    named = _named_trials(tasks, args.only)
    sampled = [task for task in tasks if not args.only or {task.id, task.app.name} & set(args.only)]
    if not named and not sampled:
        parser.error(f"no such task. There are: {', '.join(task.id for task in tasks) or 'none in that folder'}")
    use_cheap_browser()
    ignore_users_services()
    began, benchmark = time.monotonic(), Benchmark(args.apps, args.seed, args.workers, args.verbose or bool(named))
    if named:
        benchmark.run(named)
    else:
        benchmark.sample(sampled, args.trials)
    print(f"\nSeed {args.seed}, {time.monotonic() - began:.0f} s")
    print(*report.summary(benchmark.outcomes, benchmark.left_out), sep="\n")
    return 0 if report.passed(benchmark.outcomes, benchmark.left_out) else 1


if __name__ == "__main__":
    sys.exit(main())
