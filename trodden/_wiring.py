"""Joins the store, the browser and the ports, for the command line and the API alike.

Imports are inside the functions, so that commands start quickly and a run's modules load while the browser starts.
"""

from __future__ import annotations

import asyncio
from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from trodden_taskgraph.errors import BadInput, TroddenError

if TYPE_CHECKING:
    from trodden_runner.agent.context import Options
    from trodden_runner.agent.teaching import Taught
    from trodden_runner.llm.endpoint import Endpoint
    from trodden_runner.ports import Events, Person
    from trodden_runner.result import Result
    from trodden_runner.teach.commit_gate import CommitGate
    from trodden_runner.teach.signing_in import TeachingProfile
    from trodden_taskgraph.format.version import Version
    from trodden_taskgraph.store.home import Home
    from trodden_taskgraph.store.library.tasks import Task
    from trodden_taskgraph.store.library.teachings import Teaching


def open_home(path: Path | None = None) -> Home:
    from trodden_taskgraph.store.home import Home

    return Home(path)


async def run(home: Path | None, headed: bool, cdp: str = "", **request: Any) -> Result:
    from trodden_runner.browser.chromium import Chromium

    async with Chromium(headed, cdp=cdp) as chromium:
        await asyncio.to_thread(import_module, "trodden_runner.runs.run")
        from trodden_runner.replay.asking import WindowWanted
        from trodden_runner.runs.request import Request
        from trodden_runner.runs.run import run_task

        try:
            with open_home(home) as store:
                asked = Request(**request)
                result = await run_task(store, chromium, asked)
                if result.ok and not asked.dry_run:
                    from trodden_runner.teach import inducing

                    await inducing.after_run(store, result.task, asked.model)
                return result
        except WindowWanted as wanted:
            request |= {"params": wanted.values, "exposed": lambda _: None}
    return await run(home, True, cdp, **request)


async def teach(
    store: Home, teaching: Teaching, secrets: Mapping[str, str], endpoint: Endpoint, options: Options
) -> Taught:
    from trodden_runner.agent.teaching import teach
    from trodden_runner.browser.chromium import Chromium
    from trodden_runner.replay.asking import WindowWanted

    async with Chromium(headed=options.visible) as chromium:
        try:
            return await teach(store, chromium, teaching, secrets, endpoint, options)
        except WindowWanted:
            raise TroddenError("The stored task needs a window. Run it with `trodden run NAME --headed`.") from None


def _check_names(name: str, named: Mapping[str, str]) -> None:
    from trodden_runner.runs.values import check_new_names
    from trodden_taskgraph.format.taskfile import check_name

    check_name(name)
    check_new_names(named)


def _start_state(store: Home, name: str, profile: str | None, extend: bool) -> TeachingProfile:
    """Checks that the task can be extended before the person performs it, and returns the browser's start state."""
    from trodden_runner.teach.signing_in import TeachingProfile
    from trodden_taskgraph.editing.extending import check_extensible

    if extend:
        check_extensible(store.tasks.get(name).version)
    return TeachingProfile(store, profile)


async def import_file(
    home: Path | None,
    file: Path,
    name: str,
    named: Mapping[str, str],
    site: str | None,
    headed: bool,
    person: Person,
    events: Events,
    profile: str | None = None,
    extend: bool = False,
    test: str | None = None,
    fresh: Mapping[str, str] | None = None,
    gate: CommitGate | None = None,
) -> Task | None:
    """Teaches a task from a script, a recording or a task file. Returns None if the person declines."""
    from trodden_runner.browser.chromium import Chromium
    from trodden_runner.importers.sources import read_file
    from trodden_runner.teach import importing
    from trodden_runner.teach.journaling import journaled
    from trodden_runner.teach.saving import save_draft
    from trodden_taskgraph.format.taskfile import TaskFile

    _check_names(name, named)
    source, fresh = read_file(file, test), fresh or {}
    with open_home(home) as store:
        start = _start_state(store, name, profile, extend)
        if isinstance(source, TaskFile):
            if extend:
                raise BadInput("--extend takes a script or a recording, since a task file holds no answers.")
            draft = importing.with_fresh(importing.adopt(source, named, site), fresh)
            return await save_draft(store, name, draft, "imported from a task file", person, profile)
        script, values = await importing.prepared(source, named, fresh, site, file, person)
        if not await person.confirm(importing.warning(script, values, gate)):
            return None
        async with journaled(store, name, start, person, gate), Chromium(headed) as chromium:
            draft = await importing.run_script(chromium, script, values, events, start, gate)
        draft = importing.with_fresh(draft, fresh)
        return await save_draft(store, name, draft, "taught by import", person, profile, extend, values)


async def record(
    url: str,
    name: str,
    named: Mapping[str, str],
    teacher: Person,
    reviewer: Person,
    profile: str | None,
    extend: bool = False,
    gate: CommitGate | None = None,
) -> Task | None:
    from trodden_runner.browser.chromium import Chromium
    from trodden_runner.teach import recording
    from trodden_runner.teach.journaling import journaled
    from trodden_runner.teach.saving import save_draft
    from trodden_taskgraph.format.site import web_address

    _check_names(name, named)
    address = web_address(url)

    async def finished() -> None:
        await (teacher.wait("Do the task in the browser window.") if teacher.present else asyncio.Future())

    with open_home() as store:
        start = _start_state(store, name, profile, extend)
        async with journaled(store, name, start, teacher, gate), Chromium(headed=True) as chromium:
            draft = await recording.record(chromium, address, named, finished, start, gate)
        return await save_draft(store, name, draft, "taught by recording", reviewer, profile, extend, named)


async def login(profile: str, url: str | None, person: Person) -> list[str]:
    from trodden_runner.browser.chromium import Chromium
    from trodden_runner.teach.signing_in import sign_in
    from trodden_taskgraph.format.site import web_address

    async def finished() -> None:
        await (person.wait("Log in in the browser window.") if person.present else asyncio.Future())

    address = web_address(url) if url else None
    with open_home() as store:
        store.profiles.get(profile)
        async with Chromium(headed=True) as chromium:
            return await sign_in(store, chromium, profile, address, finished)


def export(home: Home, task: Task, format: str) -> str:
    from trodden_runner.replay.calling import called_tasks
    from trodden_taskgraph.contract.held import check_confirmed
    from trodden_taskgraph.format import taskfile, testfile
    from trodden_taskgraph.script.compile import pytest_module, python_script

    def as_test(name: str, version: Version) -> str:
        given = {one.name for one in version.parameters if one.kind != "file" and not one.fresh} & task.defaults.keys()
        return testfile.dump(name, testfile.as_test(version), {key: task.defaults[key] for key in given})

    if format not in ("python", "pytest", "json", "test"):
        raise BadInput(f"There is no format '{format}'. Use one of: python, pytest, json, test.")
    if format != "json":  # the others run with nobody to ask
        check_confirmed(task.name, task.version, "exported as a script or a test")
    if script := {"python": python_script, "pytest": pytest_module}.get(format):
        called = list(called_tasks(home.tasks, task))
        for one in called:
            check_confirmed(one.name, one.version, "exported as a script or a test")
        return script(taskfile.short_name(task.name), task.version, {one.name: one.version for one in called})
    return (as_test if format == "test" else taskfile.dump)(taskfile.short_name(task.name), task.version)
