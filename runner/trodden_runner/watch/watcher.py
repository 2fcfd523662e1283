"""The watcher: decides which tasks are due, checks them, and stores the results."""

import asyncio
import random
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from trodden_runner.browser.pool import Browsers
from trodden_runner.hub.transport import Address
from trodden_runner.predictor import model
from trodden_runner.predictor.step_signs import step_risks
from trodden_runner.replay.calling import with_called
from trodden_runner.runs.values import from_environment, secrets_of_several_sites
from trodden_runner.watch.alerts import HEALTHY, Alerts
from trodden_runner.watch.checking import Checker, Finding
from trodden_runner.watch.leases import Leases
from trodden_taskgraph.errors import UnknownTask
from trodden_taskgraph.store.database import now
from trodden_taskgraph.store.history.checks import Check
from trodden_taskgraph.store.home import Home
from trodden_taskgraph.store.library.tasks import Task

JITTER = 0.1
MOST_BACK_OFF = 8  # times the interval
SOON = timedelta(minutes=1)
LOOK_SECONDS = 30  # how soon a task that was added or changed meanwhile is noticed
# Others cannot see a problem with this user's account, so each task is checked here this often, without a lease.
OWN_CHECK_INTERVAL = timedelta(days=1)


@dataclass(frozen=True)
class Plan:
    names: Sequence[str] = ()  # empty for all tasks
    every: timedelta = timedelta(hours=1)
    jobs: int = 2
    recheck_seconds: float = 15
    site_gap_seconds: float = 2  # between two checks of one site
    alerts: Sequence[str] = ()
    leases: bool = True
    hub: Address | None = None


@dataclass(frozen=True)
class Status:
    name: str
    last: Check | None
    doing: str = ""  # "checking", or "with others"
    due: datetime | None = None


def next_due(every: timedelta, failures: int, retry_after: float) -> datetime:
    """Returns the time of the next check, with back-off after failures, and jitter to keep watchers apart."""
    wait = every * min(2 ** min(max(failures - 1, 0), 8), MOST_BACK_OFF) * random.uniform(1 - JITTER, 1 + JITTER)
    return now() + max(wait, timedelta(seconds=retry_after))


