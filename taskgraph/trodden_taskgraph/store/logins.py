"""What this machine remembers about logging in: each task's profile, log-ins not to retry, and used one-time codes."""

from typing import Literal

from sqlalchemy import delete, insert, select

from trodden_taskgraph.store.database import Repository
from trodden_taskgraph.store.tables import blocked_logins, spent_codes, task_profiles

Why = Literal["refused", "second-factor"]


class LogIns(Repository):
    def profile_of(self, task_id: int) -> str | None:
        return self._value(select(task_profiles.c.profile).filter_by(task_id=task_id))

    def set_profile(self, task_id: int, profile: str | None) -> None:
        with self._database.transaction(write=True) as connection:
            connection.execute(delete(task_profiles).filter_by(task_id=task_id))
            if profile:
                connection.execute(insert(task_profiles).values(task_id=task_id, profile=profile))

    def why_not(self, origin: str) -> Why | None:
        """Returns why a watcher must not send a password to this site, or None if it may."""
        return self._value(select(blocked_logins.c.why).filter_by(origin=origin))

    def mark(self, origin: str, why: Why | None, only_if: Why | None = None) -> None:
        with self._database.transaction(write=True) as connection:
            old = delete(blocked_logins).filter_by(origin=origin)
            connection.execute(old.filter_by(why=only_if) if only_if else old)
            if why:
                connection.execute(insert(blocked_logins).values(origin=origin, why=why))

    def spend(self, account: str, period: int) -> int:
        """Reserves the first time period, from this one on, whose code is unused. Sites refuse a reused code."""
        with self._database.transaction(write=True) as connection:
            last = connection.scalar(delete(spent_codes).filter_by(account=account).returning(spent_codes.c.period))
            # A period far in the future was used under a wrong clock.
            free = last + 1 if last is not None and 0 <= last - period < 4 else period
            connection.execute(insert(spent_codes).values(account=account, period=free))
        return int(free)
