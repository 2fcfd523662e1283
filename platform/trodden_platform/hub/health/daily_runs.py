"""Daily counts of public tasks' runs and successes. Only the runs that count for health are counted."""

from collections import Counter
from collections.abc import Iterable
from datetime import UTC, date, datetime, time

from sqlalchemy import Connection, func, select

from trodden_platform.hub.db.statements import inserting
from trodden_platform.hub.db.tables import tallies


def _start(day: date) -> datetime:
    return datetime.combine(day, time(), UTC)


def add(connection: Connection, account_id: int, runs: Iterable[tuple[datetime, bool]]) -> None:
    counted = Counter((at.astimezone(UTC).date(), worked) for at, worked in runs)
    for day in {day for day, _ in counted}:
        done = counted[day, True]
        new = inserting(connection, tallies).values(
            day=_start(day), account_id=account_id, runs=done + counted[day, False], done=done
        )
        sums = {name: tallies.c[name] + new.excluded[name] for name in ("runs", "done")}
        connection.execute(new.on_conflict_do_update(index_elements=["day", "account_id"], set_=sums))


def days(connection: Connection, since: date) -> dict[date, tuple[int, int]]:
    query = select(tallies.c.day, func.sum(tallies.c.runs), func.sum(tallies.c.done)).group_by(tallies.c.day)
    rows = connection.execute(query.where(tallies.c.day >= _start(since)))
    return {day.date(): (runs, done) for day, runs, done in rows}


def runners(connection: Connection, since: date) -> int:
    query = select(func.count(tallies.c.account_id.distinct())).where(tallies.c.day >= _start(since))
    return connection.scalar(query) or 0
