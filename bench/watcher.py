"""Does a watcher's memory stay flat? Runs many checks in one process, and weighs it and its browser as it goes.

usage: python -m bench.watcher [--checks 500]

Linux only: it reads the proportional set sizes from /proc.
"""

import argparse
import asyncio
import os
import statistics
import tempfile
from pathlib import Path

from bench.memory import weigh
from bench.server import Reply, Request, Server
from trodden_runner.browser.pool import Browsers
from trodden_runner.importers.python import parse_python
from trodden_runner.teach import importing
from trodden_runner.watch.watcher import Plan, Watcher
from trodden_taskgraph.store.home import Home

PAGE = "<h1>Notes</h1><form method=post><label>Note <input name=note></label><button>Save</button></form>"
STEPS = "def test(page):\n page.goto({!r})\n page.get_by_label('Note').fill('hello')\n page.get_by_text('Save').click()"
STRETCH = 100


class Notes(Server):
    def answer(self, request: Request) -> Reply:
        self.requests.clear()  # or the site's own record would grow in this process
        return Reply(PAGE if request.method == "GET" else "<p role=status>Saved.</p>")


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--checks", type=int, default=500)
    checks = parser.parse_args().checks
    with Notes() as site, tempfile.TemporaryDirectory() as folder, Home(Path(folder)) as home:
        async with Browsers(1) as browsers:
            async with browsers.lend() as chromium:
                draft = await importing.run_script(chromium, parse_python(STEPS.format(site.url)), {}, lambda _: None)
            home.tasks.save("note", draft.version, "taught", draft.defaults)
            watcher, weights = Watcher(home, browsers, Plan(site_gap_seconds=0)), []
            print("checks   watcher MB   browser MB   (medians)")
            for done in range(1, checks + 1):
                (status,) = await watcher.once()
                assert status.last and status.last.state == "ok", status
                if done % 5 == 1:
                    weights.append(weigh(os.getpid()))
                if done % STRETCH == 0 or done == checks:
                    own, browser = map(statistics.median, zip(*weights, strict=True))
                    print(f"{done:>6}   {own:>10.1f}   {browser:>10.0f}", flush=True)
                    weights.clear()


if __name__ == "__main__":
    asyncio.run(main())
