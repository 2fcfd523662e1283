"""Plays one application's tasks: plants people, teaches, publishes, and has others pull and run."""

import json
import os
import re
import subprocess
import sys
import textwrap
import tomllib
from contextlib import ExitStack
from dataclasses import asdict, dataclass, field
from itertools import cycle
from pathlib import Path
from string import Template
from typing import Any

from bench.leaks.people import People, Person
from bench.leaks.recorded import Hub, Sent
from bench.leaks.search import Value
from bench.leaks.witness import Witness
from bench.serving import apps_cache, serving_release
from trodden.demo.community import Member
from trodden_runner.importers.sources import read_file
from trodden_runner.ports import Unattended
from trodden_runner.runs import run
from trodden_runner.runs.request import Request
from trodden_runner.teach import importing
from trodden_taskgraph.errors import TroddenError
from trodden_taskgraph.format import taskfile
from trodden_taskgraph.store.home import Home

SITES = Path(__file__).with_name("sites")
USERS = ("teacher", "second", "third")  # the second runs on the teacher's release, the third on newer ones
ROLES = ("me", "new", "pick", "seen")
CROWD = 18
SCRIPT = "from playwright.sync_api import Page\n\n\ndef test_task(page: Page) -> None:\n%s\n"

Cast = dict[str, str]


@dataclass(frozen=True)
class Taught:
    stage: str
    name: str
    export: dict[str, Any]
    defaults: dict[str, str]
    seeded: str  # a pattern for the application's own sample records
    shared: dict[str, str]  # the teacher's value for each parameter of the published task
    cast: Cast


@dataclass
class Record:
    """What happened. `tally` judges it."""

    typed: set[Value] = field(default_factory=set)
    shown: set[Value] = field(default_factory=set)
    taught: dict[str, Taught] = field(default_factory=dict)
    wire: list[tuple[str, str, Sent]] = field(default_factory=list)  # with the stage and the task
    runs: list[tuple[str, str, int]] = field(default_factory=list)  # the user, the status and the repairs
    failures: list[str] = field(default_factory=list)


def _fill(text: str, cast: Cast) -> str:
    return Template(text).substitute(cast)


def _recast(text: str, old: Cast, new: Cast) -> str:
    """The same value as another user would give it."""
    swaps = {old[key]: new[key] for key in old}
    return re.sub("|".join(map(re.escape, sorted(swaps, key=len, reverse=True))), lambda one: swaps[one[0]], text)


