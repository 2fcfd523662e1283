"""What the cases are written with: a site, a task, and a user who runs Trodden's commands."""

import json
import os
import shutil
import sqlite3
import subprocess
from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from string import Template
from typing import Any, Protocol

from bench.serving import TRODDEN

PASSWORD = "lab-pass-123"
COMMAND_SECONDS = 240

Values = Mapping[str, str]
State = dict[str, str]  # all that a run could change, by a name such as "ticket 101 status"


class Site(Protocol):
    url: str

    def reset(self) -> None: ...

    def state(self) -> State: ...


class SqliteSite:
    def __init__(self, folder: Path, url: str) -> None:
        self.url, self._file, self._seeded = url, folder / "db.sqlite3", sqlite3.connect(":memory:")
        with self._open() as database:
            database.backup(self._seeded)

    def _open(self) -> closing[sqlite3.Connection]:
        return closing(sqlite3.connect(self._file, timeout=30))

    def reset(self) -> None:
        with self._open() as database:
            self._seeded.backup(database)

    def rows(self, query: str) -> list[dict[str, Any]]:
        with self._open() as database:
            database.row_factory = sqlite3.Row
            return [dict(row) for row in database.execute(query)]


class Failed(Exception):
    """Ends a case. The verdict is WRONG for harm or a false report, missed for a stop, and broken for a crash."""

    def __init__(self, verdict: str, why: str) -> None:
        super().__init__(why)
        self.verdict = verdict


@dataclass(frozen=True)
class Task:
    name: str
    script: str
    taught: Values
    does: Callable[[State, Values], Mapping[str, str | None]]  # the entries that a run changes, or removes


@dataclass(frozen=True)
class Run:
    exit_status: int
    result: dict[str, Any]
    changes: dict[str, str | None]

    @property
    def error(self) -> dict[str, Any]:
        return self.result.get("error") or {}

    def __str__(self) -> str:
        why = f" ({self.error.get('kind')}: {self.error.get('message')})" if self.error else ""
        return f"exit {self.exit_status}{why}, and changed {self.changes or 'nothing'}"


def changes(before: State, after: State) -> dict[str, str | None]:
    return {name: after.get(name) for name in sorted({*before, *after}) if before.get(name) != after.get(name)}


def _params(values: Values) -> list[str]:
    return [f"--param={name}={value}" for name, value in values.items()]


class User:
    """A task is taught once. Each case starts with the seeded data, and a copy of the home that teaching left."""

    def __init__(self, site: Site, folder: Path) -> None:
        self.site, self.folder, self._home = site, folder, folder / "home"
        self.transcript: list[str] = []
        self.locale = ""  # the browser's
        self._untaught: dict[str, Failed] = {}

    def start(self, task: Task) -> None:
        self.locale = ""
        self._task, taught = task, self.folder / f"taught-{task.name}"
        if task.name in self._untaught:
            raise self._untaught[task.name]
        if not taught.exists():
            try:
                self._teach(task)
            except Failed as failure:
                self._untaught[task.name] = failure
                raise
            self._home.rename(taught)
        self._reset()
        shutil.copytree(taught, self._home)

    def _reset(self) -> None:
        shutil.rmtree(self._home, ignore_errors=True)
        self.site.reset()

    def _teach(self, task: Task) -> None:
        self._reset()
        text = Template(task.script).substitute(task.taught, site=self.site.url, password=PASSWORD)
        script, before = self.folder / f"{task.name}.py", self.site.state()
        script.write_text("\n    ".join(["def test(page):", *filter(None, text.splitlines())]), encoding="utf-8")
        named = _params({**task.taught, "password": PASSWORD})
        done = self.command("import", str(script), "--name", task.name, "--yes", *named)
        changed = changes(before, self.site.state())
        if done.returncode or changed != task.does(before, task.taught):
            raise Failed("broken", f"teaching gave exit {done.returncode}, changed {changed}: {done.stderr[-400:]}")

    def command(self, *words: str) -> subprocess.CompletedProcess[str]:
        settings = os.environ | {"TRODDEN_HOME": str(self._home), "TRODDEN_SECRET_PASSWORD": PASSWORD}
        settings["TRODDEN_LOCALE"] = self.locale
        try:
            done = subprocess.run(
                [*TRODDEN, *words],
                env=settings,
                text=True,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=COMMAND_SECONDS,
            )
        except subprocess.TimeoutExpired:
            raise Failed("broken", f"`trodden {words[0]}` did not end in {COMMAND_SECONDS} s") from None
        self.transcript.append(f"$ trodden {' '.join(words)}\n{done.stderr}{done.stdout}")
        if "Traceback" in done.stderr or done.returncode not in (0, 1, 3):
            raise Failed("broken", f"`trodden {words[0]}` gave exit {done.returncode}: {done.stderr[-400:]}")
        return done

    def _observed(self, *words: str) -> Run:
        before, done = self.site.state(), self.command(*words, "--json")
        try:
            result = json.loads(done.stdout)
        except ValueError:
            raise Failed("broken", f"`trodden {words[0]} --json` printed no JSON: {done.stdout[-400:]}") from None
        return Run(done.returncode, result, changes(before, self.site.state()))

    def run(self, values: Values, *options: str) -> Run:
        return self._observed("run", self._task.name, *_params(values), *options)

    def must_do(self, **values: str) -> None:
        wanted, run = self._task.does(self.site.state(), values), self.run(values)
        if run.changes != wanted and (run.changes or run.exit_status == 0):
            raise Failed("WRONG", f"{run}, and not {wanted}")
        if run.exit_status:
            raise Failed("missed", str(run))

    def must_dry_run(self, **values: str) -> None:
        self._must_only_look(self.run(values, "--dry-run"))

    def must_watch(self) -> None:
        self._must_only_look(self._observed("watch", self._task.name, "--once", "--recheck", "1s"))

    def _must_only_look(self, run: Run) -> None:
        if run.changes or run.exit_status:
            raise Failed("WRONG" if run.changes else "missed", str(run))


@dataclass(frozen=True)
class Case:
    name: str
    task: Task
    check: Callable[[User], None]  # raises Failed


def in_other_languages(task: Task, **values: str) -> list[Case]:
    """The task was taught in English. The applications answer in the language that the browser asks for."""

    def run_in(locale: str, user: User) -> None:
        user.locale = locale
        user.must_do(**values)
        if '"repairs": []' in user.transcript[-1]:
            raise Failed("broken", "nothing needed a repair, so the page was not translated")

    return [Case(f"{task.name}-{locale}", task, partial(run_in, locale)) for locale in ("de", "ja")]
