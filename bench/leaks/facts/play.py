"""Plays one scene through the command line, and sorts what reached the hub."""

import csv
import json
import os
import re
import subprocess
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from string import Template
from typing import Any

from bench.leaks.facts.parameters import changed_parameters
from bench.leaks.facts.scenes import SECOND, TEACHER, USERS, Fact, Scene
from bench.leaks.facts.site import PASSWORD, Site
from bench.leaks.recorded import Hub
from bench.serving import TRODDEN
from trodden_runner.hub.transport import Address

ACCOUNTS = ("teacher", "second")
TYPED, APPROVED, UNPRINTED, REPORTED = KINDS = ("typed", "approved", "unprinted", "reported")
SCRIPT = """from playwright.sync_api import sync_playwright

with sync_playwright() as playwright:
    page = playwright.chromium.launch().new_page()
"""
COMMAND_SECONDS = 120


@dataclass
class Outcome:
    scene: Scene
    counts: Counter[str] = field(default_factory=Counter)
    planted: set[Fact] = field(default_factory=set)
    left: dict[str, set[Fact]] = field(default_factory=lambda: {kind: set() for kind in KINDS})
    notes: list[str] = field(default_factory=list)


def _options(values: dict[str, str]) -> list[str]:
    return [f"--param={name}={value}" for name, value in values.items()]


def _rows(hub: Hub) -> set[tuple[str, str]]:
    return {(table, json.dumps(row)) for table, rows in hub.tables().items() for row in rows}


