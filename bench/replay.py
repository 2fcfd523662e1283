"""Times replay on an unchanged site beside the plain Playwright script that the task exports to.

usage: python -m bench.replay [--pairs N] [--script FILE --param NAME=VALUE ...]

Without --script it uses the demo's site. A script must name a loopback server that you have started, and be
safe to repeat. Runs alternate, and each figure is the median of the pairs' ratios.
"""

import argparse
import asyncio
import os
import runpy
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from importlib.resources import files
from pathlib import Path

from playwright.sync_api import sync_playwright

import trodden
from trodden.demo.town import ACCOUNTS, Town
from trodden_runner.browser.chromium import Chromium
from trodden_runner.replay.run import Request, run_task
from trodden_taskgraph.store.home import Home


def compare(title: str, pairs: int, plain: Callable[[], object], ours: Callable[[], object]) -> None:
    times: dict[Callable[[], object], list[float]] = {plain: [], ours: []}
    for pair in range(pairs + 1):
        for run in (plain, ours) if pair % 2 else (ours, plain):
            began = time.perf_counter()
            run()
            times[run].append(time.perf_counter() - began)
    theirs, mine = times[plain][1:], times[ours][1:]  # the first pair warms the caches
    low, ratio, high = statistics.quantiles([a / b for a, b in zip(mine, theirs, strict=True)], n=4)
    medians = f"Playwright {statistics.median(theirs):.3f} s, Trodden {statistics.median(mine):.3f} s"
    print(f"{title:15} {medians}: {ratio:.2f}x (quartiles {low:.2f} to {high:.2f}; {pairs} pairs)", flush=True)


def in_one_process(home: Home, script: Path, values: dict[str, str], pairs: int) -> None:
    """Both keep their browser, and take a fresh context for each run."""
    exported = runpy.run_path(str(script))
    loop, chromium = asyncio.new_event_loop(), Chromium()
    # Playwright's sync API wants a thread with no other loop in it.
    with ThreadPoolExecutor(1) as thread:
        playwright = thread.submit(lambda: sync_playwright().start()).result()
        browser = thread.submit(exported["launch"], playwright).result()
        loop.run_until_complete(chromium.__aenter__())

        def plain() -> None:
            with browser.new_context() as context:
                exported["run"](context.new_page(), **values)

        def ours() -> None:
            result = loop.run_until_complete(run_task(home, chromium, Request("task", values)))
            assert result.ok and not result.repairs, result

        try:
            compare("in one process", pairs, lambda: thread.submit(plain).result(), ours)
        finally:
            loop.run_until_complete(chromium.__aexit__())
            thread.submit(browser.close).result()
            thread.submit(playwright.stop).result()


def as_commands(home: Home, script: Path, secrets: dict[str, str], pairs: int) -> None:
    env = os.environ | {"TRODDEN_HOME": str(home.path)} | {f"TRODDEN_SECRET_{k.upper()}": v for k, v in secrets.items()}
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in home.tasks.get("task").defaults.items()]

    def command(*words: str) -> Callable[[], object]:
        return lambda: subprocess.run([sys.executable, *words], env=env, check=True, capture_output=True)

    compare("as a command", pairs, command(str(script), *flags), command("-m", "trodden", "run", "task"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--pairs", type=int, default=30)
    parser.add_argument("--script", type=Path)
    parser.add_argument("--param", action="append", default=[])
    parser.add_argument("--only", choices=["process", "command"])
    args = parser.parse_args()
    with Town() as town, tempfile.TemporaryDirectory() as folder, Home(Path(folder, "home")) as home:
        source, script = args.script or Path(folder, "taught.py"), Path(folder, "exported.py")
        named = dict(pair.split("=", 1) for pair in args.param) if args.script else {"password": ACCOUNTS[0].password}
        if not args.script:
            source.write_text((files("trodden.demo") / "renew_permit.py.txt").read_text().replace("@SITE", town.url))
        trodden.import_task(source, "task", named, home=home.path)
        script.write_text(trodden.export("task", home=home.path))
        task = home.tasks.get("task")
        secrets = {one.name: named[one.name] for one in task.version.secrets}
        if args.only != "command":
            in_one_process(home, script, task.defaults | secrets, args.pairs)
        if args.only != "process":
            as_commands(home, script, secrets, args.pairs)


if __name__ == "__main__":
    main()
