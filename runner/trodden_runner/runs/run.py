"""Runs a stored task: prepares a plan, replays it in a new window, and stores what happened."""

import asyncio
import secrets
import time
from collections.abc import Callable, Collection, Mapping
from contextlib import AsyncExitStack, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from trodden_runner import overwriting
from trodden_runner.browser.access import Access
from trodden_runner.browser.chromium import Chromium
from trodden_runner.browser.errors import Closed, PageError
from trodden_runner.browser.recording.tracing import tracing
from trodden_runner.browser.reuse import KeptWindow, Storage, storage_of
from trodden_runner.browser.window import Window
from trodden_runner.ports import Progress, no_hints
from trodden_runner.predictor.monitor import RiskMonitor
from trodden_runner.replay.downloads import DownloadFolder
from trodden_runner.replay.job import Budget, Job
from trodden_runner.replay.journal import JournalWriter
from trodden_runner.replay.plugin import Plugin
from trodden_runner.replay.plugins.handover import Handover
from trodden_runner.replay.plugins.predictor import Prediction
from trodden_runner.replay.plugins.requests import SentRequests
from trodden_runner.replay.plugins.screenshots import Screenshots
from trodden_runner.replay.plugins.session import LogInSession, SavedSession
from trodden_runner.replay.plugins.standard import standard_replay
from trodden_runner.replay.report import Report
from trodden_runner.replay.runtime import Runtime
from trodden_runner.result import Failure, Result
from trodden_runner.runs import trace_scrubbing
from trodden_runner.runs.conclusion import conclude
from trodden_runner.runs.details import details_of
from trodden_runner.runs.earlier import blocked_by, ignored_runs
from trodden_runner.runs.kept_session import KeptSession
from trodden_runner.runs.model import LazyModel
from trodden_runner.runs.plan import Plan, prepare
from trodden_runner.runs.request import Request
from trodden_runner.sites import access_for
from trodden_taskgraph.editing import structure
from trodden_taskgraph.errors import BadInput
from trodden_taskgraph.format.taskfile import short_name
from trodden_taskgraph.stops import DRIFT
from trodden_taskgraph.store.history.commits import Sender
from trodden_taskgraph.store.home import Home

if TYPE_CHECKING:
    from trodden_runner.hub.sharing import Sharing


@dataclass(frozen=True)
class Kept:
    """What a batch keeps from one row to the next."""

    window: KeptWindow
    session: KeptSession
    done: Callable[[str, Result], None]  # given the run's id, in the transaction that stores a row's success


async def run_task(home: Home, chromium: Chromium, request: Request, kept: Kept | None = None) -> Result:
    plan = await prepare(home, request, attached=bool(chromium.cdp))
    return plan if isinstance(plan, Result) else await Run(home, chromium, plan, kept).execute()