class Watcher:
    def __init__(
        self, home: Home, browsers: Browsers, plan: Plan, show: Callable[[Status], None] = lambda _: None
    ) -> None:
        self._home, self._plan, self._show = home, plan, show
        self._checker = Checker(home, browsers, plan.hub, plan.recheck_seconds)
        self._alerts = Alerts(home.checks, plan.alerts)
        self._leases = Leases(home, plan.hub) if plan.leases and plan.hub and plan.hub.token else None
        self._sites: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._site_free: dict[str, datetime] = {}
        self._site_busy: dict[str, datetime] = {}  # the end of each site's Retry-After
        self._with_others: dict[str, datetime] = {}
        self._withheld = frozenset[str]()
        self.statuses: dict[str, Status] = {}
        for name in plan.names:
            home.tasks.get(name)

    def _tasks(self) -> list[Task]:
        tasks = with_called(self._home.tasks, self._plan.names or self._home.tasks.names())
        self.statuses = {
            task.name: self.statuses.get(task.name) or Status(task.name, self._home.checks.last(task.id))
            for task in tasks
        }
        self._withheld = frozenset(filter(from_environment, secrets_of_several_sites(tasks)))
        return tasks

    def _set(self, status: Status) -> None:
        self.statuses[status.name] = status
        self._show(status)

    def _due(self, task: Task) -> datetime:
        last = self.statuses[task.name].last
        own = now()
        # A changed task is checked at once, and a shortened interval overrides the stored due time.
        if last and task.created_at <= last.at:
            times = MOST_BACK_OFF if last.state == "broken" else 1
            own = last.due if last.state == "down" else min(last.due, last.at + self._plan.every * times * (1 + JITTER))
        waits = (self._with_others.get(task.name), self._site_busy.get(task.version.site["main"]))
        return max([own, *filter(None, waits)])

    async def _check(self, task: Task) -> None:
        try:
            self._keep(task, await self._find(task))
        except UnknownTask:
            self.statuses.pop(task.name, None)
        await self._alerts.deliver()

    async def _find(self, task: Task) -> Finding:
        site = task.version.site["main"]
        async with AsyncExitStack() as locks:
            for origin in sorted(set(task.version.site.values())):  # checks that share a site or a log-in take turns
                await locks.enter_async_context(self._sites[origin])
            if (wait := (self._site_busy.get(site, now()) - now()).total_seconds()) > 0:
                finding = Finding("down", "the site has asked to be left alone for a while", retry_after=wait)
            else:
                await asyncio.sleep((self._site_free.get(site, now()) - now()).total_seconds())
                self._set(Status(task.name, self._home.checks.last(task.id), "checking"))
                finding = await self._checker.check(task.name, self._withheld)
                self._site_free[site] = now() + timedelta(seconds=self._plan.site_gap_seconds)
                self._site_busy[site] = now() + timedelta(seconds=finding.retry_after)
        return finding

    def _keep(self, task: Task, finding: Finding) -> None:
        before = self._home.checks.last(task.id)
        failures = 0 if finding.state in HEALTHY else (before.failures if before else 0) + 1
        detail = str(finding)
        if finding.state == "needs-person" and any(one.name in self._withheld for one in task.version.secrets):
            detail += f". The environment's secrets are not used among several sites: `trodden secret set {task.name}`"
        # No back-off when a person is needed: checking again costs the site nothing, and a fix should show soon.
        due = next_due(self._plan.every, 0 if finding.state == "needs-person" else failures, finding.retry_after)
        check = Check(finding.state, detail, now(), due, failures)
        self._home.checks.record(task.id, check, self._alerts.about(task.name, before, finding))
        self._set(Status(task.name, check, due=due))

    def _riskiest_first(self, tasks: list[Task]) -> list[Task]:
        predictor, records = model.load(self._home), self._home.experience.records
        return sorted(tasks, key=lambda task: -max(step_risks(predictor, task.version, records(task.id))))

    async def _to_check(self, due: list[Task], most: int) -> list[Task]:
        def overdue(task: Task) -> bool:
            last = self.statuses[task.name].last
            longest = max(OWN_CHECK_INTERVAL, self._plan.every * 2)
            return last is None or last.state not in HEALTHY or now() - last.at > longest

        if self._leases is None:
            return self._riskiest_first(due)
        own = [task for task in due if overdue(task)]
        shares = await self._leases.divide([task for task in due if task not in own], most)
        # A short wait means that more is due than the hub granted. Otherwise, asking once an interval is enough.
        wait = timedelta(seconds=min(shares.retry_after, OWN_CHECK_INTERVAL.total_seconds()))
        later = now() + wait if wait < SOON else next_due(self._plan.every, 0, wait.total_seconds())
        for task in shares.others:
            self._with_others[task.name] = later
            self._set(Status(task.name, self._home.checks.last(task.id), "with others", later))
        return self._riskiest_first([*shares.own, *own])

    async def once(self) -> list[Status]:
        tasks = self._tasks()
        await self._alerts.deliver()
        checks = [asyncio.create_task(self._check(task)) for task in await self._to_check(tasks, len(tasks))]
        try:
            await asyncio.gather(*checks)
        finally:
            await _ended(checks)
        return list(self.statuses.values())

    async def forever(self) -> None:
        running: dict[str, asyncio.Task[None]] = {}
        try:
            while True:
                await self._alerts.deliver()
                waiting = {task.name: (self._due(task), task) for task in self._tasks() if task.name not in running}
                due = [task for at, task in sorted(waiting.values(), key=lambda one: one[0]) if at <= now()]
                for task in await self._to_check(due, self._plan.jobs) if due else ():
                    running[task.name] = asyncio.create_task(self._check(task))
                later = {name: self._due(task) for name, (_, task) in waiting.items() if name not in running}
                self.statuses |= {name: replace(self.statuses[name], due=at) for name, at in later.items()}
                pause = min([LOOK_SECONDS, *((at - now()).total_seconds() for at in later.values())])
                timer = asyncio.create_task(asyncio.sleep(max(pause, 0.05)))
                await asyncio.wait([timer, *running.values()], return_when=asyncio.FIRST_COMPLETED)
                timer.cancel()
                for name in [name for name, check in running.items() if check.done()]:
                    running.pop(name).result()
        finally:
            await _ended(list(running.values()))


async def _ended(checks: Sequence["asyncio.Task[None]"]) -> None:
    for check in checks:
        check.cancel()
    await asyncio.gather(*checks, return_exceptions=True)