class Play:
    def __init__(self, people: People, witness: Witness, hub: Hub, folder: Path, port: int) -> None:
        self.record, self._wordy = Record(), cycle((True, False))
        self._people, self._witness, self._hub, self._folder, self._port = people, witness, hub, folder, port
        self._addresses = {user: hub.add_user(user) for user in USERS}

    async def application(self, app: Path) -> None:
        spec = tomllib.loads((SITES / f"{app.name}.toml").read_text(encoding="utf-8"))
        for release in spec["releases"]:
            stage = f"{app.name}-{release}"
            with serving_release(app.parent, app.name, release, self._port), ExitStack() as stack:
                casts = self._plant(app.name, release, spec.get("settings"))
                teacher, second, third = (
                    Member(user, stack.enter_context(Home(self._folder / stage / user)), self._addresses[user])
                    for user in USERS
                )
                for task in spec["task"]:
                    if release in task.get("repaired", ()):
                        await self._run(third, f"{app.name}-{task['on'][0]}-{task['name']}", casts["third"], stage)
                    if release in task["on"]:
                        await self._teach(teacher, spec, task, casts["teacher"], stage)
                        await self._run(second, f"{stage}-{task['name']}", casts["second"], stage)

    def _plant(self, app: str, release: str, settings: str | None) -> dict[str, Cast]:
        # Chance alone would seldom put the hardest names where tasks keep the most, so every other cast gets them.
        casts = [
            {role: self._people.one(role == "me", wordy and role in ("me", "seen")) for role in ROLES}
            for _, wordy in zip(USERS, self._wordy, strict=False)
        ]
        crowd = [self._people.one() for _ in range(CROWD)]
        python = apps_cache() / "venv" / f"{app}-{release}" / "bin" / "python" if settings else sys.executable
        subprocess.run(
            [python, "-c", (SITES / f"{app}.py").read_text(encoding="utf-8")],
            input=json.dumps({"casts": casts, "crowd": crowd}, default=asdict).encode(),
            cwd=apps_cache() / "run" / f"{app}-{self._port}",
            env=os.environ | {"DJANGO_SETTINGS_MODULE": settings or "", "SKIN": release},
            check=True,
        )
        # Each of these three has a tag with their e-mail address, and the first two an image with their name.
        others = (crowd[0], crowd[5], crowd[10])
        return {user: self._cast(one | {"other": other}) for user, one, other in zip(USERS, casts, others, strict=True)}

    def _cast(self, people: dict[str, Person]) -> Cast:
        (self._folder / f"{people['new'].file}.txt").write_text("Text")
        cast = {f"{role}_{kind}": text for role, person in people.items() for kind, text in asdict(person).items()}
        return cast | {"site": f"http://127.0.0.1:{self._port}", "folder": str(self._folder)}

    async def _teach(self, user: Member, spec: dict[str, Any], task: dict[str, Any], cast: Cast, stage: str) -> None:
        name, steps = f"{stage}-{task['name']}", spec.get("login", "") + task["steps"]
        file = self._folder / f"{name}.py"
        file.write_text(SCRIPT % textwrap.indent(_fill(steps, cast), "    "), encoding="utf-8")
        named = {key: _fill(text, cast) for key, text in task.get("params", {}).items()}
        doing = "teach"
        try:
            script = read_file(file)
            assert not isinstance(script, taskfile.TaskFile)
            values = await importing.script_values(script, named, Unattended())
            script = importing.anchored(script, values, None, self._folder)
            draft = await importing.run_script(self._witness, script, values, lambda _: None)
            stored = user.home.tasks.save(name, draft.version, "taught by import", draft.defaults)
            export = taskfile.dump(name, stored.version)
            file.with_suffix(".json").write_text(export, encoding="utf-8")
            taught = Taught(stage, name, json.loads(export), dict(stored.defaults), spec["seeded"], {}, cast)
            self.record.taught[name], doing = taught, "publish"
            await user.publish(name, description=_fill(task.get("description", ""), cast))
            link = user.home.links.get(stored.id)
            assert link
            secrets = {
                one.name: cast["me_password" if "login" in spec else "me_token"] for one in draft.version.secrets
            }
            given = {link.names.renamed.get(key, key): text for key, text in {**stored.defaults, **secrets}.items()}
            taught.shared.update(given | dict(link.names.lifted))
        except TroddenError as error:
            self.record.failures.append(f"could not {doing} {name}: {error}")
            print(f"FAILED  {self.record.failures[-1]}", flush=True)
        self._observe(stage, name, named)

    async def _run(self, user: Member, name: str, cast: Cast, stage: str) -> None:
        if not (taught := self.record.taught.get(name)) or not taught.shared:
            return
        params = {key: _recast(text, taught.cast, cast) for key, text in taught.shared.items()}
        status, repairs, why = "failed", 0, ""
        try:
            task = await user.pull(f"teacher/{name}")
            result = await run.run_task(user.home, self._witness, Request(task.name, params, hub=user.address))
            status, repairs = result.status, len(result.repairs)
            if result.error:
                why = " ".join(result.error.message.splitlines()[:3])
        except TroddenError as error:
            why = str(error)
        self.record.runs.append((user.name, status, repairs))
        print(f"{status:13}{user.name:7}on {stage:21}{name:38}{repairs} repairs {why}", flush=True)
        self._observe(stage, name, params)

    def _observe(self, stage: str, name: str, params: dict[str, str]) -> None:
        values = self._people.values
        shown = self._witness.take("shown", values)
        # A value that only picks a link was still typed, on the command line.
        given = {value for value in shown if any(value.text in text for text in params.values())}
        self.record.typed |= self._witness.take("typed", values) | given
        self.record.shown |= shown
        self.record.wire += [(stage, name, sent) for sent in self._hub.wire[len(self.record.wire) :]]
