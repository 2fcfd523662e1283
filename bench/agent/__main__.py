"""Has the agent do tasks under a scripted approver, with and without workflow memory.

usage: python -m bench.agent APPS_FOLDER MINIWOB_HTML [--arms ARM ...] [--sites SITE ...] [--tasks TASK ...]

The model is the one that TRODDEN_MODEL, OPENAI_BASE_URL and TRODDEN_MODEL_PAGE configure. MINIWOB_HTML is the folder
`html` of the package miniwob, from the extra `bench`. The applications' serve.sh need uv and flock.
"""

import argparse
import asyncio
import json
import os
import sys
import tempfile
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path

from bench.agent import catalogue
from bench.agent.running import ARMS, Runner
from bench.agent.sites import Application, MiniWob
from bench.agent.stand_ins import STAND_INS
from bench.agent.tally import Row, summary
from bench.scripted_model import ScriptedModel
from bench.serving import LOOPBACK_ONLY
from trodden_runner.browser.chromium import Chromium
from trodden_runner.llm.endpoint import PAGE_CHARACTERS, Endpoint

SITES = catalogue.sites()
TASKS = [task["name"] for site in SITES.values() for task in site["task"]]


def _write(path: Path, model: str, endpoint: Endpoint, rows: list[Row]) -> None:
    tasks = [asdict(row) | {"first_run": row.first_run} for row in rows]
    report = {"model": model, "page_characters": endpoint.page_characters, "tasks": tasks}
    path.write_text(json.dumps(report, indent=1, ensure_ascii=False), encoding="utf-8")


async def measure(args: argparse.Namespace, endpoint: Endpoint | None, folder: Path, stack: ExitStack) -> list[Row]:
    rows = list[Row]()
    async with Chromium(arguments=[LOOPBACK_ONLY]) as chromium:
        runner = Runner(chromium, folder)
        if endpoint is None:
            stand_in = ScriptedModel(otherwise=lambda call: STAND_INS[args.scripted](call, runner.approver.course))
            page = int(os.environ.get("TRODDEN_MODEL_PAGE") or PAGE_CHARACTERS)
            endpoint = stack.enter_context(stand_in).endpoint(page_characters=page)
        model = f"scripted, always {args.scripted}; its tokens are made up" if args.scripted else endpoint.model
        print(f"Model: {model}. Pages are cut to {endpoint.page_characters:,} characters. The approver is scripted.")
        for n, (name, table) in enumerate(SITES.items()):
            tasks = [task for task in table["task"] if task["name"] in args.tasks]
            if name not in args.sites or not tasks:
                continue
            site: Application | MiniWob
            if "app" in table:
                site = Application(table, args.apps.resolve(), args.port + n)
            else:
                site = stack.enter_context(MiniWob(table, args.miniwob))
            async for row in runner.site(name, site, tasks, list(dict.fromkeys(args.arms)), endpoint):
                rows.append(row)
                print(row, *(f"    {line}" for line in row.log * args.verbose), sep="\n", flush=True)
                if args.json:
                    _write(args.json, model, endpoint, rows)
    return rows


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("apps", type=Path)
    parser.add_argument("miniwob", type=Path)
    parser.add_argument("--arms", nargs="+", choices=ARMS, default=["none", "memory"])
    parser.add_argument("--sites", nargs="+", choices=SITES, default=list(SITES))
    parser.add_argument("--tasks", nargs="+", choices=TASKS, default=TASKS, metavar="TASK", help="names in tasks.toml")
    parser.add_argument("--scripted", choices=STAND_INS, help="a scripted model instead, to check the benchmark")
    parser.add_argument("--json", type=Path, help="a file for the rows and each task's decisions")
    parser.add_argument("--keep", type=Path, help="a new folder for the homes")
    parser.add_argument("--port", type=int, default=18600, help="the first application's; the other takes the next")
    parser.add_argument("--verbose", action="store_true", help="print each decision")
    args = parser.parse_args()
    for name in args.sites:
        app = SITES[name].get("app")
        if not (needed := args.apps / app / "serve.sh" if app else args.miniwob / "miniwob" / f"{name}.html").is_file():
            parser.error(f"there is no {needed}")
    if args.keep and args.keep.exists():
        parser.error(f"{args.keep} exists already")
    endpoint = None if args.scripted else Endpoint.configured()
    if not (endpoint or args.scripted):
        parser.error("set TRODDEN_MODEL and OPENAI_BASE_URL, or pass --scripted")
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as stack:
        rows = asyncio.run(measure(args, endpoint, args.keep or Path(scratch), stack))
    print(summary(rows, baseline="none"))
    return int(any(row.ended == "crashed" for row in rows))


if __name__ == "__main__":
    sys.exit(main())
