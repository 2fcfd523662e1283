"""Runs the fleet experiment, and reports on it.

usage: python -m bench.fleet APPS_FOLDER RESULTS_FOLDER [--app NAME ...] [--arm NAME ...] [--jobs 2] [--seed 1]

Trials whose results are in the folder are not run again. The report needs the extra `bench`.
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from bench.fleet import report
from bench.fleet.arms import ARMS
from bench.fleet.plan import APPS, App
from bench.fleet.trial import carry_out_apart, trials_of


def main() -> None:
    names = sorted(file.stem for file in APPS.glob("*.toml"))
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("apps", type=Path)
    parser.add_argument("results", type=Path)
    parser.add_argument("--app", nargs="+", choices=names, default=names)
    parser.add_argument("--arm", nargs="+", choices=ARMS, default=ARMS)
    for flag, default in (("--jobs", 2), ("--seed", 1), ("--port", 18800)):
        parser.add_argument(flag, type=int, default=default)
    args = parser.parse_args()
    args.results.mkdir(parents=True, exist_ok=True)
    apps = [App.named(name) for name in args.app]
    trials = [one for app in apps for one in trials_of(app) if one.arm in args.arm]
    with ProcessPoolExecutor(args.jobs, max_tasks_per_child=1) as pool:
        waiting = [one for one in trials if not one.file(args.results).exists()]
        jobs = [
            pool.submit(carry_out_apart, one, args.apps, args.results, port, args.seed)
            for port, one in enumerate(waiting, args.port)
        ]
        for job in jobs:
            job.result()
    for app in apps:
        results = report.results_of(app, args.results)
        print(f"\n{app.name}\n\n{report.table(results)}")
        report.plot(app, results, args.results / f"{app.name}.svg")


if __name__ == "__main__":
    main()
