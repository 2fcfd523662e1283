"""Times the overview of `trodden ui` and of a hub on PostgreSQL, with many made-up tasks and runs.

usage: python -m bench.dashboard [--tasks 10000 --runs 100000] [--samples 40]

"Served" ends with the page's last byte; "drawn" with Chromium's load event or first paint, whichever is later.
"""

import argparse
import asyncio
import random
import statistics
import tempfile
from contextlib import ExitStack, closing
from datetime import date, timedelta
from pathlib import Path

from sqlalchemy import insert, select

from bench.hub_seed import World, form, vocabulary
from tests.services import Hub, Postgres
from trodden_platform.dashboard.app import create_app
from trodden_platform.dashboard.authentication import LaunchKey
from trodden_platform.web import server
from trodden_runner.browser.chromium import Chromium
from trodden_taskgraph.store import tables
from trodden_taskgraph.store.database import Database, now
from trodden_taskgraph.store.home import Home

CONDITIONS = {"healthy": 90, "broken": 3, "down": 1, "needs-person": 1, None: 5}
WARM_UP = 3
TIMES = """async () => {
  await new Promise(done => new PerformanceObserver(done).observe({type: "paint", buffered: true}));
  const [page] = performance.getEntriesByType("navigation"), paints = performance.getEntriesByType("paint");
  return [page.responseEnd, Math.max(page.loadEventStart, ...paints.map(one => one.startTime))];
}"""


def seed_home(home: Home, world: World) -> None:
    """One task is saved, and the rest are copies of its rows."""
    chance, at = random.Random(1), now()
    first = home.tasks.save("task1", form(0), "made up", {})
    ids, copies = range(1, world.tasks + 1), range(2, world.tasks + 1)
    conditions = chance.choices(list(CONDITIONS), list(CONDITIONS.values()), k=world.tasks + 1)
    run = {"version": 1, "job": "", "dry_run": False, "status": "done", "finished_at": at}
    repair = {"id": "", "step_id": "", "source": "local", "reason": "", "at": at}
    with closing(Database(home.path / "trodden.db")) as database, database.transaction(write=True) as connection:
        version = connection.execute(select(tables.versions).filter_by(task_id=first.id)).one()._asdict()
        rows = {
            tables.tasks: [{"id": n, "name": f"task{n}", "head": 1} for n in copies],
            tables.versions: [version | {"task_id": n} for n in copies],
            tables.descriptions: [
                {"task_id": n, "document": {"description": " ".join(chance.choices(vocabulary(), k=8))}} for n in ids
            ],
            tables.health: [
                {"task_id": n, "origin": f"https://site{n % world.sites}.example", "condition": conditions[n]}
                | {"seen_at": at - timedelta(days=15 * chance.random())}
                for n in copies
            ],
            tables.repairs: [repair | {"task_id": n} for n in ids[::20]],
            tables.runs: [
                run | {"id": f"{n:032x}", "task_id": chance.choice(ids), "started_at": at - timedelta(seconds=n)}
                for n in range(world.runs)
            ],
            tables.tallies: [{"day": date.today() - timedelta(days=n), "runs": 100, "done": 97} for n in range(30)],
        }
        for table, made in rows.items():
            connection.execute(insert(table), made)


async def measure(sites: dict[str, str], world: World, samples: int) -> None:
    views = {"first page": "", "last page": f"page={world.tasks // 50}", "a search": f"q={vocabulary()[0]}"}
    print(f"{'ms':<26}{'served p50':>12}{'p95':>6}{'drawn p50':>12}{'p95':>6}")
    async with Chromium() as chromium:
        page = await (await chromium.browser()).new_page()
        for site, entrance in sites.items():
            await page.goto(entrance)
            url = page.url
            for view, query in views.items():
                times = []
                for _ in range(WARM_UP + samples):
                    await page.goto(f"{url}?{query}")
                    times.append(await page.evaluate(TIMES))
                if not await page.locator("main a[href^='/tasks/']").count():
                    raise SystemExit(f"{page.url} lists no task.")
                served, drawn = (statistics.quantiles(one, n=20) for one in zip(*times[WARM_UP:], strict=True))
                print(f"{f'{site}, {view}':<26}{served[9]:>12.0f}{served[18]:>6.0f}{drawn[9]:>12.0f}{drawn[18]:>6.0f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name, default in (("tasks", 10_000), ("runs", 100_000), ("samples", 40)):
        parser.add_argument(f"--{name}", type=int, default=default)
    given = parser.parse_args()
    if given.tasks < 100 or given.samples < 20 or given.runs < 1:
        parser.error("give at least 100 tasks, 20 samples and 1 run")
    world, key = World(given.tasks, given.runs), LaunchKey()
    with ExitStack() as stack:
        home = stack.enter_context(Home(Path(stack.enter_context(tempfile.TemporaryDirectory()))))
        seed_home(home, world)
        world.seed(database := stack.enter_context(Postgres()).ready().create())
        settings = {"TRODDEN_HUB_DATABASE": database, "TRODDEN_HUB_REQUESTS_PER_MINUTE": "100000"}
        hub = stack.enter_context(Hub(settings, "serve")).ready()
        local = stack.enter_context(server.in_background(create_app(home, key, None)))
        asyncio.run(measure({"trodden ui": f"{local}/?token={key.token}", "hub": hub.url}, world, given.samples))


if __name__ == "__main__":
    main()
