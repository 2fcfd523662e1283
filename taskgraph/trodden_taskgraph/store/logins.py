"""What this machine remembers about logging in: each task's profile, the log-ins to leave alone, the codes spent."""

from typing import Literal

from sqlalchemy import delete, insert, select

from trodden_taskgraph.store.database import Repository
from trodden_taskgraph.store.tables import spent_codes, task_profiles, untouchable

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
        """Why a watcher must not send a password to this site."""
        return self._value(select(untouchable.c.why).filter_by(origin=origin))

    def mark(self, origin: str, why: Why | None, only_if: Why | None = None) -> None:
        with self._database.transaction(write=True) as connection:
            old = delete(untouchable).filter_by(origin=origin)
            connection.execute(old.filter_by(why=only_if) if only_if else old)
            if why:
                connection.execute(insert(untouchable).values(origin=origin, why=why))

    def spend(self, account: str, period: int) -> int:
        """The first period, from this one on, whose code has not been used: sites refuse a code the second time."""
        with self._database.transaction(write=True) as connection:
            last = connection.scalar(delete(spent_codes).filter_by(account=account).returning(spent_codes.c.period))
            # One that is far ahead was spent under a wrong clock.
            free = last + 1 if last is not None and 0 <= last - period < 4 else period
            connection.execute(insert(spent_codes).values(account=account, period=free))
        return int(free)
