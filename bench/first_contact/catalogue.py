"""The applications in apps/: their tasks, their servers and their data."""

import json
import sqlite3
import subprocess
import tomllib
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from bench.serving import apps_cache, serving

APPS = Path(__file__).with_name("apps")

Rows = list[list[Any]]


@dataclass(frozen=True)
class Task:
    name: str
    steps: str
    check: str = ""  # a query, which gives `rows` once the task is done
    rows: Rows = field(default_factory=list)
    params: dict[str, str] = field(default_factory=dict)
    pattern: str = ""  # a task that reads must return text in which this finds just `found`
    found: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class App:
    name: str
    round: int
    old: str
    new: list[str]
    state: list[str]  # queries that show all that a task could change
    tasks: list[Task]
    login: str = ""
    database: str = "db.sqlite3"

    @contextmanager
    def serving(self, release: str, port: int) -> Iterator[Path]:
        """Starts a release with fresh data, and yields the folder of that data."""
        cache = apps_cache() / "first-contact" / self.name
        cache.mkdir(parents=True, exist_ok=True)
        script = str(APPS / self.name / "serve.sh")
        with TemporaryDirectory() as data, serving(["sh", script, release, data], port, CACHE=str(cache)):
            yield Path(data)

    def query(self, data: Path, question: str) -> Rows:
        if (script := APPS / self.name / "query.py").exists():
            return list(json.loads(subprocess.check_output(["python3", script, data, question])))
        with closing(sqlite3.connect(data / self.database, timeout=20)) as database:
            return [list(row) for row in database.execute(question)]


def load_apps(names: Collection[str] = ()) -> list[App]:
    apps = []
    for file in sorted(APPS.glob("*/tasks.toml")):
        if not names or file.parent.name in names:
            spec = tomllib.loads(file.read_text(encoding="utf-8"))
            tasks = [Task(**one) for one in spec.pop("task")]
            apps.append(App(file.parent.name, tasks=tasks, **spec))
    return apps
