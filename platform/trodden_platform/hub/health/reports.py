"""Stores run reports, each exactly once."""

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import Connection, Row, select

from trodden_platform.hub.db import locks, tables
from trodden_platform.hub.db.statements import among, insert_all, upsert
from trodden_platform.hub.db.tables import reports, sightings, versions
from trodden_platform.hub.errors import Missing, Refused
from trodden_platform.hub.health import checks, daily_runs, leases, recompute
from trodden_platform.hub.repairs import repairs
from trodden_platform.hub.settings import OLDEST_REPORT, Settings
from trodden_platform.hub.tasks import access, audience, screening
from trodden_platform.hub.tasks.access import Task
from trodden_platform.hub.tasks.audience import Audience
from trodden_platform.hub.users.accounts import Account
from trodden_taskgraph.api.crowd import Receipt, RunReport
from trodden_taskgraph.stops import DRIFT
from trodden_taskgraph.store.database import now

CLOCK_SKEW = timedelta(minutes=5)


def screen(batch: Sequence[RunReport]) -> dict[str, str]:
    """Makes the checks that need no database, so that no lock is held. Returns the reasons for refusals, by id."""
    refusals = {}
    for report in batch:
        try:
            for proposal in report.repairs:
                screening.check_no_personal_data(proposal)
        except Refused as refusal:
            refusals[report.id] = str(refusal)
    return refusals


