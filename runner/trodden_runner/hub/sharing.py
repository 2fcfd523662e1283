"""A run's use of the hub: it fetches repairs and sends a report. Nothing that a hub does can fail the run."""

import asyncio
import logging
import secrets
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import replace
from typing import Any

from trodden_anonymizer.gate.allow_list import AllowList
from trodden_anonymizer.gate.clear import clear_report, impersonal
from trodden_anonymizer.gate.known import Known
from trodden_anonymizer.gate.repairs import withheld
from trodden_runner.browser.chromium import Chromium
from trodden_runner.hub import offers
from trodden_runner.hub.client import Hub
from trodden_runner.hub.delivery import deliver
from trodden_runner.hub.privacy import allowed_by, known_for
from trodden_runner.hub.sites_own import sites_own
from trodden_runner.hub.transport import Address, Refused
from trodden_runner.ports import Hint
from trodden_taskgraph import settings
from trodden_taskgraph.api.crowd import Offer, RunReport
from trodden_taskgraph.errors import BadInput, HubError
from trodden_taskgraph.format.base import strings_in
from trodden_taskgraph.format.site import Site
from trodden_taskgraph.sharing import crowd
from trodden_taskgraph.store.database import now
from trodden_taskgraph.store.home import Home
from trodden_taskgraph.store.library.links import Link
from trodden_taskgraph.store.library.tasks import Task

WAIT_SECONDS = 5.0  # the longest that a run waits for the hub, each time that it asks
MOST_HINTS = 6  # for one step

log = logging.getLogger("trodden.hub")


def reports_are_on() -> bool:
    """Whether reports are enabled. Any value of the setting that is not clearly a yes counts as a no."""
    return settings.is_on("reports", unset=True, unclear=False)


class Sharing:
    def __init__(self, home: Home, task: Task, site: Site, address: Address | None) -> None:
        self._home, self._task, self._link = home, task, offers.link_of(home, task)
        self._site = site
        self._on_taught_site = site.origins == task.version.site and not any(site.prefixes.values())
        self._hub = Hub(address) if address and self._link and address.url == self._link.hub else None
        self._reachable = self._hub is not None
        self._prefetch: asyncio.Task[None] | None = None
        self._candidates: list[Offer] | None = None

    async def __aenter__(self) -> "Sharing":
        self._prefetch = asyncio.create_task(self._take_promoted())  # while the first steps run
        return self

    async def __aexit__(self, *_: object) -> None:
        if self._prefetch:
            self._prefetch.cancel()
            await asyncio.wait([self._prefetch])
        if self._hub:
            await self._hub.__aexit__()

    @asynccontextmanager
    async def _tolerating_failure(self) -> AsyncIterator[None]:
        try:
            async with asyncio.timeout(WAIT_SECONDS):
                yield
        except (HubError, BadInput, TimeoutError) as error:
            self._reachable = False
            log.warning("Going on without the hub. %s", str(error)[:500] or "It did not answer in time.")

    async def _take_promoted(self) -> None:
        if self._hub and self._link and not self._link.pinned:
            async with self._tolerating_failure():
                try:
                    await offers.take_promoted(self._home, self._hub, self._task, self._link)
                except Refused as refusal:
                    if refusal.status == 410:  # erased or taken down, and its repairs with it
                        self._home.links.keep_offers(self._task.id, "", [])
                    raise

    async def hints(self, index: int) -> list[Hint]:
        """Returns the crowd's repairs for a broken step, promoted ones first. The hub is not told which step broke."""
        link, version = self._link, self._task.version
        if link and link.pinned:
            return []
        if self._prefetch:
            await asyncio.shield(self._prefetch)
        if self._hub and link and self._reachable and self._candidates is None:
            self._candidates = []
            async with self._tolerating_failure():
                self._candidates = await offers.fetch(self._hub, self._task, link, ["candidate"])
        kept = self._home.links.offers(version.site["main"], version.body[index].step.digest())
        found = [(task_id, Offer.model_validate(document)) for task_id, document in kept]
        found.sort(key=lambda entry: entry[0] != self._task.id)
        found += [(self._task.id, one) for one in self._candidates or () if one.step == index + 1]
        hints: dict[str, Hint] = {}
        for task_id, offer in found:
            vouched = link and link.trusts_owner and task_id == self._task.id and offer.approved_by == link.owner
            vouched = vouched and offer.status == "promoted" and crowd.has_words(offer.variant)
            hints.setdefault(offer.id, Hint(offer.id, offer.variant, bool(vouched)))
        return list(hints.values())[:MOST_HINTS]

    async def failure_rates(self) -> dict[int, float]:
        """Returns, by step index, the share of the hub's runners whose latest run stopped at that step."""
        if self._hub and self._link and self._on_taught_site:
            async with self._tolerating_failure():
                health = await self._hub.health(self._link.name)
                steps = health.steps if health.version == self._link.number else ()
                return {one.step - 1: one.stopped / max(one.followed + one.adapted + one.stopped, 1) for one in steps}
        return {}

    @property
    def reports(self) -> bool:
        allowed = self._link is not None and self._link.reports and self._link.can_report and reports_are_on()
        return allowed and self._on_taught_site and self._hub is not None and bool(self._hub.address.token)

    async def _allowed(self, link: Link, report: RunReport, chromium: Chromium, private: Known) -> AllowList:
        """Returns what the report's repairs may hold, and notes what they lack for the user's review."""
        allowed = allowed_by(link)
        # A repair that followed the crowd's is only a vote for that one.
        new = (one.variant for one in report.repairs if not one.follows)
        if not (needed := list(dict.fromkeys(text for one in new for text in withheld(one, allowed)))):
            return allowed
        try:
            own = await sites_own(needed, chromium, self._task.version, self._site, allowed)
            own = await asyncio.to_thread(impersonal, own, allowed, private)
        except Exception as error:  # whatever failed, the run has succeeded, and less is shared
            log.warning("The repair's words could not be checked, so they stay here (%s).", type(error).__name__)
            own = []
        if kept := [one for one in needed if one not in own]:
            self._home.links.withhold(self._task.id, kept)
            log.warning(
                "The repair was shared without its new words. To read them and share them too: "
                "`trodden repairs %s --share`.",
                self._task.name,
            )
        return allowed_by(link, own)

    async def report(self, chromium: Chromium, values: Mapping[str, str], outputs: dict[str, Any], **seen: Any) -> None:
        """Anonymizes and sends the run's report. `seen` has the fields of a `RunReport` that the run knows."""
        hub, link, home = self._hub, self._link, self._home
        if not (self.reports and hub and link):
            return
        report = RunReport(id=secrets.token_hex(16), task=link.name, version=link.version, at=now(), **seen)
        allowed = AllowList()
        if report.repairs:
            known = known_for(home, link, values)
            known = replace(known, elsewhere=[*strings_in(outputs), *known.elsewhere])
            allowed = await self._allowed(link, report, chromium, known)
        cleared = clear_report(report, allowed, link.names)
        home.outbox.put(link.hub, self._task.id, report.id, cleared.value.data())
        if self._prefetch:
            await self._prefetch
        if self._reachable:
            async with self._tolerating_failure():
                await deliver(home, hub)