class Run:
    """Wraps a replay in all that belongs to this user's home: the store, the profile, the hub and the predictor."""

    _runtime: Runtime  # of the latest replay
    _session: LogInSession
    _screenshots: Screenshots
    _requests: SentRequests

    def __init__(self, home: Home, chromium: Chromium, plan: Plan, kept: Kept | None = None) -> None:
        self._home = home
        self._kept = kept
        self._chromium = chromium
        self._plan = plan
        self._request = plan.request
        self._task = plan.task
        self._id = f"{time.time_ns():016x}{secrets.token_hex(8)}"
        self._sender = Sender(
            self._id, plan.start.chain.id if plan.start.chain else self._id, plan.task.id, plan.start.job
        )
        self._monitor = RiskMonitor(home, plan.request.ask, self._id, plan.site.origins["main"])
        self._budget = plan.request.budget or Budget()
        self._failure_rates: Mapping[int, float] = {}

    async def execute(self) -> Result:
        home, plan, request = self._home, self._plan, self._request
        access = access_for(self._task.version, plan.site, plan.values)
        async with AsyncExitStack() as services:
            sharing = await self._connect_to_hub(services)
            model = await services.enter_async_context(LazyModel(home, request.model))
            with home.running(self._id):
                with home.writing_together() if self._kept else nullcontext():
                    refusal = self._start()
                if refusal:
                    return Result("needs-person", self._task.name, self._task.number, error=refusal)
                job, viewport = self._job(sharing, model), self._task.version.viewport
                if self._kept:
                    report, result = await self._run_as_row(self._kept, job, access)
                else:
                    async with Window.open(self._chromium, viewport, state=plan.profile.state, access=access) as window:
                        report, result = await self._run_in(window, job)
                    self._monitor.keep(self._task.id)
            if request.video:
                home.traces.keep_video(self._id, request.video)
            if check := request.check:
                check.short, check.locked_out = report.cut_short, report.locked_out
                check.about_values = report.stop is not None and report.stop.about_values
                check.retry_after = next(
                    (one.retry_after for one in reversed(self._runtime.window.traffic.exchanges) if one.retry_after), ""
                )
            if sharing and sharing.reports and ((check.report_stop or result.ok) if check else not request.dry_run):
                values = {**report.values, **self._runtime.secrets.values}
                await sharing.report(
                    self._chromium, values, report.outputs, validation=check is not None, **report.for_hub()
                )
        return replace(result, usage=model.usage)

    def _start(self) -> Failure | None:
        """Puts the run on record. A failure if another with the same values has come between its plan and now."""
        home, request, task, start = self._home, self._request, self._task, self._plan.start
        if request.dry_run or not structure.commits(task.version):
            home.runs.start(self._id, task, start.job, request.dry_run, request.check is not None)
        elif not home.journal.claim(self._sender, task.number, start.rivals, ignored := ignored_runs(request)):
            if rivals := home.journal.rivals(task.id, start.job, ignored):
                return blocked_by(request, rivals[-1])
            return Failure(
                "result-unknown", "Another run with these values has just ended. Nothing was sent this time."
            )
        if request.siblings is not None:
            request.siblings.add(self._id)
        home.run_details.keep(self._id, details := details_of(self._plan))
        home.privacy_rules.remember(task.id, details.values)  # the site may show them again, years from now
        request.started(self._id)
        return None

    async def _run_in(self, window: Window, job: Job) -> tuple[Report, Result]:
        plan, request = self._plan, self._request
        self._runtime = Runtime(job, window)
        async with AsyncExitStack() as recordings:
            if request.video:  # a run without a video does not even load the camera
                from trodden_runner.browser.recording.video import record_video

                recordings.callback(overwriting.remember, self._home, self._task.name, request.video)
                await recordings.enter_async_context(
                    record_video(window, request.video, lambda: self._runtime.secrets.values.values())
                )
            if request.trace:
                await recordings.enter_async_context(tracing(window, partial(self._keep_trace, request.trace)))
            report = await self._replay(plan.profile.saved_session(trusted=True))
            if self._session_expired(report):
                self._runtime = Runtime(job, window)
                self._monitor.examples.clear()  # no step was at fault
                report = await self._replay(plan.profile.saved_session(trusted=False))
            await plan.profile.save(self._session, report)
            return report, self._conclude(report)

    async def _run_as_row(self, kept: Kept, job: Job, access: Access, again: bool = False) -> tuple[Report, Result]:
        """Starts from the log-in of the rows before it, and leaves none of its own work to those after it."""
        profile, session = self._plan.profile, kept.session
        saved = profile.saved_session(trusted=not again)
        if profile.state is not None:
            start, saved = Storage(profile.state), replace(saved, just_used=session.has_worked)
        elif session.fits(job.values) and session.storage:
            start, saved = session.storage, replace(saved, has_profile=True, has_state=True, just_used=True)
        else:
            start = Storage()
        is_shared = profile.state is None and session.is_wanted
        async with kept.window.open(job.version.viewport, access, start) as window:
            self._runtime = Runtime(job, window)
            handover = Handover(self._runtime, start, session.shows_earlier_row if is_shared else None)
            report = await self._replay(saved, *[handover] * (is_shared or profile.state is not None))
            is_borrowed = is_shared and saved.just_used
            # A page that is not as taught may only be what the site shows to a guest.
            may_be_guest = is_borrowed and not (report.stop and report.stop.about_values)
            has_expired = self._session_expired(report, DRIFT if may_be_guest else ())
            if again or not (has_expired or handover.found_leftover):
                if is_borrowed and not self._session.skipped:
                    session.missed()
                return report, await self._end_row(kept, handover.logged_in, report, is_shared)
        if not handover.found_leftover:
            session.missed()
        session.drop()
        self._monitor.examples.clear()  # no step was at fault
        return await self._run_as_row(kept, job, access, again=True)

    async def _end_row(self, kept: Kept, logged_in: Storage, report: Report, is_shared: bool) -> Result:
        profile, storage = self._plan.profile, logged_in
        try:
            if is_shared or profile.state is not None:
                now = await storage_of(self._runtime.window, whole=False)
                storage = kept.session.hand_on(logged_in, now, report.values)
        except (Closed, PageError):
            kept.session.drop()
        await profile.save(self._session, report, storage.state)
        with self._home.writing_together():
            result = self._conclude(report)
            self._monitor.keep(self._task.id)
            if result.ok:
                kept.done(self._id, result)
        if not result.ok:  # the server's session may hold half of this row
            kept.session.drop()
        elif not result.repairs:  # sharing a repair opens a window of its own
            await kept.window.keep()
        return result

    def _conclude(self, report: Report) -> Result:
        result = conclude(self._home, self._plan, self._id, self._runtime, report, self._screenshots.at_stop)
        self._home.run_details.keep(self._id, details_of(self._plan, result, self._requests.shown()))
        return result

    async def _replay(self, saved: SavedSession, *more: Plugin) -> Report:
        home, runtime, task = self._home, self._runtime, self._task
        keep_picture = partial(home.traces.keep_step, self._id) if self._request.screenshots else None
        self._session = LogInSession(runtime, saved)
        self._screenshots = Screenshots(runtime, keep_picture)
        prediction = Prediction(runtime, self._monitor, home.experience.records(task.id), self._failure_rates)
        self._requests = SentRequests(runtime)
        replay = standard_replay(runtime, self._session, self._screenshots, prediction, self._requests, *more)
        try:
            return await replay.run()
        except (Closed, asyncio.CancelledError) as error:
            home.run_details.keep(self._id, details_of(self._plan, None, self._requests.shown()))
            if isinstance(error, Closed):
                home.runs.record(
                    self._id, runtime.journal.unstored, "failed", {"kind": "browser", "message": str(error)}
                )
            for step in runtime.journal.sent[-1:]:
                doubt = (
                    f"a run was cut off, and step {step.number} may have been sent. Check the site, and settle that run"
                )
                home.health.tell(task.id, "needs-person", doubt)
            await self._plan.profile.interrupted(self._session, replay.report())
            raise

    def _session_expired(self, report: Report, signs: Collection[str] = ()) -> bool:
        """Whether the saved session ended on the way, before anything was sent. The task can then start again."""
        log_in_steps = {one.sends for one in self._runtime.log_ins}
        sent = report.committed or any(one.acted and one.queued.index in log_in_steps for one in report.steps)
        is_out = report.stop is not None and report.stop.kind in ("log-in-needed", *signs)
        return self._session.skipped and is_out and not sent

    async def _connect_to_hub(self, services: AsyncExitStack) -> "Sharing | None":
        if not self._home.links.task_names():  # a home that has never met a hub does not even load its client
            return None
        from trodden_runner.hub.sharing import Sharing

        sharing = await services.enter_async_context(
            Sharing(self._home, self._task, self._plan.site, self._request.hub)
        )
        if self._request.ask == "predicted":
            self._failure_rates = await sharing.failure_rates()
        return sharing

    def _job(self, sharing: "Sharing | None", model: LazyModel) -> Job:
        home, plan, request, task = self._home, self._plan, self._request, self._task
        origin = plan.site.origins["main"]
        labels = {"today": str(request.today), **request.labels, "task": short_name(task.name)}
        ledger = None if request.dry_run else home.downloads
        return Job(
            task.version,
            plan.site,
            plan.values,
            DownloadFolder(
                request.downloads.absolute(), request.save_as, labels, ledger, task.id, request.skip_existing
            ),
            request.person,
            request.events,
            request.today,
            task.defaults,
            dry_run=request.dry_run,
            validation=request.check is not None,
            any_text=request.any_text,
            shared_variants=lambda step: home.tasks.shared_variants(step, origin),
            neighbours=partial(home.tasks.versions_on, origin),
            hints=sharing.hints if sharing else no_hints,
            asker=model.asker if request.model else None,
            rejected=home.repairs.rejected(task.id),
            journal=JournalWriter(home.journal, self._sender, plan.start.replaces),
            finished_rounds=plan.start.chain.finished_rounds if plan.start.chain else {},
            resume=plan.start.resume,
            budget=self._budget,
            caller=None if request.check else self._call,
            claim_code_period=lambda name, period: home.logins.spend(f"{name}@{origin}", period),
            forbid_log_in=plan.profile.forbid_log_in,
        )

    async def _call(self, name: str, given: Mapping[str, str], labels: Mapping[str, str]) -> tuple[Result, bool]:
        """Runs a task that this one calls. Also says whether it may have sent a commit."""
        ours, run_ids = self._request, list[str]()
        request = replace(
            ours,
            name=name,
            params=given,
            sites={},
            moved={**ours.moved, **{self._task.version.site[slot]: address for slot, address in ours.sites.items()}},
            profile=None,
            video=None,
            trace=None,
            labels={**ours.labels, **labels},
            events=lambda event: ours.events(replace(event, text=f"{name}: {event.text}")),
            started=run_ids.append,
            resume=False,
            continues=None,
            blocked=lambda _: None,
            budget=self._budget,
        )
        try:
            async with self._chromium.another() as chromium:  # a browser can guard only one window at a time
                result = await run_task(self._home, chromium, request)
        except BadInput as error:
            result = Result("failed", name, None, error=Failure("bad-input", str(error)))
        return result, any(commit.result != "refused" for one in run_ids for commit in self._home.journal.sent_by(one))

    def _keep_trace(self, path: Path, raw: Path) -> None:
        try:
            trace_scrubbing.keep_scrubbed(raw, path, self._runtime.secrets)
        except trace_scrubbing.Unsafe as error:
            self._request.events(Progress(0, 0, "No trace was written", "stopped", f"{error}."))
