"""Checks one task with a validation run, and repeats a failed check once before it is reported."""

import asyncio
import re
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from trodden_runner.browser.errors import Closed
from trodden_runner.browser.pool import Browsers
from trodden_runner.hub.transport import Address
from trodden_runner.result import Result
from trodden_runner.runs.request import Request, WatcherCheck
from trodden_runner.runs.run import run_task
from trodden_taskgraph.errors import BadInput, StoreError
from trodden_taskgraph.stops import DRIFT
from trodden_taskgraph.store.database import now
from trodden_taskgraph.store.history.checks import State
from trodden_taskgraph.store.home import Home

CHECK_SECONDS = 600
LONGEST_WAIT = 24 * 3600  # the longest Retry-After that is honoured


@dataclass(frozen=True)
class Finding:
    state: State
    summary: str  # has no page data, since alerts carry it to other services
    detail: str = ""
    retry_after: float = 0

    def __str__(self) -> str:
        return ": ".join(filter(None, (self.summary, self.detail)))


def _seconds(retry_after: str) -> float:
    try:
        plain = re.fullmatch(r"\s*\d{1,9}\s*", retry_after)
        wait = int(retry_after) if plain else (parsedate_to_datetime(retry_after) - now()).total_seconds()
    except (ValueError, TypeError):
        return 0
    return min(max(wait, 0), LONGEST_WAIT)


def finding_of(result: Result, checking: WatcherCheck) -> Finding:
    if error := result.error:
        summary = f"step {error.step}: {error.kind.replace('-', ' ')}" if error.step else error.kind.replace("-", " ")
        broken = (error.kind in DRIFT or error.kind == "check-failed") and not checking.about_values
        state: State = "down" if error.kind == "site-down" else "broken" if broken else "needs-person"
        return Finding(state, summary, error.found or error.message, _seconds(checking.retry_after))
    if checking.locked_out:
        return Finding("needs-person", "a check cannot log in", checking.short)
    short = f"checked only in part, because {checking.short}" if checking.short else ""
    if result.repairs:
        steps = ", ".join(str(one.step) for one in result.repairs)
        detail = "; ".join(filter(None, (*(one.summary for one in result.repairs), short)))
        return Finding("repaired", f"step {steps}, now version {result.version}", detail)
    return Finding("ok", "", short)


@dataclass(frozen=True)
class Checker:
    home: Home
    browsers: Browsers
    hub: Address | None
    recheck_seconds: float

    async def _once(self, name: str, withheld: frozenset[str], checking: WatcherCheck) -> Finding:
        try:
            async with self.browsers.lend() as chromium, asyncio.timeout(CHECK_SECONDS):
                with TemporaryDirectory(prefix="trodden-check-") as downloads:
                    request = Request(
                        name, dry_run=True, downloads=Path(downloads), hub=self.hub, check=checking, withheld=withheld
                    )
                    return finding_of(await run_task(self.home, chromium, request), checking)
        except (BadInput, StoreError) as error:
            self.home.tasks.get(name)  # raises UnknownTask if it was renamed or deleted meanwhile
            if isinstance(error, StoreError):
                raise
            return Finding("needs-person", "it cannot be started", str(error))
        except (Closed, TimeoutError):
            return Finding("down", "the browser went away, or the check took too long")

    async def check(self, name: str, withheld: frozenset[str]) -> Finding:
        """Checks the task, twice if it fails, since one bad response may be chance. A longer Retry-After stops that."""
        finding = await self._once(name, withheld, WatcherCheck(report_stop=False))
        if finding.state not in ("broken", "down") or finding.retry_after > self.recheck_seconds:
            return finding
        await asyncio.sleep(self.recheck_seconds)
        return await self._once(name, withheld, WatcherCheck())