class ReportBatch:
    """Stores one account's batch of reports, reading and writing each table once for the whole batch."""

    def __init__(
        self,
        connection: Connection,
        settings: Settings,
        account: Account,
        batch: Sequence[RunReport],
        refusals: Mapping[str, str],
    ) -> None:
        self._connection, self._settings, self._account, self._batch = connection, settings, account, batch
        self._refusals = refusals
        # One account's batches run one at a time, so that a report that is resent meanwhile is seen as a duplicate.
        locks.account(connection, account.id)
        own = select(reports.c.id).filter_by(account_id=account.id)
        self._known = set(connection.scalars(own.where(among(connection, reports.c.id, (one.id for one in batch)))))
        visible = access.all_tasks().where(access.visible_to(account))
        if voting := {report.task for report in batch if report.repairs or report.failed}:
            locks.owners(connection, (task.owner_id for task in access.by_names(connection, visible, voting).values()))
        self._tasks = access.by_names(connection, visible, {report.task for report in batch})
        ids = [task.id for task in self._tasks.values()]
        listed = select(*versions.c["task_id", "id", "number", "steps", "visibility", "team_id"]).order_by(
            versions.c.number
        )
        listed = listed.where(among(connection, versions.c.task_id, ids), audience.admits(versions, account))
        self._versions = {(row.task_id, row.id): row for row in connection.execute(listed)}
        seen = select(sightings).filter_by(account_id=account.id).where(among(connection, sightings.c.task_id, ids))
        self._sightings = {row.task_id: dict(row._mapping) for row in connection.execute(seen)}
        self._runs: dict[int, list[checks.Run]] = {}
        self._rows: list[dict[str, Any]] = []
        self._public: list[tuple[datetime, bool]] = []
        self._voted: set[str] = set()
        self._subjects: dict[tuple[int, int], repairs.Subject] = {}

    def run(self) -> list[Receipt]:
        receipts = [self._receipt(report) for report in self._batch]
        touched = {row["task_id"] for row in self._rows}
        insert_all(self._connection, reports, self._rows)
        upsert(self._connection, sightings, [self._sightings[task_id] for task_id in sorted(touched)])
        daily_runs.add(self._connection, self._account.id, self._public)
        leases.release(self._connection, self._account, touched)
        checks.record_runs(self._connection, self._settings, self._account, self._runs)
        recompute.queue(self._connection, self._settings, tasks=touched, repairs=self._voted)
        return receipts

    def _receipt(self, report: RunReport) -> Receipt:
        if report.id in self._known:
            return Receipt(id=report.id, result="duplicate", reason="")
        try:
            self._store(report)
        except Refused as refusal:
            return Receipt(id=report.id, result="refused", reason=str(refusal))
        self._known.add(report.id)
        return Receipt(id=report.id, result="recorded", reason="")

    def _task_and_version(self, report: RunReport) -> tuple[Task, Row[*tuple[Any, ...]]]:
        if (task := self._tasks.get(report.task)) is None:
            raise Missing(f"This hub has no task '{report.task}' that you may see.")
        version = self._versions.get((access.check_available(task).id, report.version))
        if version is None or version.steps != len(report.steps):
            raise Missing(f"'{report.task}' has no such version. Pull it again.")
        if report.at < now() - OLDEST_REPORT:
            raise Refused(f"The report is more than {OLDEST_REPORT.days} days old.")
        if report.at > now() + CLOCK_SKEW:
            raise Refused("The report is dated in the future. Set this machine's clock right.")
        if report.id in self._refusals:
            raise Refused(self._refusals[report.id])
        return task, version

    def _store(self, report: RunReport) -> None:
        task, version = self._task_and_version(report)
        at = min(report.at, now())
        self._record_votes(report, task, version, at)
        self._update_sighting(report, task.id, version.number, at)
        if self._account.trusted or self._account.id == task.owner_id:
            self._runs.setdefault(task.id, []).extend([(at, report.stop)] * (version.number == task.head))
            self._public += [(at, report.stop is None)] * (version.visibility == "public")
        stopped = report.steps.index("stopped") + 1 if report.stop else None
        self._rows.append(
            {"account_id": self._account.id, "id": report.id, "task_id": task.id, "version": version.number, "at": at}
            | {"validation": report.validation, "stop": report.stop, "stopped_step": stopped}
            | {"repairs": len(report.repairs), "kept_from": max(now(), report.at)}
            | {"steps": "".join(result[0] for result in report.steps)}
        )

    def _subject(self, task: Task, stored: Row[Any]) -> repairs.Subject:
        if (key := (task.id, stored.number)) not in self._subjects:
            version = access.version_of(self._connection, task, stored.number, self._account)
            self._subjects[key] = repairs.Subject(task, version, Audience.of(stored))
        return self._subjects[key]

    def _record_votes(self, report: RunReport, task: Task, stored: Row[Any], at: datetime) -> None:
        connection, account = self._connection, self._account
        verdicts: dict[str, bool] = {}
        if report.repairs:
            subject = self._subject(task, stored)
            for proposal in report.repairs:  # check all first, so that a refused report stores nothing
                repairs.check_fit(subject.version, proposal)
            proof: repairs.Proof = "validation" if report.validation else "run"
            made = (repairs.propose(connection, account, subject, one, proof) for one in report.repairs)
            verdicts = dict.fromkeys(filter(None, made), True)
        if report.failed and (report.stop is None or report.stop in DRIFT):
            failed = repairs.of_task(connection, account, task, tables.repairs.c.id.in_(report.failed))
            verdicts = {one.id: False for one in failed} | verdicts
        for repair_id, works in sorted(verdicts.items()):
            repairs.vote(connection, account, task, repair_id, works, at)
        self._voted.update(verdicts)

    def _update_sighting(self, report: RunReport, task_id: int, number: int, at: datetime) -> None:
        row = self._sightings.get(task_id)
        if row is None or row["version"] < number:
            row = {"task_id": task_id, "account_id": self._account.id, "version": number, "at": at}
            row = self._sightings[task_id] = row | {"steps": [None] * len(report.steps), "seen_at": None}
        if row["version"] > number:
            return
        row["at"], seconds, changed = max(row["at"], at), at.timestamp(), False
        for index, result in enumerate(report.steps):
            # A wrong password, a dead network or a bot check says nothing about the step.
            counts = result != "unseen" and (result != "stopped" or report.stop in DRIFT)
            earlier = row["steps"][index]
            if counts and (earlier is None or earlier[1] <= seconds):
                row["steps"][index], changed = [result, seconds], True
        row["troubled"] = any(one and one[0] != "followed" for one in row["steps"])
        if changed:
            row["seen_at"] = max(row["seen_at"] or at, at)
