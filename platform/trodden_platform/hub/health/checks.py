"""Decides when each task is next due for a check, from the reports of trusted accounts and of its owner."""

import random
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import Connection, select

from trodden_platform.hub.db.statements import among, upsert
from trodden_platform.hub.db.tables import checks
from trodden_platform.hub.settings import Settings
from trodden_platform.hub.users.accounts import Account
from trodden_taskgraph.stops import DRIFT, Kind
from trodden_taskgraph.store.database import now

JITTER = 0.1  # a share of the wait, added so that tasks that were checked together drift apart
LONGEST_BACK_OFF = timedelta(days=1)
AFTER_INCONCLUSIVE = 0.25  # a share of the usual wait: one watcher's wrong password says nothing of the task

UNTROUBLED: dict[str, Any] = {"troubled_since": None, "suspect_id": None, "confirmed": False}
FREE: dict[str, Any] = {"holder_id": None, "held_until": None}

Run = tuple[datetime, Kind | None]


def reset(connection: Connection, task_id: int) -> None:
    """Makes a task due at once, since its new version has not been checked."""
    fresh = {"checked_at": None, "due_at": now(), "hosted_after": now(), "spare_until": None}
    upsert(connection, checks, [{"task_id": task_id} | fresh | UNTROUBLED | FREE])


def _reschedule(check: dict[str, Any], settings: Settings, account_id: int, at: datetime, stop: Kind | None) -> None:
    wait = settings.check_every
    if stop is None:
        check |= UNTROUBLED
    elif stop in DRIFT or stop == "site-down":
        check["troubled_since"] = check["troubled_since"] or at
        # Waiting as long as the trouble has lasted doubles each wait, however many runs report it meanwhile.
        wait = max(wait, min(at - check["troubled_since"], LONGEST_BACK_OFF))
        if stop in DRIFT and not check["confirmed"]:
            check["confirmed"] = check["suspect_id"] not in (None, account_id)
        check["suspect_id"] = account_id if stop in DRIFT and not check["confirmed"] else None
    elif check["holder_id"] == account_id:
        wait, check["suspect_id"] = wait * AFTER_INCONCLUSIVE, None
    else:
        return
    check["checked_at"], check["due_at"] = at, at + wait * random.uniform(1, 1 + JITTER)


def record_runs(
    connection: Connection, settings: Settings, account: Account, runs: Mapping[int, Sequence[Run]]
) -> None:
    """Reschedules tasks after the account's runs of their latest versions, and releases those that it had leased."""
    if not runs:
        return
    query = select(checks).where(among(connection, checks.c.task_id, runs)).order_by(checks.c.task_id)
    rows = [row._asdict() for row in connection.execute(query.with_for_update(key_share=True))]
    for check in rows:
        for at, stop in sorted(runs[check["task_id"]], key=lambda run: run[0]):
            if check["checked_at"] is None or check["checked_at"] <= at:
                _reschedule(check, settings, account.id, at, stop)
        if check["holder_id"] == account.id:
            check |= FREE
    upsert(connection, checks, rows)
