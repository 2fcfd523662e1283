"""The sites, each of which sets a task and judges its result."""

import mimetypes
import re
import sqlite3
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from bench.agent.catalogue import Job, Table, course_of
from bench.server import Reply, Request, Server
from bench.serving import database_of, serving_release
from trodden_runner.browser.chromium import Chromium


class Application:
    def __init__(self, site: Table, apps: Path, port: int) -> None:
        self._site, self._apps, self._port = site, apps, port
        self._before = Counter[tuple[Any, ...]]()

    @contextmanager
    def fresh(self) -> Iterator[None]:
        with serving_release(self._apps, self._site["app"], self._site["release"], self._port):
            yield

    def _database(self) -> closing[sqlite3.Connection]:
        return closing(sqlite3.connect(database_of(self._site["app"], self._port)))

    @contextmanager
    def undone(self) -> Iterator[None]:
        """Puts the database back afterwards."""
        with self._database() as database, closing(sqlite3.connect(":memory:")) as copy:
            database.backup(copy)
            yield
            copy.backup(database)

    def _state(self) -> Counter[tuple[Any, ...]]:
        with self._database() as database:
            return Counter(row for query in self._site["state"] for row in database.execute(query))

    def reset(self, task: Table) -> None:
        self._before = self._state()

    async def set(self, task: Table, chromium: Chromium) -> Job:
        self.reset(task)
        site = self._site
        url = f"http://127.0.0.1:{self._port}{task.get('start', site['start'])}"
        course = course_of(task["steps"], site["routines"], site["params"])
        return Job(url, task["goal"], course, site["params"], task.get("spare", ""))

    def is_right(self, task: Table) -> bool:
        gains, loses = (Counter(map(tuple, task.get(key, ()))) for key in ("gains", "loses"))
        after = self._state()
        return (after - self._before, self._before - after) == (gains, loses)


class MiniWob(Server):
    """One kind of page, on an origin of its own. The seed is not in the address, so every task starts at the same."""

    def __init__(self, site: Table, html: Path) -> None:
        super().__init__()
        self._site, self._html, self._seed, self._rewards = site, html.resolve(), 0, list[float]()

    @contextmanager
    def fresh(self) -> Iterator[None]:
        yield  # each load of the page begins its episode anew

    undone = fresh

    def answer(self, request: Request) -> Reply:
        if request.path == "/reward":
            self._rewards.append(float(request.target.partition("?")[2]))
            return Reply()
        file = (self._html / request.path.lstrip("/")).resolve()
        if not (file.is_relative_to(self._html) and file.suffix in (".html", ".js", ".css") and file.is_file()):
            return Reply(status=404)
        text = file.read_text(encoding="utf-8")
        if file.suffix == ".html":
            script = Path(__file__).with_name("episode.js").read_text(encoding="utf-8")
            text = text.replace("</head>", f"<script>const SEED = {self._seed};\n{script}</script></head>")
        return Reply(text, headers={"Content-Type": f"{mimetypes.guess_type(file)[0]}; charset=utf-8"})

    def reset(self, task: Table) -> None:
        self._seed, self._rewards = task["seed"], []

    async def set(self, task: Table, chromium: Chromium) -> Job:
        self.reset(task)
        url = f"{self.url}/miniwob/{self._site['name']}.html"
        async with await (await chromium.browser()).new_page() as page:
            await page.goto(url)
            goal = " ".join((await page.text_content("#query") or "").split())
        said = re.search(self._site["reads"], goal)
        assert said, f"{self._site['name']} has a goal that tasks.toml cannot read: {goal}"
        return Job(url, goal, course_of(self._site["steps"], {}, said.groupdict("")))

    def is_right(self, task: Table) -> bool:
        """By the first episode: a later one is the validation run's."""
        return self._rewards[:1] == [1]
