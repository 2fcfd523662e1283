"""Runs test files in a temporary home, so that no stored task, repair or log-in affects the result."""

import os
import re
import shutil
import time
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path
from typing import Literal

from trodden_runner.browser.chromium import Chromium
from trodden_runner.browser.errors import Closed
from trodden_runner.browser.pool import Browsers
from trodden_runner.ports import Progress
from trodden_runner.result import Repair, Result
from trodden_runner.runs.conclusion import REMEDIES
from trodden_runner.runs.doubts import SETTLE
from trodden_runner.runs.request import Request
from trodden_runner.runs.run import run_task
from trodden_runner.runs.values import from_environment, variable_for
from trodden_runner.suite import files
from trodden_runner.suite.importing import scratch_home
from trodden_runner.suite.patching import patch_for
from trodden_taskgraph.errors import BadInput
from trodden_taskgraph.format import testfile
from trodden_taskgraph.format.taskfile import TaskFile
from trodden_taskgraph.store.home import Home
from trodden_taskgraph.store.profiles import State

CONTRACTS_LEARNED = "It has learned what its steps send. Apply the patch, so that later runs check all of that."


@dataclass(frozen=True)
class Options:
    results: Path  # the folder for screenshots and traces
    params: Mapping[str, str] = field(default_factory=dict)  # each is passed to the tests that have that parameter
    sites: Mapping[str, str] = field(default_factory=dict)
    state: State | None = None
    strict: bool = False
    trace: bool = False
    headed: bool = False
    jobs: int = 1


@dataclass(frozen=True)
class Verdict:
    path: Path
    status: Literal["passed", "repaired", "failed", "error"]  # "error" means that it could not be run
    seconds: float = 0
    kind: str = ""
    message: str = ""
    repairs: tuple[Repair, ...] = ()
    patch: str = ""
    attachments: tuple[Path, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def ok(self) -> bool:
        return self.status in ("passed", "repaired")

    @property
    def details(self) -> list[str]:
        repairs = (f"Step {one.step} was repaired: {one.summary}" for one in self.repairs)
        return [*self.message.splitlines(), *repairs, *self.notes, *(f"See {one}" for one in self.attachments)]


def _values(test: TaskFile, path: Path, given: Mapping[str, str]) -> dict[str, str]:
    parameters = test.version.parameters
    values = files.values_of(test, path) | {one.name: given[one.name] for one in parameters if one.name in given}
    secrets = (one for one in test.version.secrets if not one.fresh)
    if lacking := [one for one in secrets if not (one.name in values or from_environment(one.name))]:
        raise BadInput(f"It needs a secret. Set {' and '.join(variable_for(one.name) for one in lacking)}.")
    return values


class Suite:
    def __init__(self, home: Home, browsers: Browsers, options: Options) -> None:
        self._home, self._browsers, self._options, self._numbers = home, browsers, options, count(1)

    @classmethod
    @asynccontextmanager
    async def open(cls, options: Options) -> AsyncIterator["Suite"]:
        with scratch_home() as home:
            async with Browsers(options.jobs, lambda: Chromium(options.headed)) as browsers:
                yield cls(home, browsers, options)

    async def run(self, path: Path) -> Verdict:
        async with self._browsers.lend() as chromium:
            began = time.monotonic()
            try:
                verdict = await self._run(chromium, path)
            except BadInput as error:
                verdict = Verdict(path, "error", kind="bad-input", message=str(error))
            except Closed as error:
                verdict = Verdict(path, "error", kind="browser", message=str(error))
        return replace(verdict, seconds=time.monotonic() - began)

    def _beside_results(self, path: Path, suffix: str) -> Path:
        name = re.sub(r"[^\w-]+", "-", os.path.relpath(path).removesuffix(testfile.SUFFIX)).strip("-")[-150:]
        file = self._options.results / f"{name}{suffix}"
        file.unlink(missing_ok=True)  # left by an earlier run
        return file

    async def _run(self, chromium: Chromium, path: Path) -> Verdict:
        home, options, number, events = self._home, self._options, next(self._numbers), list[Progress]()
        picture, trace = self._beside_results(path, ".png"), self._beside_results(path, ".trace.zip")
        test = files.load(path)
        testfile.as_test(test.version)
        values = _values(test, path, options.params)
        task = home.tasks.save(f"{test.name[:70]}.{number}", test.version, "read", values)
        request = Request(
            task.name,
            values,
            {slot: url for slot, url in options.sites.items() if slot in test.version.site},
            downloads=home.path / "downloads" / str(number),
            events=events.append,
            hub=None,
            profile=files.profile_with(home, options.state, number),
            trace=trace if options.trace else None,
        )
        try:
            result = await run_task(home, chromium, request)
        except BadInput as error:
            raise BadInput(str(error).replace(f"'{task.name}'", f"'{test.name}'")) from None
        result = replace(result, repairs=[_with_reason(one, events) for one in result.repairs])
        notes = tuple(f"{one.text}. {one.detail}" for one in events if not one.step)
        if result.error and result.error.screenshot:
            picture.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(result.error.screenshot, picture)
        attachments = tuple(one for one in (picture, trace) if one.exists())
        verdict = self._judged(path, test, result)
        return replace(verdict, attachments=attachments, notes=(*verdict.notes, *notes))

    def _judged(self, path: Path, test: TaskFile, result: Result) -> Verdict:
        repairs = tuple(result.repairs)
        if result.error:
            return Verdict(path, "failed", kind=result.error.kind, message=_failure_message(result), repairs=repairs)
        task = self._home.tasks.get(result.task)
        if not repairs and task.number == 1:
            return Verdict(path, "passed")
        text = testfile.dump(test.name, task.version, test.values)
        if not repairs:
            return Verdict(path, "passed", patch=patch_for(path, text, ()), notes=(CONTRACTS_LEARNED,))
        verdict = Verdict(path, "repaired", repairs=repairs, patch=patch_for(path, text, repairs))
        strict = "It passed only with repairs, and the run is strict. Review the patch, and apply it."
        return replace(verdict, status="failed", kind="repaired", message=strict) if self._options.strict else verdict


def _with_reason(repair: Repair, events: list[Progress]) -> Repair:
    """Adds to the repair's summary why it was trusted, for whoever reviews the patch."""
    told = (one.detail for one in events if (one.step, one.state) == (repair.step, "repaired"))
    return replace(repair, summary=next((one for one in told if one.startswith(repair.summary)), repair.summary))


def _failure_message(result: Result) -> str:
    """Returns the error's message without its remedies, which are about stored tasks and terminals."""
    assert result.error
    remedies = tuple(one.partition("{")[0] for one in REMEDIES.values())
    return "\n".join(
        line for line in result.error.message.splitlines() if not (line.startswith(remedies) or SETTLE in line)
    )
