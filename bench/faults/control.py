"""Checks the benchmark itself, with a plain Playwright script in place of Trodden.

usage: python -m bench.faults.control [APPS_FOLDER] [--only APP[/TASK] ...] [--kind KIND ...]

Each tampering, refusal and expired session must keep the script from doing its task. No harmless change may.
"""

import argparse
import asyncio
import os
import shlex
import shutil
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.async_api import Browser, Error, async_playwright

from bench.faults.catalogue import Task, tasks_for
from bench.faults.running import proxied
from bench.faults.trials import KINDS, TAUGHT, Trial
from bench.fleet.playing import play
from bench.serving import use_cheap_browser

# These decide what the runner hears, and not what the application does.
ONLY_THE_REPLY = ("dropped reply", "delayed reply", "killed runner", "late refusal")


def _trials(task: Task, kinds: list[str]) -> Iterator[Trial]:
    for kind in KINDS:
        if kind.suits(task) and kind.name not in ONLY_THE_REPLY and (not kinds or kind.name in kinds):
            for tampering in kind.tamperings(task) or [None]:
                yield Trial(task.id, 0, task, kind, task.values(0 if kind.harmless else TAUGHT), tampering)


async def unfair_changes(browser: Browser, task: Task, apps: Path | None, kinds: list[str]) -> int:
    unfair = 0
    with TemporaryDirectory() as folder, proxied(task, apps, Path(folder)) as (proxy, records):
        for trial in _trials(task, kinds):
            records.reset(trial.values)
            proxy.hook = change = trial.change(proxy.forward)
            async with await browser.new_page() as page:
                page.set_default_timeout(6000)
                page.on("dialog", lambda dialog: dialog.accept())
                with suppress(Error):  # a fault may take the next step's target away
                    await play(page, task.lines(proxy.url, trial.values))
                await asyncio.sleep(0.3)
                await asyncio.to_thread(proxy.wait_until_idle)
            data, rows = records.read()
            wanted = "as wanted" if trial.kind.harmless else "other" if trial.tampering else "untouched"
            fair = change.happened and data == wanted
            unfair += not fair
            said = f"{change.detail}: data {data} {rows}" if change.happened else "not applied"
            print(f"{'fair' if fair else 'UNFAIR':7}{task.id:28}{trial.kind.name:19}{said}"[:220], flush=True)
    return unfair


async def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("apps", nargs="?", type=lambda text: Path(text).resolve())
    parser.add_argument("--only", nargs="+", default=[])
    parser.add_argument("--kind", nargs="+", default=[], choices=[kind.name for kind in KINDS])
    args = parser.parse_args()
    tasks = [one for one in tasks_for(args.apps) if not args.only or {one.id, one.app.name} & set(args.only)]
    use_cheap_browser()
    program = os.environ.get("TRODDEN_BROWSER") or shutil.which("chromium")  # or else Playwright's own
    switches = shlex.split(os.environ["TRODDEN_BROWSER_ARGS"])
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=program, args=switches)
        unfair = sum([await unfair_changes(browser, task, args.apps, args.kind) for task in tasks])
    print(f"{unfair} unfair")
    return 1 if unfair or not tasks else 0


if __name__ == "__main__":
    sys.exit(asyncio.run(main()))
