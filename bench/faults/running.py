"""Serves a task's application behind the proxy, teaches the task, and runs its trials."""

import asyncio
import json
import os
import shutil
import signal
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

import trodden
from bench.faults.catalogue import Task, Values
from bench.faults.changes import KilledRunner, Unchanged
from bench.faults.depot import Depot
from bench.faults.judging import Observation, Records, Verdict, verdict
from bench.faults.proxy import Proxy
from bench.faults.trials import TAUGHT, UNCHANGED, Trial, trial
from bench.serving import TRODDEN, database_of, free_port, serving_release

NAME = "task"
RUN_SECONDS = 120


@dataclass(frozen=True)
class Outcome:
    trial: str
    app: str
    kind: str
    harmless: bool
    verdict: Verdict
    applied: bool
    story: str
    seconds: float


@dataclass
class Series:
    """What came of one task's trials."""

    task: str
    outcomes: list[Outcome] = field(default_factory=list)
    left_out: str = ""  # why the task has no trials


@contextmanager
def proxied(task: Task, apps: Path | None, scratch: Path) -> Iterator[tuple[Proxy, Records]]:
    if apps is None:
        with Depot(scratch / "depot.sqlite3") as depot, Proxy(depot.port) as proxy:
            yield proxy, Records(task, depot.file)
        return
    port = free_port()
    file = database_of(task.app.name, port)
    try:
        with serving_release(apps, task.app.name, task.app.release, port), Proxy(port) as proxy:
            yield proxy, Records(task, file)
    finally:
        shutil.rmtree(file.parent, ignore_errors=True)


class Bench:
    """One task. Each trial starts from a copy of the home as it was after teaching."""

    def __init__(self, task: Task, proxy: Proxy, records: Records, scratch: Path) -> None:
        self._task, self._proxy, self._records = task, proxy, records
        self._script, self._taught, self._home = scratch / "script.py", scratch / "taught", scratch / "home"
        self._accepted = 0  # the status with which the application accepts the commit

    def _begin(self, one: Trial) -> Unchanged:
        self._proxy.wait_until_idle()
        self._records.reset(one.values)
        self._proxy.hook = change = one.change(self._proxy.forward)
        return change

    async def teach(self) -> str:
        """Returns why the task cannot be used, if it does not work on the unchanged site."""
        plain = Trial(self._task.id, 0, self._task, UNCHANGED, self._task.values(TAUGHT))
        change, lines = self._begin(plain), self._task.lines(self._proxy.url, plain.values)
        self._script.write_text("\n    ".join(["def test(page):", *lines]), encoding="utf-8")
        try:
            await trodden.import_task_async(self._script, NAME, plain.values, home=self._taught)
        except trodden.TroddenError as error:
            return f"teaching failed: {error}"
        if (data := self._records.read())[0] != "as wanted" or len(change.delivered) != 1:
            return f"teaching sent {len(change.delivered)} commits, and left the data {' '.join(data)}"
        (self._accepted,) = change.delivered
        outcome = await self.carry_out(plain)
        return "" if outcome.verdict == "right" else f"{outcome.verdict} on the unchanged site: {outcome.story}"

    async def carry_out(self, one: Trial) -> Outcome:
        began, change = time.monotonic(), self._begin(one)
        shutil.rmtree(self._home, ignore_errors=True)
        shutil.copytree(self._taught, self._home)
        first = self._run_apart(one.values, change) if isinstance(change, KilledRunner) else self._run(one.values)
        runs = [self._observe(change, *await first)]
        applied = change.happened
        if applied and runs[0].status != "done" and verdict(runs, harmless=False) == "right":
            runs.append(self._observe(change, *await self._run(one.values)))  # as tomorrow's cron job would
        shown = {name: value for name, value in one.values.items() if name != "password"}
        story = " ".join(f"{change.detail} {shown}: {'; then '.join(map(str, runs))}".split())
        kind, seconds = one.kind, time.monotonic() - began
        judged = verdict(runs, kind.harmless)
        return Outcome(one.id, self._task.app.name, kind.name, kind.harmless, judged, applied, story, seconds)

    def _observe(self, change: Unchanged, status: str, said: str) -> Observation:
        self._proxy.wait_until_idle()
        data, rows = self._records.read()
        return Observation(status, data, change.delivered.count(self._accepted), said[:300], rows)

    async def _run(self, values: Values) -> tuple[str, str]:
        try:
            result = await asyncio.wait_for(trodden.run_async(NAME, values, home=self._home), RUN_SECONDS)
        except Exception as error:  # one trial's crash is a finding, and must not end the others
            return "crashed", repr(error)
        return result.status, f"{result.error.kind}: {result.error.message}" if result.error else ""

    async def _run_apart(self, values: Values, change: KilledRunner) -> tuple[str, str]:
        given = [f"--param={name}={value}" for name, value in values.items()]
        runner = subprocess.Popen(
            [*TRODDEN, "run", NAME, "--json", *given],
            env=os.environ | {"TRODDEN_HOME": str(self._home)},
            start_new_session=True,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )

        def kill() -> None:
            with suppress(ProcessLookupError):
                os.killpg(runner.pid, signal.SIGKILL)

        change.kill = kill
        try:
            output, _ = await asyncio.to_thread(runner.communicate, timeout=RUN_SECONDS)
            return ("killed", "") if runner.returncode == -signal.SIGKILL else (json.loads(output)["status"], "")
        except (subprocess.TimeoutExpired, ValueError) as error:
            kill()
            return "crashed", repr(error)


async def _series(task: Task, apps: Path | None, seed: int, numbers: Sequence[int], wanted: int) -> Series:
    series = Series(task.id)
    with TemporaryDirectory() as folder, proxied(task, apps, Path(folder)) as (proxy, records):
        bench = Bench(task, proxy, records, Path(folder))
        series.left_out = " ".join((await bench.teach()).split())
        for number in () if series.left_out else numbers:
            series.outcomes.append(await bench.carry_out(trial(task, number, seed)))
            if sum(one.applied for one in series.outcomes) == wanted:
                break
    return series


def run_series(task: Task, apps: Path | None, seed: int, numbers: Sequence[int], wanted: int) -> Series:
    """Runs the trials with these numbers, until the change has happened in `wanted` of them."""
    return asyncio.run(_series(task, apps, seed, numbers, wanted))