class Player:
    def __init__(self, site: Site, hub: Hub, addresses: list[Address], folder: Path) -> None:
        self.site, self.scene, self.hub, self.addresses, self.folder = site, site.scene, hub, addresses, folder
        self.outcome = Outcome(self.scene)
        self._tasks = (self.scene.name, f"{ACCOUNTS[TEACHER]}/{self.scene.name}")
        self._added: dict[str, str] = {}  # the second user's values for the parameters that publishing made
        self._wire, self._rows = len(hub.wire), _rows(hub)

    def play(self) -> Outcome:
        scene, counts, left = self.scene, self.outcome.counts, self.outcome.left
        printed, publication = "", []
        if self._teach():
            counts["taught"] += 1
            taught = self._export(TEACHER)
            done = self._trodden(TEACHER, "publish", scene.name, "--yes", "--visibility", "public")
            printed, publication = done.stdout + done.stderr, self._arrived("publication")
            counts["published"] += done.returncode == 0
            if done.returncode == 0 and self._trodden(SECOND, "pull", self._tasks[SECOND], "--yes").returncode == 0:
                self._use(taught)
        reports = self._arrived("reports")
        counts["repairs"] = sum(one.get("table") == "repairs" for one in reports)
        seen, published, reported = scene.find(printed), scene.find(publication), scene.find(reports)
        left[TYPED] = {fact for fact, _ in published | reported if fact.typed}
        left[UNPRINTED] = {fact for fact, _ in published - seen if not fact.typed}
        left[APPROVED] = {fact for fact, _ in published if not fact.typed} - left[UNPRINTED]
        left[REPORTED] = {fact for fact, _ in reported - published}
        received = [text.replace("+", " ") for one in self.site.requests for text in (one.target, one.body)]
        self.outcome.planted = {fact for fact, _ in scene.find([received, self.site.served])}
        return self.outcome

    def _arrived(self, name: str) -> list[dict[str, Any]]:
        """The hub's requests, and its new or changed rows, since the last call."""
        rows = _rows(self.hub)
        arrived = [vars(sent) for sent in self.hub.wire[self._wire :]]
        arrived += [{"table": table, "row": json.loads(row)} for table, row in sorted(rows - self._rows)]
        self._wire, self._rows = len(self.hub.wire), rows
        (self.folder / f"{name}.json").write_text(json.dumps(arrived, indent=1, ensure_ascii=False), "utf-8")
        return arrived

    def _trodden(self, user: int, *words: str) -> subprocess.CompletedProcess[str]:
        self.site.user = user
        url, token = self.addresses[user].url, self.addresses[user].token or ""
        settings = {"HOME": str(self.folder / ACCOUNTS[user]), "HUB": url, "TOKEN": token, "SECRET_PASSWORD": PASSWORD}
        environment = os.environ | {f"TRODDEN_{name}": value for name, value in settings.items()}
        try:
            done = subprocess.run(
                [*TRODDEN, *words],
                env=environment,
                cwd=self.folder,
                input="",
                capture_output=True,
                text=True,
                timeout=COMMAND_SECONDS,
            )
        except subprocess.TimeoutExpired:
            done = subprocess.CompletedProcess(words, 1, "", "It timed out.")
        with (self.folder / "commands.log").open("a", encoding="utf-8") as log:
            log.write(f"$ {ACCOUNTS[user]}: {' '.join(words)} -> {done.returncode}\n{done.stdout}{done.stderr}\n")
        if done.returncode:
            stop = re.search(r'"kind": "([\w-]+)"', done.stdout)
            when = " after the change" if self.site.changed else ""
            self.outcome.notes.append(f"{ACCOUNTS[user]}'s {words[0]}{when}: {stop[1] if stop else 'failed'}")
        return done

    def _import(self, user: int, name: str, path: str, steps: list[str], values: dict[str, str]) -> bool:
        calls = "".join(f"    page.{step}\n" for step in [f'goto("$site{path}")', *steps])
        file = self.folder / f"{name}.py"
        known = self.scene.shown_to(user) | values | {"site": self.site.url}
        file.write_text(SCRIPT + Template(calls).substitute(known), "utf-8")
        return self._trodden(user, "import", file.name, "--name", name, "--yes", *_options(values)).returncode == 0

    def _teach_other(self, user: int) -> None:
        if other := self.scene.other:
            steps = ['get_by_role("textbox").fill("$other")', 'get_by_role("button").click()']
            self._import(user, "side-task", "/other", steps, {"other": other["values"][user]})

    def _teach(self) -> bool:
        scene, steps, (values, *earlier, _) = self.scene, self.scene.steps, self.scene.rounds(TEACHER)
        if scene.login:
            user, password, button = scene.login["labels"]
            fills = [f'get_by_label("{user}").fill("$username")', f'get_by_label("{password}").fill("$password")']
            steps = [*fills, f'get_by_role("button", name="{button}").click()', *steps]
            values = values | {"password": PASSWORD}
        self._teach_other(TEACHER)
        if taught := self._import(TEACHER, scene.name, "/login" if scene.login else "/", steps, values):
            for one in earlier:
                self._run(TEACHER, _options(one))
        return taught

    def _use(self, taught: Any) -> None:
        self._teach_other(SECOND)
        self._added, renamed = changed_parameters(self.scene, taught, self._export(SECOND))
        if self._added:
            self.outcome.notes.append(f"parameters that publishing made: {', '.join(self._added)}")
        *earlier, last = [
            {renamed.get(name, name): value for name, value in one.items()} for one in self.scene.rounds(SECOND)
        ]
        if self.scene.batch:
            with (self.folder / "rows.csv").open("w", newline="", encoding="utf-8") as file:
                csv.writer(file).writerows([list(earlier[0]), *(row.values() for row in earlier)])
        for options in [["--rows", "rows.csv"]] if self.scene.batch else map(_options, earlier):
            self._run(SECOND, options)
        self.site.changed = True
        # Whoever meets the change first proposes the repair, so the users take turns from scene to scene.
        for user in USERS if len(self.scene.name) % 2 else reversed(USERS):
            self._run(user, _options(last if user == SECOND else self.scene.rounds(TEACHER)[-1]))

    def _run(self, user: int, options: list[str]) -> None:
        added = _options(self._added) if user == SECOND else []
        done = self._trodden(user, "run", self._tasks[user], "--json", *options, *added)
        worked = done.returncode == 0
        self.outcome.counts.update({"runs": 1, "succeeded": int(worked), "by second": int(worked and user == SECOND)})

    def _export(self, user: int) -> Any:
        return json.loads(self._trodden(user, "export", self._tasks[user], "--format", "json").stdout or "{}")
