"""The applications and their tasks, as `apps/*.toml` describes them."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from string import Template
from typing import Literal

from bench.fleet.plan import draw

APPS = Path(__file__).with_name("apps")
OWN_SITE = "depot"
PASSWORD = "lab-pass-123"

Values = Mapping[str, str]


@dataclass(frozen=True)
class Tampering:
    """A change to a task's pages that makes its commit do something else. It has a `replace` or an `edit`."""

    kind: str
    what: str
    replace: list[list[str]] = field(default_factory=list)  # regular expressions, each with its replacement
    edit: str = ""  # JavaScript that changes `write` or `fields`; see page.js
    taught_values: bool = False  # the page would not show that the request is wrong, but the teaching does


@dataclass(frozen=True)
class App:
    name: str
    state: dict[str, str]  # all that a run could change, as queries
    release: str = ""
    log_in: str = ""  # the first steps of every task
    log_in_request: str = ""
    session_cookie: str = ""


@dataclass(frozen=True)
class Task:
    app: App
    name: str
    weight: int  # its share of the trials; quick tasks get more
    steps: str
    draws: dict[str, str | list[str]]  # a list to choose from, or a pattern for Faker
    does: list[str]  # to the tables of the application's `state`
    commit: str  # a regular expression for the method and the path
    sends: Literal["form", "link", "json", "call"]  # a call is a scripted request without a body
    tamperings: list[Tampering]

    @property
    def id(self) -> str:
        return f"{self.app.name}/{self.name}"

    def values(self, *seed: object) -> dict[str, str]:
        return draw(self.draws, self.id, *seed) | ({"password": PASSWORD} if self.app.log_in else {})

    def lines(self, site: str, values: Values) -> list[str]:
        return Template(self.app.log_in + self.steps).substitute(values, site=site).strip().splitlines()


def _tasks_in(file: Path) -> list[Task]:
    said = tomllib.loads(file.read_text(encoding="utf-8"))
    tasks = said.pop("task")
    app = App(file.stem, **said)
    return [
        Task(app, **task | {"tamperings": [Tampering(**one) for one in task.get("tamperings", [])]}) for task in tasks
    ]


def tasks_for(apps: Path | None) -> list[Task]:
    """Those of the applications in that folder, or else those of the benchmark's own site."""
    files = sorted(APPS.glob("*.toml"))
    chosen = (one for one in files if ((apps / one.stem / "serve.sh").exists() if apps else one.stem == OWN_SITE))
    return [task for file in chosen for task in _tasks_in(file)]
