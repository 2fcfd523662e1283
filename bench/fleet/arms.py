"""The ways of doing the tasks that are compared."""

import textwrap
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Protocol

from playwright.async_api import Error

from bench.fleet.person import ScriptedPerson
from bench.fleet.plan import App, Job, Values, Visit
from bench.fleet.playing import play
from trodden.demo.community import Community, Member
from trodden_runner.browser.chromium import Chromium
from trodden_runner.importers.python import parse_python
from trodden_runner.ports import Unattended
from trodden_runner.runs.request import Request, WatcherCheck
from trodden_runner.runs.run import run_task
from trodden_runner.teach import importing
from trodden_taskgraph.format.version import Version

ARMS = ("frozen", "mended", "alone", "crowd", "watchers")
SCRIPT_PATIENCE_MS = 5_000
OWNER = "teacher"


@dataclass
class Done:
    succeeded: bool
    why: str = ""
    answers: list[str] = field(default_factory=list)
    repairs: list[str] = field(default_factory=list)  # the source of each
    model_calls: int = 0


class Arm(Protocol):
    async def teach(self, job: Job, values: Values) -> None: ...

    async def run(self, visit: Visit, release: str, values: Values) -> Done: ...


class Script:
    """With `mending`, a person mends it on the evening of the day that it first fails, and everyone has that."""

    def __init__(self, app: App, chromium: Chromium, mending: bool) -> None:
        self._chromium, self._mending = chromium, mending
        self._written_for = {job.name: app.releases[0] for job in app.jobs}
        self._mends: dict[str, tuple[int, str]] = {}  # the day, and the release that it failed on

    async def teach(self, job: Job, values: Values) -> None:
        await self._play(job, values)

    async def _play(self, job: Job, values: Values) -> None:
        async with await (await self._chromium.browser()).new_page() as page:
            page.set_default_timeout(SCRIPT_PATIENCE_MS)
            page.on("dialog", lambda dialog: dialog.accept())
            await play(page, (line for step in job.script(self._written_for[job.name], values) for line in step))
            await page.wait_for_load_state("networkidle")

    async def run(self, visit: Visit, release: str, values: Values) -> Done:
        name = visit.job.name
        if name in self._mends and self._mends[name][0] < visit.day:
            self._written_for[name] = self._mends.pop(name)[1]
        try:
            await self._play(visit.job, values)
        except Error as error:
            return Done(False, " ".join(error.message.split())[:200])
        return Done(True)

    def failed(self, visit: Visit, release: str) -> bool:
        """Whether that sets the person to work. They hear of every failure, even a silent one."""
        news = self._mending and visit.job.name not in self._mends
        if news:
            self._mends[visit.job.name] = (visit.day, release)
        return news


async def teach(chromium: Chromium, teacher: Member, name: str, source: str, named: Values) -> Version:
    """And publish."""
    script, values = await importing.prepared(parse_python(source), named, {}, None, Path(), Unattended())
    draft = await importing.run_script(chromium, script, values, lambda _: None)
    teacher.home.tasks.save(name, draft.version, "taught by import", draft.defaults)
    await teacher.publish(name, visibility="public")
    return draft.version


def given_to_pulled(teacher: Member, name: str, values: Values) -> dict[str, str]:
    """Publishing may rename a parameter, or make one of a word that the site shows to everyone."""
    task = teacher.home.tasks.get(name)
    link = teacher.home.links.get(task.id)
    assert link
    own = {one.name: values.get(one.name) or task.defaults[one.name] for one in task.version.parameters}
    return {link.names.renamed.get(key, key): value for key, value in own.items()} | dict(link.names.lifted)


class Trodden:
    """The teacher publishes, and is not heard from again. Without `sharing`, nobody talks to the hub after pulling."""

    def __init__(self, app: App, chromium: Chromium, community: Community, sharing: bool) -> None:
        self._app, self._chromium, self._community, self._sharing = app, chromium, community, sharing
        self._teacher, self._members = community.join(OWNER), dict[str, Member]()

    async def teach(self, job: Job, values: Values) -> None:
        steps = job.script(self._app.releases[0], values)
        body = textwrap.indent("\n".join(line for step in steps for line in step), "    ")
        named = {name: value for name, value in values.items() if name != "site"}
        taught = await teach(self._chromium, self._teacher, job.name, f"def test(page):\n{body}\n", named)
        assert len(taught.body) == len(steps), f"{job.name} was taught as {len(taught.body)} steps"

    async def _member(self, name: str) -> Member:
        if name not in self._members:
            self._members[name] = member = self._community.join(name)
            for job in self._app.jobs:
                await member.pull(f"{OWNER}/{job.name}")
        return self._members[name]

    async def run(self, visit: Visit, release: str, values: Values) -> Done:
        member = await self._member(visit.user)
        person = ScriptedPerson(self._chromium, visit.job.script(release, values))
        request = Request(
            f"{OWNER}/{visit.job.name}",
            given_to_pulled(self._teacher, visit.job.name, values),
            dry_run=visit.watching,
            check=WatcherCheck() if visit.watching else None,
            again=True,  # the database is put back after every run
            person=person,
            hub=member.address if self._sharing else None,
        )
        result = await run_task(member.home, self._chromium, request)
        why = " ".join(result.error.message.splitlines()[:3]) if result.error else ""
        sources = [one.source for one in result.repairs]
        return Done(result.ok, why, person.answers, list(sources), result.usage.calls if result.usage else 0)


@asynccontextmanager
async def arm_named(name: str, app: App, chromium: Chromium) -> AsyncIterator[Arm]:
    if name in ("frozen", "mended"):
        yield Script(app, chromium, mending=name == "mended")
        return
    with TemporaryDirectory(prefix="trodden-fleet-") as folder, Community(Path(folder)) as community:
        yield Trodden(app, chromium, community, sharing=name != "alone")
