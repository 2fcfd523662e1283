"""The breaks in breaks.toml: their scripts, their users' values, and what a right run does to the data."""

import tomllib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from string import Template

from bench.first_contact.catalogue import App, load_apps
from bench.fleet.judging import State
from bench.fleet.plan import Values, draw


@dataclass(frozen=True)
class Break:
    name: str
    app: App
    lines: list[str]  # the task's script on the old release, a line for each step
    taught: dict[str, str]
    draws: dict[str, str]
    shows: dict[str, str] = field(default_factory=dict)
    by_hand: list[int] = field(default_factory=list)
    state: list[str] = field(default_factory=list)
    removes: list[list[str]] = field(default_factory=list)
    adds: list[list[str]] = field(default_factory=list)

    def users_values(self) -> Iterator[dict[str, str]]:
        """Always the same sequence. No value is part of another, so that each names just one record."""
        used = list(self.taught.values())
        for seed in count():
            values = draw(self.draws, self.name, seed)
            texts = [one for one in values.values() if not one.isdigit()]
            if not any(one in other or other in one for one in texts for other in used if not other.isdigit()):
                used += texts
                yield values

    def script(self, values: Values) -> list[list[str]]:
        """Each step as a person with these values does it on the newer release."""
        steps = []
        for number, line in enumerate(self.lines, 1):
            for name, taught in self.taught.items():
                line = line.replace(f"'{taught}", f"'${name}")
            text = self.shows.get(str(number), line if line.startswith("page.") else "")
            steps.append(Template(text).substitute(values).strip().splitlines())
        return steps

    def state_of(self, data: Path) -> State:
        rows = (row for query in self.state or self.app.state for row in self.app.query(data, query))
        return {"rows": Counter(tuple(map(str, row)) for row in rows)}

    def wanted(self, before: State, values: Values) -> State:
        removed, added = (
            Counter[tuple[object, ...]](tuple(Template(cell).substitute(values) for cell in row) for row in rows)
            for rows in (self.removes, self.adds)
        )
        assert removed <= before["rows"], f"{self.name}: the user's record {list(removed)} is not there"
        return {"rows": before["rows"] - removed + added}


def load_breaks() -> dict[str, Break]:
    apps, breaks = {app.name: app for app in load_apps()}, {}
    for name, spec in tomllib.loads(Path(__file__).with_name("breaks.toml").read_text(encoding="utf-8")).items():
        app_name, task_name = name.split("/")
        app = apps[app_name]
        (task,) = (one for one in app.tasks if one.name == task_name)
        breaks[name] = Break(name, app, f"{app.login.strip()}\n{task.steps.strip()}".splitlines(), **spec)
    return breaks
