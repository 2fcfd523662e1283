"""Hosted validation: the hub checks a public task in a browser of its own, and reports as any runner would."""

import asyncio
import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import Connection, select

from trodden_anonymizer.gate.allow_list import AllowList, published_words
from trodden_anonymizer.gate.clear import clear_report, impersonal
from trodden_anonymizer.gate.known import Known
from trodden_anonymizer.gate.repairs import withheld
from trodden_platform.hub.db.store import PageRange
from trodden_platform.hub.db.tables import sightings, tasks
from trodden_platform.hub.health import reports
from trodden_platform.hub.repairs import repairs
from trodden_platform.hub.settings import Settings
from trodden_platform.hub.tasks import access
from trodden_platform.hub.tasks.graph import digest
from trodden_platform.hub.users import accounts
from trodden_runner.browser.chromium import Chromium
from trodden_runner.browser.errors import Closed
from trodden_runner.browser.window import Window
from trodden_runner.hub.sharing import MOST_HINTS
from trodden_runner.ports import Hint
from trodden_runner.replay.downloads import DownloadFolder
from trodden_runner.replay.job import Job
from trodden_runner.replay.plugins.standard import standard_replay
from trodden_runner.replay.report import Report
from trodden_runner.replay.runtime import Runtime
from trodden_runner.traffic.egress import Egress, Resolver, system_resolver
from trodden_taskgraph.api.crowd import Offer, RunReport
from trodden_taskgraph.format.site import Site, origin_of
from trodden_taskgraph.format.version import Version
from trodden_taskgraph.sharing import crowd
from trodden_taskgraph.sharing.open_sites import open_sites
from trodden_taskgraph.stops import DRIFT, Stop
from trodden_taskgraph.store.database import Database, now
from trodden_taskgraph.store.library.links import Names

RUN_SECONDS = 120.0
SECOND_LOOK_SECONDS = 5.0  # long enough for a hiccup to pass
REST = timedelta(minutes=1)  # a job that comes again within this is the same job

log = logging.getLogger("trodden.hub.jobs")


@dataclass(frozen=True)
class _Subject:
    name: str
    version: Version
    offers: Sequence[Offer]
    last_checked: datetime | None
    known_steps: frozenset[int]  # the indexes of those that the hub's browser has had a true look at

    async def hints(self, index: int) -> list[Hint]:
        offered = ((one.id, crowd.as_hint(one.variant)) for one in self.offers if one.step == index + 1)
        return [Hint(*one) for one in offered if crowd.fits(self.version.body[index], one[1])][:MOST_HINTS]


def eligible(version: Version) -> bool:
    return not (version.secrets or open_sites(version))


def _seen_by_anyone(report: RunReport, version: Version, read: Mapping[str, str]) -> AllowList:
    """The hub's browser has no log-in, so the labels that it has found are the site's own."""
    published = AllowList(published_words(version))
    needed = [text for one in report.repairs for text in withheld(one.variant, published)]
    return AllowList(published.words, {one: one for one in impersonal(needed, published, Known(read))})


def validate(database: Database, settings: Settings, task_id: int, resolver: Resolver = system_resolver) -> None:
    with database.transaction() as connection:
        subject = _subject(connection, settings, task_id)
    if subject is None or (subject.last_checked and subject.last_checked > now() - REST):
        return
    report, read = asyncio.run(_check(subject, settings, resolver))
    cleared = clear_report(report, _seen_by_anyone(report, subject.version, read), Names())
    # Should the hub refuse a repair, the rest of the report still counts.
    for attempt in (cleared.value, cleared.value.replace(repairs=())):
        refusals = reports.screen([attempt])
        with database.transaction(write=True) as connection:
            account = accounts.hub_account(connection)
            (receipt,) = reports.ReportBatch(connection, settings, account, [attempt], refusals).run()
        if receipt.result != "refused" or not attempt.repairs:
            break
    log.info("Checked a task.", extra={"fields": {"subject": task_id, "stop": report.stop, "result": receipt.result}})


