"""Runs a stored task: gathers its values, replays it, and stores what happened."""

import asyncio
import secrets
import time
from collections.abc import Mapping
from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from trodden_runner.browser.chromium import Chromium
from trodden_runner.browser.errors import Closed
from trodden_runner.browser.recording.tracing import tracing
from trodden_runner.browser.window import Window
from trodden_runner.keys import keys_of
from trodden_runner.ports import Progress, no_hints
from trodden_runner.predictor.monitor import RiskMonitor
from trodden_runner.replay import calling
from trodden_runner.replay.context import Budget, Job
from trodden_runner.replay.downloads import DownloadFolder
from trodden_runner.replay.foresight import Foresight
from trodden_runner.replay.loop import Replay
from trodden_runner.result import Failure, Result
from trodden_runner.runs import earlier, plan, trace_scrubbing, values
from trodden_runner.runs.conclusion import conclude
from trodden_runner.runs.model import Advising
from trodden_runner.runs.request import Checking, Request
from trodden_taskgraph.errors import BadInput
from trodden_taskgraph.format.site import Site
from trodden_taskgraph.format.taskfile import short_name
from trodden_taskgraph.store.home import Home
from trodden_taskgraph.store.library.tasks import Task

if TYPE_CHECKING:
    from trodden_runner.hub.sharing import Sharing


def _unapproved(task: Task) -> Failure:
    message = f"'{task.name}' has steps that you have not approved. Review them with `trodden edit {task.name}`."
    return Failure("left-to-person", message)


def _filing(home: Home, task: Task, request: Request) -> DownloadFolder:
    labels = {"today": str(request.today), **request.labels, "task": short_name(task.name)}
    ledger = None if request.dry_run else home.downloads
    return DownloadFolder(request.downloads.absolute(), request.save_as, labels, ledger, task.id)


def _caller(home: Home, chromium: Chromium, task: Task, request: Request, budget: Budget) -> calling.Caller:
    moved = {**request.moved, **{task.version.site[slot]: address for slot, address in request.sites.items()}}

    async def call(name: str, given: Mapping[str, str], labels: Mapping[str, str]) -> tuple[Result, bool]:
        started: list[str] = []

        def events(event: Progress) -> None:
            request.events(replace(event, text=f"{name}: {event.text}"))

        own = {
            "params": given,
            "sites": {},
            "moved": moved,
            "profile": None,
            "video": None,
            "trace": None,
            "labels": {**request.labels, **labels},
        }
        theirs = replace(request, name=name, events=events, started=started.append, budget=budget, **own)  # type: ignore[arg-type]
        try:
            # A browser's network guard serves one window.
            async with chromium.another() as browser:
                result = await run_task(home, browser, theirs)
        except BadInput as error:
            result = Result("failed", name, None, error=Failure("bad-input", str(error)))
        return result, any(home.runs.fate(one) != "unsent" for one in started)

    return call


