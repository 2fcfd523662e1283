"""How a run's time and memory grow at ten times the steps, the page's size and the stored runs."""

import statistics
import time
import tracemalloc
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from bench import server
from bench.scale import CARD
from bench.server import Reply, Server
from trodden_runner.browser.chromium import Chromium
from trodden_runner.importers.python import parse_python
from trodden_runner.runs import run
from trodden_runner.runs.request import Request
from trodden_runner.teach import importing
from trodden_taskgraph.store.history.runs import Attempt
from trodden_taskgraph.store.home import Home
from trodden_taskgraph.store.library.experience import KEPT_FOR_A_TASK

ROUNDS = 7
USUAL = {"steps": 10, "elements": 1_000, "stored runs": 1_000}


class Wizard(Server):
    """A form of one field to a page, among cards."""

    def __init__(self, pages: int, elements: int) -> None:
        super().__init__()
        self._pages, self._cards = pages, "".join(map(CARD.format, range(elements // 10)))

    def answer(self, request: server.Request) -> Reply:
        self.requests.clear()
        if request.method == "POST":
            return Reply("<h1>Thanks</h1><p role=status>Your answers were saved.</p>")
        page = int(number) if (number := request.path.strip("/")).isdecimal() else 1
        method, button = ("post", "Save") if page == self._pages else ("get", "Next")
        form = f"<form method={method} action=/{page + 1}><label>Answer <input name=a></label><button>{button}</button>"
        return Reply(f"<!doctype html><h1>Survey</h1>{form}</form>{self._cards}")

    def script(self) -> str:
        page = " page.get_by_label('Answer').fill('Yes, gladly')\n page.locator('form button').click()\n"
        return f"def test(page):\n page.goto('{self.url}/')\n" + page * self._pages


@contextmanager
def _home() -> Iterator[Home]:
    with TemporaryDirectory() as folder, Home(Path(folder)) as home:
        yield home


def _fill(home: Home, count: int) -> None:
    """With copies of the latest run, and of what the predictor kept of it."""
    task, examples = home.tasks.get("task"), home.experience.newest(words=True)
    for number in range(count):
        home.runs.start(run_id := f"{number:032}", task, "job", dry_run=False)
        home.runs.record(run_id, [Attempt(step, "done") for step in range(1, len(task.version.body) + 1)], "done")
    home.experience.add(examples * min(count, KEPT_FOR_A_TASK), task.id)


async def _measure(chromium: Chromium, sizes: dict[str, int]) -> tuple[float, float]:
    """Seconds, and the megabytes that Python allocates at its peak."""
    with Wizard(sizes["steps"] // 2, sizes["elements"]) as site, _home() as home:
        draft = await importing.run_script(chromium, parse_python(site.script()), {}, lambda _: None)
        home.tasks.save("task", draft.version, "taught", draft.defaults)

        async def timed() -> float:
            began = time.perf_counter()
            result = await run.run_task(home, chromium, Request("task", hub=None))
            assert result.ok and not result.repairs, result
            return time.perf_counter() - began

        await timed()
        _fill(home, sizes["stored runs"])
        seconds = statistics.median([await timed() for _ in range(ROUNDS)])
        tracemalloc.start()
        await timed()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    return seconds, peak / 2**20


async def growth() -> str:
    async with Chromium() as chromium:
        seconds, megabytes = await _measure(chromium, USUAL)
        lines = [f"{USUAL}: {seconds:.2f} s, {megabytes:.1f} MB"]
        for what, size in USUAL.items():
            slower, larger = await _measure(chromium, USUAL | {what: size * 10})
            times, memory = f"{slower:.2f} s ({slower / seconds:.1f}x)", f"{larger:.1f} MB ({larger / megabytes:.1f}x)"
            lines.append(f"  {size * 10:,} {what}: {times}, {memory}")
    return "\n".join(lines)
