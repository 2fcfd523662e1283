"""One arm, from the first release to the last."""

import asyncio
import json
import time
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from bench.fleet import plan
from bench.fleet.arms import OWNER, Arm, Script, arm_named
from bench.fleet.judging import Database, Verdict
from bench.fleet.person import Screen
from bench.fleet.plan import App, Visit
from bench.serving import LOOPBACK_ONLY, database_of, serving_release
from trodden_runner.browser.chromium import Chromium

WATCHERS = 2


@dataclass(frozen=True)
class Trial:
    app: str
    arm: str
    runners: int

    def file(self, folder: Path) -> Path:
        return folder / f"{self.app}.{self.arm}.{self.runners}.jsonl"


@dataclass(frozen=True)
class Row:
    """A run, or a watcher's check."""

    release: str
    day: int
    user: str
    job: str
    watching: bool
    verdict: Verdict
    why: str
    answers: list[str]
    repairs: list[str]
    model_calls: int
    seconds: float


def trials_of(app: App) -> Iterator[Trial]:
    for arm in ("watchers", "crowd"):
        yield Trial(app.name, arm, app.runners)
    for arm in ("alone", "crowd", "frozen", "mended"):
        yield Trial(app.name, arm, app.sample)
    yield Trial(app.name, "crowd", 1)


def rows_in(file: Path) -> list[Row]:
    return [Row(**json.loads(line)) for line in file.read_text(encoding="utf-8").splitlines()]


async def _visit(arm: Arm, database: Database, visit: Visit, release: str, site: str) -> Row:
    database.begin(visit.job, visit.values)
    began = time.monotonic()
    done = await arm.run(visit, release, {**visit.values, "site": site})
    seconds, answers = round(time.monotonic() - began, 2), done.answers
    verdict, rows = database.judge(done.succeeded)
    if visit.watching and not visit.job.only_reads:  # a check stops at a commit, and without one is a whole run
        verdict, rows = ("right" if done.succeeded else "stopped", "") if database.is_untouched() else ("wrong", rows)
    if verdict != "right" and isinstance(arm, Script) and arm.failed(visit, release):
        answers = ["mended the script"]
    who = (release, visit.day, visit.user, visit.job.name, visit.watching)
    return Row(*who, verdict, f"{done.why} {rows}".strip(), answers, done.repairs, done.model_calls, seconds)


async def carry_out(trial: Trial, app: App, apps: Path, folder: Path, port: int, seed: int) -> None:
    """The file gets its name only when the trial is whole."""
    site, unfinished = f"http://127.0.0.1:{port}", trial.file(folder).with_suffix(".part")
    everyone: Sequence[str] = (OWNER, *plan.users(app.runners))
    accounts = [plan.draw(app.account, seed, user) for user in everyone]
    watchers = min(WATCHERS, trial.runners) if trial.arm == "watchers" else 0
    async with (
        Chromium(arguments=[LOOPBACK_ONLY], mirror=Screen()) as chromium,
        arm_named(trial.arm, app, chromium) as arm,
    ):
        with unfinished.open("w", encoding="utf-8", buffering=1) as out:
            for release in app.releases:
                with serving_release(apps, app.name, release, port):
                    database = Database(app, database_of(app.name, port), accounts)
                    for job in app.jobs if release == app.releases[0] else ():
                        values = plan.values_of(app, job, OWNER, 0, seed)
                        database.begin(job, values)
                        await arm.teach(job, values | {"site": site})
                        assert (judged := database.judge(True))[0] == "right", f"teaching {job.name}: {judged}"
                    for visit in plan.visits(app, release, trial.runners, seed, watchers):
                        print(json.dumps(asdict(await _visit(arm, database, visit, release, site))), file=out)
    unfinished.replace(trial.file(folder))


def carry_out_apart(trial: Trial, apps: Path, folder: Path, port: int, seed: int) -> None:
    """For a process of its own, which could not import this from `__main__`."""
    asyncio.run(carry_out(trial, App.named(trial.app), apps, folder, port, seed))
    print(f"Done: {trial}", flush=True)