async def run_task(home: Home, chromium: Chromium, request: Request) -> Result:
    if request.video:
        from trodden_runner.browser.recording.video import check_path

        check_path(request.video)
    task = home.tasks.get(request.name)
    site, check = plan.site_of(task, request), request.check
    for secret in task.version.secrets:
        if secret.name in request.params:
            request.exposed(secret.name)
    plan.check_plan(home, task, request.save_as, request.labels)
    request = replace(request, withheld=request.withheld | plan.withheld_by_calls(home, task))
    door, budget = plan.door_of(home, task, site, request.profile, bool(chromium.cdp)), request.budget or Budget()
    optional = {one.name for one in task.version.parameters} if check else door.optional
    given = await values.gather(task, request, site, keys_of(home.path, door.name), optional)
    door.check_user(given)
    key = earlier.job_key(task, site, request, given)
    rounds = await earlier.where_to_go_on(home, task, request, key) if task.consented else _unapproved(task)
    if isinstance(rounds, Failure):
        return Result("needs-person", task.name, task.number, error=rounds)
    run_id = f"{time.time_ns():016x}{secrets.token_hex(8)}"
    async with _sharing(home, task, site, request) as sharing, Advising(home, request.model) as advising:
        monitor = RiskMonitor(home, request.ask, run_id, site.origins["main"])
        crowd = await sharing.failure_rates() if sharing and request.ask == "predicted" else {}
        job = Job(
            task.version,
            site,
            given,
            request.person,
            request.events,
            _filing(home, task, request),
            request.dry_run,
            validation=check is not None,
            any_text=request.any_text,
            has_profile=door.remembers,
            has_session=door.has_session,
            greeted=door.greeted(task.defaults),
            why_not=door.why_not,
            spend=lambda name, period: home.logins.spend(f"{name}@{site.origins['main']}", period),
            shared=lambda step: home.tasks.shared_variants(step, site.origins["main"]),
            hints=sharing.hints if sharing else no_hints,
            asker=advising.asker if request.model else None,
            rejected=home.repairs.rejected(task.id),
            keep_picture=partial(home.traces.keep_step, run_id) if request.screenshots else None,
            foresight=Foresight(monitor, home.experience.records(task.id), task.defaults, crowd),
            journal=lambda attempts: home.runs.record(run_id, attempts),
            today=request.today,
            taught=task.defaults,
            rounds=rounds,
            budget=budget,
            caller=None if check else _caller(home, chromium, task, request, budget),
        )
        with home.running(run_id):
            async with Window.open(chromium, task.version.viewport, state=door.state) as window:
                replays = [Replay(job, window)]
                async with _filming(window, request.video, replays), _tracing(window, request, replays):
                    home.runs.start(run_id, task, key, request.dry_run, check is not None)
                    request.started(run_id)
                    replay = await _replay(home, task, run_id, replays)
                    await door.close(replay, window)
                    result = conclude(home, task, run_id, replay, door.name)
        monitor.keep(task.id)
        if request.video:
            home.traces.keep_video(run_id, request.video)
        if check:
            _inform(check, replay)
        reported = (check.report_stop or result.ok) if check else not request.dry_run
        if sharing and sharing.reports and reported:
            from trodden_runner.replay.crowd_report import seen_by

            seen = seen_by(replay.ways, replay.report)
            await sharing.report(
                replay.context.with_secrets, replay.report.outputs, validation=check is not None, **seen
            )
    return replace(result, usage=advising.usage)


async def _replay(home: Home, task: Task, run_id: str, replays: list[Replay]) -> Replay:
    """Runs the last of them, and adds another if the task has to start again."""
    replay = replays[-1]
    try:
        report = await replay.run()
        sent = report.committed or any(replay.ways[one.sends].acted for one in replay.context.log_ins)
        if report.passed_log_in and report.stop and report.stop.kind == "log-in-needed" and not sent:
            # The session ended on the way. Nothing has been sent, so the task can start again, and log in.
            if foresight := replay.context.job.foresight:
                foresight.start_again()
            replays.append(replay := Replay(replay.context.job, replay.context.window))
            await replay.run(trust_session=False)
    except (Closed, asyncio.CancelledError) as error:
        if isinstance(error, Closed):
            home.runs.record(run_id, replay.report.attempts, "failed", {"kind": "browser", "message": str(error)})
        for way in [one for one in replay.every if one.armed][-1:]:
            doubt = f"a run was cut off, and step {way.index + 1} may have been sent. Check the site"
            home.health.tell(task.id, "needs-person", doubt)
        raise
    return replay


def _inform(check: Checking, replay: Replay) -> None:
    report, exchanges = replay.report, replay.context.window.traffic.exchanges
    check.short, check.locked_out = report.short, report.locked_out
    check.about_values = report.stop is not None and report.stop.about_values
    check.retry_after = next((one.retry_after for one in reversed(exchanges) if one.retry_after), "")


def _filming(window: Window, path: Path | None, replays: list[Replay]) -> AbstractAsyncContextManager[object]:
    """A run that is not filmed does not even load the camera."""
    if path is None:
        return nullcontext()
    from trodden_runner.browser.recording.video import filming

    return filming(window, path, lambda: replays[-1].context.secrets.values.values())


def _tracing(window: Window, request: Request, replays: list[Replay]) -> AbstractAsyncContextManager[object]:
    if (path := request.trace) is None:
        return nullcontext()

    def keep(raw: Path) -> None:
        try:
            trace_scrubbing.keep_scrubbed(raw, path, replays[-1].context.secrets)
        except trace_scrubbing.Unsafe as error:
            request.events(Progress(0, 0, "No trace was written", "stopped", f"{error}."))

    return tracing(window, keep)


def _sharing(home: Home, task: Task, site: Site, request: Request) -> AbstractAsyncContextManager["Sharing | None"]:
    """A home that has never met a hub does not even load its client."""
    if not home.links.task_names():
        return nullcontext()
    from trodden_runner.hub.sharing import Sharing

    return Sharing(home, task, site, request.hub)