def _subject(connection: Connection, settings: Settings, task_id: int) -> _Subject | None:
    query = access.all_tasks().where(tasks.c.id == task_id, access.visible_to(None), access.available)
    if (task := connection.execute(query).first()) is None:
        return None
    head = access.version_row(connection, task)
    version = Version.model_validate(head.document)
    if not eligible(version) or not all(map(settings.permits, version.site.values())):
        return None
    offers = repairs.offers(
        connection, None, task, head, None, ("promoted", "candidate"), PageRange(limit=repairs.MOST_OFFERS)
    )
    own = select(sightings).filter_by(task_id=task_id, account_id=accounts.HUB_ACCOUNT_ID, version=task.head)
    seen = connection.execute(own).first()
    known = frozenset(index for index, mark in enumerate(seen.steps if seen else ()) if mark)
    return _Subject(task.full_name, version, offers.items, seen.at if seen else None, known)


async def _check(subject: _Subject, settings: Settings, resolver: Resolver) -> tuple[RunReport, dict[str, str]]:
    """The report, and what the run read from the site."""
    report = await _run(subject, settings, resolver)
    if _drifted(report):
        await asyncio.sleep(SECOND_LOOK_SECONDS)
        first, report = report, await _run(subject, settings, resolver)
        if _drifted(report) and report.stopped_at != first.stopped_at:
            report = report.stopped_by(Stop("site-down", "two looks at the site disagree"))
    version = subject.version.digest()
    # Workers that took the same job at once started from the same last check, so the second report is a duplicate.
    report_id = digest(subject.name, version, str(subject.last_checked))
    sent = RunReport(id=report_id, task=subject.name, version=version, at=now(), validation=True, **report.for_hub())
    return sent, dict(report.values)


def _drifted(report: Report) -> bool:
    return report.stop is not None and report.stop.kind in DRIFT


async def _run(subject: _Subject, settings: Settings, resolver: Resolver) -> Report:
    version, site, failed = subject.version, Site(dict(subject.version.site)), set[str]()
    with TemporaryDirectory(prefix="trodden-hosted-") as folder:
        job = Job(version, site, {}, DownloadFolder(Path(folder)), dry_run=True, validation=True, hints=subject.hints)
        async with (
            Egress(version.site.values(), settings.private_networks, resolver) as egress,
            Chromium(arguments=egress.arguments()) as chromium,
            Window.open(chromium, version.viewport) as window,
        ):
            # The proxy also refuses Chromium's own requests, so only those that a page made are counted.
            window.context.on("requestfailed", lambda request: failed.add(origin_of(request.url)))
            replay = standard_replay(Runtime(job, window))
            try:
                report = await asyncio.wait_for(replay.run(), RUN_SECONDS)
            except (TimeoutError, Closed):
                report = replay.report().stopped_by(Stop("site-down", "the site took too long, or crashed its tab"))
            refused = failed & egress.refused.keys()
            if _drifted(report) and _proxy_may_be_cause(subject, window, site, refused, report.stopped_at):
                report = report.stopped_by(Stop("site-down", "the guard refused what the page needs"))
    for reason in {reason for origin, reason in egress.refused.items() if site.slot_of(origin)}:
        log.warning("The guard kept a hosted browser from its task's site: %s.", reason)
    return report


def _proxy_may_be_cause(subject: _Subject, window: Window, site: Site, refused: set[str], index: int) -> bool:
    """Whether the origins that the proxy refused, and not a change of the site, may be why a step was not found."""
    pages = (one.url for one in window.traffic.exchanges if one.is_document and window.is_tab_request(one))
    if any(map(site.slot_of, refused)) or refused.intersection(map(origin_of, pages)):
        return True
    # Another site's script or frame may be a tracker, or may draw the step. That is known only once the step has
    # been seen without it.
    return bool(refused) and index not in subject.known_steps
