"""Scores the predictor on examples made in real browsers, by a scripted model that errs and a simulated person.

usage: python -m bench.predictor gather APPS_FOLDER MINIWOB_HTML FOLDER [--sites SITE ...] [--seed S] [--share 1]
       python -m bench.predictor score FOLDER [--plot FILE]

`gather` writes a file of examples for each site. MINIWOB_HTML is the folder `html` of the PyPI package miniwob.
"""

import argparse
import asyncio
import json
import random
import tempfile
import time
import tomllib
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path

from bench.agent import catalogue
from bench.agent.__main__ import LOOPBACK_ONLY
from bench.agent.sites import Application, MiniWob
from bench.predictor.gathering import Gatherer
from bench.predictor.troubles import Changing
from trodden_runner.predictor import plots, training
from trodden_runner.predictor.model import Predictor
from trodden_runner.predictor.scores import score
from trodden_taskgraph.store.experience import Example
from trodden_taskgraph.store.home import Home

MORE = tomllib.loads(Path(__file__).with_name("sites.toml").read_text(encoding="utf-8"))["site"]
SITES = catalogue.sites() | {site["name"]: site for site in MORE}
APP_RUNS = 10  # of each task of an application
PAGE_TEACHINGS, PAGE_TASKS, PAGE_RUNS = 30, 6, 12  # on a MiniWoB++ page; the first few teachings' tasks are run
PARTS: dict[str, Callable[[Example], bool]] = {
    "All steps": lambda _: True,
    "Proposals": lambda one: "proposed" in one.signs,
    "Steps of runs": lambda one: "proposed" not in one.signs,
    "Those that the rules let pass": lambda one: not one.signs.keys() & {"proposed", "objection"},
}
COLUMNS = ("recall", "asked", "precision", "accuracy", "f1", "auc", "calibration_error", "timing")


async def gather(name: str, args: argparse.Namespace) -> list[Example]:
    table, chance = SITES[name], random.Random(f"{name} {args.seed}")
    with tempfile.TemporaryDirectory() as folder, Home(Path(folder)) as home, ExitStack() as stack:
        site: Application | MiniWob
        if "app" in table:
            site = Application(table, args.apps.resolve(), args.port + list(SITES).index(name))
            plan = [(task, APP_RUNS) for task in table["task"]]
        else:
            site = stack.enter_context(MiniWob(table, args.miniwob))
            plan = [({"seed": chance.randrange(10**6)}, PAGE_RUNS * (n < PAGE_TASKS)) for n in range(PAGE_TEACHINGS)]
        stack.enter_context(site.fresh())
        async with Changing(arguments=[LOOPBACK_ONLY]) as chromium:
            gatherer = Gatherer(home, chromium, site, chance, [])
            for task, runs in plan[: max(round(len(plan) * args.share), 1)]:
                await gatherer.task(task, runs)
    return gatherer.examples


def gather_all(args: argparse.Namespace) -> None:
    args.folder.mkdir(parents=True, exist_ok=True)
    for name in args.sites:
        began, examples = time.monotonic(), asyncio.run(gather(name, args))
        lines = (json.dumps(asdict(one) | {"site": name}) + "\n" for one in examples)
        (args.folder / f"{name}.jsonl").write_text("".join(lines), encoding="utf-8")
        needed = sum(one.needed for one in examples)
        print(f"{name}: {len(examples)} steps, {needed} needed a person; {time.monotonic() - began:.0f} s", flush=True)


def report(args: argparse.Namespace) -> None:
    files = sorted(args.folder.glob("*.jsonl"))
    examples = [Example(**json.loads(line)) for file in files for line in file.read_text("utf-8").splitlines()]
    evaluation = training.evaluate(examples)
    print(f"{len(files)} sites, held out by {evaluation.held_out_by}. The model is scripted and the person simulated.")
    for part, belongs in PARTS.items():
        chosen = list(filter(belongs, examples))
        print(f"\n{part}: {len(chosen):,}, of which {sum(one.needed for one in chosen)} needed a person")
        print(f"{'':18}", *(f"{column[:9]:>9}" for column in COLUMNS), " caught, missed, false alarms, quiet")
        for name, cases in evaluation.cases.items():
            found = score([case for case, one in zip(cases, examples, strict=True) if belongs(one)])
            matrix = found.caught, found.missed, found.false_alarms, found.rightly_quiet
            print(f"{name:18}", *(f"{getattr(found, column):9.3f}" for column in COLUMNS), "", *matrix)
    began = time.perf_counter()
    training.judged(Predictor(), examples)
    print(f"\nScoring a step takes {(time.perf_counter() - began) / len(examples) * 1000:.3f} ms.")
    if args.plot:
        args.plot.write_text(plots.draw(evaluation.cases), encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    commands = parser.add_subparsers(required=True)
    gathering, scoring = commands.add_parser("gather"), commands.add_parser("score")
    for name in ("apps", "miniwob", "folder"):
        gathering.add_argument(name, type=Path)
    gathering.add_argument("--sites", nargs="+", choices=SITES, default=list(SITES))
    gathering.add_argument("--seed", type=int, default=1)
    gathering.add_argument("--share", type=float, default=1, help="of each site's tasks")
    gathering.add_argument("--port", type=int, default=18700, help="the first application's")
    gathering.set_defaults(run=gather_all)
    scoring.add_argument("folder", type=Path)
    scoring.add_argument("--plot", type=Path)
    scoring.set_defaults(run=report)
    args = parser.parse_args()
    args.run(args)


if __name__ == "__main__":
    main()
