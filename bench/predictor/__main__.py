"""Scores the predictor on examples made in real browsers, by a scripted model that errs and a simulated person.

usage: python -m bench.predictor gather APPS_FOLDER MINIWOB_HTML FOLDER [--sites SITE ...] [--seed S] [--share 1]
       python -m bench.predictor score FOLDER [--all [--plot FILE]] [--ablation]

`gather` writes a file of examples for each site. MINIWOB_HTML is the folder `html` of the package miniwob, from the
extra `bench`. --all and --ablation need the extra `train`.
"""

import argparse
import asyncio
import json
import os
import random
import tempfile
import time
import tomllib
from contextlib import ExitStack
from pathlib import Path

from bench.agent import catalogue
from bench.agent.sites import Application, MiniWob
from bench.predictor import scoring
from bench.predictor.gathering import Gatherer
from bench.predictor.troubles import Changing
from bench.serving import LOOPBACK_ONLY
from trodden_runner.predictor.exporting import in_full
from trodden_taskgraph.store.home import Home
from trodden_taskgraph.store.library.experience import Example

MORE = tomllib.loads(Path(__file__).with_name("sites.toml").read_text(encoding="utf-8"))["site"]
SITES = catalogue.sites() | {site["name"]: site for site in MORE}
APP_RUNS = 10  # of each task of an application
PAGE_TEACHINGS, PAGE_TASKS, PAGE_RUNS = 30, 6, 12  # on a MiniWoB++ page; the first few teachings' tasks are run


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
    os.environ["TRODDEN_EXPERIENCE"] = "pictures"
    args.folder.mkdir(parents=True, exist_ok=True)
    for name in args.sites:
        began, examples = time.monotonic(), asyncio.run(gather(name, args))
        lines = (json.dumps(in_full(one) | {"site": name}) + "\n" for one in examples)
        (args.folder / f"{name}.jsonl").write_text("".join(lines), encoding="utf-8")
        needed = sum(one.needed for one in examples)
        print(f"{name}: {len(examples)} steps, {needed} needed a person; {time.monotonic() - began:.0f} s", flush=True)


def report(args: argparse.Namespace) -> None:
    examples = scoring.examples_in(args.folder)
    print("The proposing model is scripted, and the person simulated.")
    scoring.of_default(examples)
    if args.all:
        scoring.of_all(examples, args.plot)
    if args.ablation:
        scoring.of_ablation(examples)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    commands = parser.add_subparsers(required=True)
    gathering, judging = commands.add_parser("gather"), commands.add_parser("score")
    for name in ("apps", "miniwob", "folder"):
        gathering.add_argument(name, type=Path)
    gathering.add_argument("--sites", nargs="+", choices=SITES, default=list(SITES))
    gathering.add_argument("--seed", type=int, default=1)
    gathering.add_argument("--share", type=float, default=1, help="of each site's tasks")
    gathering.add_argument("--port", type=int, default=18700, help="the first application's")
    gathering.set_defaults(run=gather_all)
    judging.add_argument("folder", type=Path)
    judging.add_argument("--all", action="store_true", help="the encoder and the language model too")
    judging.add_argument("--plot", type=Path, help="with --all")
    judging.add_argument("--ablation", action="store_true")
    judging.set_defaults(run=report)
    args = parser.parse_args()
    args.run(args)


if __name__ == "__main__":
    main()
