"""Runs each occurrence of a schedule once, catching up on those that were missed while the machine slept."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from functools import partial

from trodden_runner.batch.results import BatchResult
from trodden_runner.batch.running import Batch
from trodden_runner.browser.chromium import Chromium
from trodden_runner.browser.pool import Browsers
from trodden_runner.result import Failure, Result
from trodden_runner.runs.doubts import advice
from trodden_runner.runs.plan import withheld_among
from trodden_runner.runs.request import Request
from trodden_runner.runs.run import run_task
from trodden_runner.schedule import planning
from trodden_runner.schedule.summary import Summary, lines_of
from trodden_runner.watch.alerts import Alerts
from trodden_taskgraph.editing import structure
from trodden_taskgraph.errors import BadInput, BrowserError, TroddenError
from trodden_taskgraph.store.history.schedules import Occurrence, Schedule
from trodden_taskgraph.store.home import Home

LOOK_SECONDS = 30  # timers stop while a machine sleeps, so the clock is polled instead
RETRY_SECONDS = (30, 120, 600)  # a machine that has just woken may have no network yet
TRANSIENT = ("site-down", "browser")
MOST_TRIES = 5  # a run that crashes the machine must not be restarted for ever


class Clock:
    def now(self) -> datetime:
        return datetime.now(UTC)

    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds)


@dataclass(frozen=True)
class RetryOptions:
    """What the user allows when retrying a run: to send a commit again, to go on after one, and the settled rows."""

    again: bool = False
    settled: tuple[int, ...] = ()
    resume: bool = False
    send: tuple[int, ...] = ()  # held rows that are new records
    skip: tuple[int, ...] = ()  # and those that are not


class Scheduler:
    def __init__(
        self,
        home: Home,
        addresses: Sequence[str] = (),
        clock: Clock | None = None,
        starting: Callable[[Occurrence], None] = lambda _: None,
    ) -> None:
        self._home, self._clock, self._starting = home, clock or Clock(), starting
        self._alerts = Alerts(home.checks, addresses)

    async def once(self) -> Summary:
        """Runs everything that is due, waits for it to end, and sends one summary."""
        with self._home.alone("schedule", "`trodden schedule run`"):
            return await self._catch_up()

    async def forever(self, tell: Callable[[Summary], None]) -> None:
        with self._home.alone("scheduler", "`trodden schedule run`"):
            while True:
                # The lock is released between polls, so that `retry` can take it.
                if not self._home.is_held("schedule") and (summary := await self.once()).occurrences:
                    tell(summary)
                await self._clock.sleep(LOOK_SECONDS)

    async def retry(self, name: str, allowed: RetryOptions) -> Summary:
        """Runs again the schedule's latest occurrence that failed or needs a person."""
        schedules, schedule = self._home.schedules, self._home.schedules.get(name)
        with self._home.alone("schedule", "`trodden schedule run`"):
            self._recover_interrupted()
            if not (stopped := schedules.occurrences("failed", "needs-person", schedule=name, most=1)):
                raise BadInput(f"No run of '{name}' has failed or waits for you. See `trodden schedule log {name}`.")
            commits = structure.commits(self._home.tasks.get(schedule.task).version)
            if commits and not allowed.again and self._home.journal.chain_of(stopped[0].run_id).status == "done":
                raise BadInput(f"That run of '{name}' went through on the site. To send it a second time, add --again.")
            ended = replace(await self._run(schedule, stopped[0], allowed), told=True)
            schedules.set(ended)
            return Summary([ended])

    async def _catch_up(self) -> Summary:
        home = self._home
        self._recover_interrupted()
        for schedule in home.schedules.all():
            planning.fall_due(home, schedule, self._clock.now())
        while waiting := home.schedules.occurrences("due"):
            now, schedules = self._clock.now(), {one.name: one for one in home.schedules.all()}
            ready = (one for one in waiting if not one.not_before or one.not_before <= now)
            if (occurrence := next(ready, None)) is None:
                await self._clock.sleep(LOOK_SECONDS / 6)
            elif occurrence.schedule in schedules and schedules[occurrence.schedule].paused:
                home.schedules.pause(occurrence.schedule)  # it was running then, and has been put back to try again
            elif occurrence.schedule in schedules:
                home.schedules.set(await self._run(schedules[occurrence.schedule], occurrence))
        summary = Summary(home.schedules.occurrences(told=False))
        if summary.occurrences:
            kind = "recovered" if summary.status == "done" else "broken"
            news = self._alerts.each(kind, summary.title, summary.text(details=False))
            home.schedules.tell(summary.occurrences, news)
        await self._alerts.deliver()
        return summary

    def _recover_interrupted(self) -> None:
        """Resolves the occurrences still marked as running. This process has the lock, so theirs must have died."""
        for one in self._home.schedules.occurrences("running"):
            chain = self._home.journal.chain_of(one.run_id)
            if chain.status == "unsent" and one.tries < MOST_TRIES:
                one = replace(one, status="due")
            elif chain.status == "done":
                one = replace(one, status="done", lines=["it was cut off after its last step"], told=False)
            else:
                retry = f"use `trodden schedule retry {one.schedule}"
                remedy = (
                    advice(chain, f"{retry} --again`", f"{retry} --resume`")
                    if chain.commits
                    else f"To try again, {retry}`."
                )
                how = {"unknown": "and its result is unknown", "unfinished": "after a commit"}.get(
                    chain.status, "too often"
                )
                lines = [f"it was cut off, {how}", remedy]
                one = replace(one, status="needs-person", lines=lines, told=False)
            self._home.schedules.set(one)

    async def _run(self, schedule: Schedule, occurrence: Occurrence, allowed: RetryOptions | None = None) -> Occurrence:
        self._starting(occurrence)
        running = replace(occurrence, status="running", tries=occurrence.tries + 1)
        self._home.schedules.set(running)

        def started(run_id: str) -> None:
            nonlocal running
            self._home.schedules.set(running := replace(running, run_id=run_id))

        result: Result | BatchResult
        try:
            result = await self._perform(schedule, occurrence, allowed or RetryOptions(), started)
        except Exception as error:  # one job's failure must not keep the others from running
            kind = "bad-input" if isinstance(error, BadInput) else "error"
            kind = "browser" if isinstance(error, BrowserError) else kind
            said = str(error) if isinstance(error, TroddenError | OSError) else f"A fault: {type(error).__name__}."
            result = Result("failed", schedule.task, None, error=Failure(kind, said))
        parts = result.rows if isinstance(result, BatchResult) else [result]
        transient = any(one.error and one.error.kind in TRANSIENT for one in parts)
        may_retry = allowed is None and occurrence.tries < len(RETRY_SECONDS)
        if transient and may_retry and self._home.journal.chain_of(running.run_id).status == "unsent":
            wait = timedelta(seconds=RETRY_SECONDS[occurrence.tries])
            return replace(running, status="due", not_before=self._clock.now() + wait)
        return replace(running, status=result.status, lines=lines_of(result), told=False)

    async def _perform(
        self, schedule: Schedule, occurrence: Occurrence, allowed: RetryOptions, started: Callable[[str], None]
    ) -> Result | BatchResult:
        """Runs the task or batch. A batch does not call `started`, since its ledger records its progress."""
        options, today = planning.orders_of(schedule, occurrence.due), planning.day_of(schedule, occurrence.due)
        request = Request(schedule.task, **options.request(), today=today, again=allowed.again, resume=allowed.resume)

        def blocked(run_id: str) -> None:
            """A run with these values from outside the schedules stands for this occurrence from now on."""
            if not (occurrence.run_id or self._home.schedules.occurrences(run_id=run_id)):
                started(run_id)

        request = replace(request, started=started, blocked=blocked, continues=occurrence.run_id)
        withheld = withheld_among(self._home, [one.task for one in self._home.schedules.all()])
        request = replace(request, withheld=withheld)
        options.check_output(self._home, schedule.task)
        result: Result | BatchResult
        async with Browsers(options.parallel, partial(Chromium, cdp=options.cdp)) as browsers:
            if options.rows:
                plan = options.plan(allowed.settled, allowed.send, allowed.skip)
                batch = Batch(self._home, request, plan, bool(options.cdp))
                result = await batch.run(browsers)
            else:
                async with browsers.lend() as chromium:
                    result = options.fit_for_output(await run_task(self._home, chromium, request))
        if options.output and (options.rows or result.status == "done"):
            options.write_output(self._home, schedule.task, result)
        return result
