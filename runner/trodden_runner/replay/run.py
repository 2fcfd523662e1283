"""Runs a stored task: gathers its values, replays it, and stores what happened."""

import asyncio
import hashlib
import json
import secrets
import time
from collections.abc import Collection, Mapping
from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from trodden_runner.browser.chromium import Chromium
from trodden_runner.browser.errors import Closed
from trodden_runner.browser.tracing import tracing
from trodden_runner.browser.window import Window
from trodden_runner.guard import traces
from trodden_runner.guard.keys import keys_of
from trodden_runner.ports import Progress, no_hints
from trodden_runner.predictor.lookout import Lookout
from trodden_runner.replay import calling, filing, values
from trodden_runner.replay.advising import Advising
from trodden_runner.replay.concluding import conclude
from trodden_runner.replay.context import Budget, Job
from trodden_runner.replay.filing import Filing
from trodden_runner.replay.foresight import Foresight
from trodden_runner.replay.logging_in import Door
from trodden_runner.replay.loop import Replay
from trodden_runner.replay.request import Checking, Request
from trodden_runner.replay.result import Failure, Result
from trodden_taskgraph.errors import BadInput
from trodden_taskgraph.site import Site
from trodden_taskgraph.store.home import Home
from trodden_taskgraph.store.runs import Rounds
from trodden_taskgraph.store.tasks import Task
from trodden_taskgraph.taskfile import short_name

if TYPE_CHECKING:
    from trodden_runner.hub.sharing import Sharing


def _job_key(task: Task, site: Site, given: Mapping[str, str]) -> str:
    hidden = {secret.name for secret in task.version.secrets}
    plain = {name: value for name, value in given.items() if name not in hidden}
    return hashlib.sha256(json.dumps([site.origins, plain], sort_keys=True).encode()).hexdigest()[:32]


async def _hesitation(home: Home, task: Task, request: Request, key: str) -> Failure | None:
    if not task.consented:
        message = f"'{task.name}' has steps that you have not approved. Review them with `trodden edit {task.name}`."
        return Failure("left-to-person", message)
    if request.dry_run or request.again or not (doubt := home.runs.doubt(task, key, home.is_running)):
        return None
    when = doubt.at.astimezone().strftime("%Y-%m-%d %H:%M")
    what = f"A run with these values at {when} got as far as sending step {doubt.step}, and its result is unknown."
    if await request.person.confirm(f"{what} Have you checked the site, and do you want to send it again?"):
        return None
    remedy = (
        "Nothing was sent this time." if request.person.present else "Check the site; to send it again, add --again."
    )
    return Failure("result-unknown", f"{what} {remedy}", doubt.step)


def _rounds(home: Home, task: Task, request: Request, key: str) -> Rounds:
    if task.version.is_plain or request.dry_run:
        return Rounds()
    rounds = home.runs.rounds(task, key)
    return replace(rounds, begun=frozenset()) if request.again else rounds


def door_of(home: Home, task: Task, site: Site, profile: str | None, attached: bool = False) -> Door:
    """The user's own Chrome has its own sessions, and none of them belongs in a profile."""
    name = home.logins.profile_of(task.id) if profile is None else profile
    return Door(home, task.version, site, home.profiles.get(name) if name and not attached else None, attached)


def check_plan(home: Home, task: Task, save_as: str, labels: Collection[str] = ()) -> None:
    """What can be found wrong with its calls and its files' names before anything is done."""
    tasks = [task, *calling.called(home.tasks, task)]
    names = set(labels)
    for version in (one.version for one in tasks):
        names |= {one.name for one in version.parameters if one.kind != "secret"}
        names |= {*version.outputs, *(name for node in version.body for name in node.taken)}
    if any(node.step.download for one in tasks for node in one.version.body):
        filing.check_template(save_as, names)


def _filing(home: Home, task: Task, request: Request) -> Filing:
    labels = {"today": str(request.today), **request.labels, "task": short_name(task.name)}
    ledger = None if request.dry_run else home.downloads
    return Filing(request.downloads.absolute(), request.save_as, labels, ledger, task.id)


def _caller(home: Home, chromium: Chromium, request: Request, budget: Budget) -> calling.Caller:
    async def call(name: str, given: Mapping[str, str], labels: Mapping[str, str]) -> tuple[Result, bool]:
        started: list[str] = []

        def events(event: Progress) -> None:
            request.events(replace(event, text=f"{name}: {event.text}"))

        own = {
            "params": given,
            "sites": {},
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
        from trodden_runner.browser.video import check_path

        check_path(request.video)
    task = home.tasks.get(request.name)
    site, check = Site.bind(task.version.site, request.sites), request.check
    for secret in task.version.secrets:
        if secret.name in request.params:
            request.exposed(secret.name)
    check_plan(home, task, request.save_as, request.labels)
    door, budget = door_of(home, task, site, request.profile, bool(chromium.cdp)), request.budget or Budget()
    optional = {one.name for one in task.version.parameters} if check else door.optional
    environment = check is None or check.environment
    given = await values.gather(
        task, request.params, site, request.person, keys_of(home.path, door.name), optional, environment, request.today
    )
    door.check_user(given)
    key = _job_key(task, site, given)
    if failure := await _hesitation(home, task, request, key):
        return Result("needs-person", task.name, task.number, error=failure)
    run_id = f"{time.time_ns():016x}{secrets.token_hex(8)}"
    async with _sharing(home, task, site, request) as sharing, Advising(home, request.model) as advising:
        lookout = Lookout(home, request.ask, run_id, site.origins["main"])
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
            foresight=Foresight(lookout, home.experience.records(task.id), task.defaults, crowd),
            journal=lambda attempts: home.runs.record(run_id, attempts),
            today=request.today,
            taught=task.defaults,
            rounds=_rounds(home, task, request, key),
            budget=budget,
            caller=None if check else _caller(home, chromium, request, budget),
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
        lookout.keep(task.id)
        if request.video:
            home.traces.keep_video(run_id, request.video)
        if check:
            _inform(check, replay)
        reported = (check.report_stop or result.ok) if check else not request.dry_run
        if sharing and sharing.reports and reported:
            from trodden_runner.replay.reporting import seen_by

            seen = seen_by(replay.ways, replay.report)
            await sharing.report(replay.context.with_secrets, validation=check is not None, **seen)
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
            home.healths.tell(task.id, "needs-person", doubt)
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
    from trodden_runner.browser.video import filming

    return filming(window, path, lambda: replays[-1].context.secrets.values.values())


def _tracing(window: Window, request: Request, replays: list[Replay]) -> AbstractAsyncContextManager[object]:
    if (path := request.trace) is None:
        return nullcontext()

    def keep(raw: Path) -> None:
        try:
            traces.keep_scrubbed(raw, path, replays[-1].context.secrets)
        except traces.Unsafe as error:
            request.events(Progress(0, 0, "No trace was written", "stopped", f"{error}."))

    return tracing(window, keep)


def _sharing(home: Home, task: Task, site: Site, request: Request) -> AbstractAsyncContextManager["Sharing | None"]:
    """A home that has never met a hub does not even load its client."""
    if not home.links.task_names():
        return nullcontext()
    from trodden_runner.hub.sharing import Sharing

    return Sharing(home, task, site, request.hub)
