"""A run's profile, and what the home must remember of its log-ins."""

import hashlib
from collections.abc import Mapping
from contextlib import suppress

from trodden_runner.browser.errors import Closed, PageError
from trodden_runner.browser.window import Window
from trodden_runner.replay.loop import Replay
from trodden_taskgraph import walls
from trodden_taskgraph.edits import needs
from trodden_taskgraph.errors import BadInput
from trodden_taskgraph.format.actions import Fill
from trodden_taskgraph.format.version import Version
from trodden_taskgraph.logins import LogIn, log_ins
from trodden_taskgraph.site import Site
from trodden_taskgraph.store.home import Home
from trodden_taskgraph.store.profiles import BY_HAND, Profile

WHY_NOT = {
    "second-factor": "logging in asks for a second factor, which a check never starts",
    "refused": "the site refused the last log-in, which a check never tries again",
    BY_HAND: "you logged in by hand, and a check never risks starting a second factor",
}
# After these, nobody can say that the password was right.
REFUSALS = ("site-refused", "log-in-needed", "bot-check", "result-unknown")


class Door:
    """One for a run."""

    def __init__(self, home: Home, version: Version, site: Site, profile: Profile | None) -> None:
        self._home, self._version, self._site, self.profile = home, version, site, profile
        self.log_ins, self.state = log_ins(version), profile.state if profile else None

    def _origin(self, log_in: LogIn) -> str:
        return self._site.origins.get(self._version.body[log_in.sends].taught.page.slot, "")

    def _user(self, log_in: LogIn, values: Mapping[str, str]) -> str | None:
        nodes = (self._version.body[index] for index in log_in.steps)
        typed = {name for node in nodes if isinstance(node.step.action, Fill) for name in needs(node)}
        names = typed - {one.name for one in self._version.secrets}
        if not names or not names <= values.keys():
            return None
        return hashlib.sha256(repr(sorted(values[name].strip().casefold() for name in names)).encode()).hexdigest()[:16]

    @property
    def optional(self) -> frozenset[str]:
        """The values that a run can start without, since it may not have to log in."""
        return frozenset().union(*(one.own_values for one in self.log_ins)) if self.profile else frozenset()

    def check_user(self, values: Mapping[str, str]) -> None:
        """Or the task would be done in one person's account, with another's name given."""
        for log_in in self.log_ins if self.profile else ():
            assert self.profile
            known, user = self.profile.users.get(origin := self._origin(log_in)), self._user(log_in, values)
            if user and known not in (None, BY_HAND, user):
                raise BadInput(
                    f"The profile '{self.profile.name}' is logged in to {origin} as somebody else. Give that user's "
                    f"name, use another --profile, or end it with `trodden logout {self.profile.name}`."
                )

    def why_not(self, log_in: LogIn) -> str | None:
        """Why a check must not send this log-in. If it may, it counts as refused until it is seen to have worked."""
        origin = self._origin(log_in)
        by_hand = BY_HAND if self.profile and self.profile.users.get(origin) == BY_HAND else None
        why = "second-factor" if log_in.second_factor else self._home.logins.why_not(origin) or by_hand
        if why is None:
            self._home.logins.mark(origin, "refused")
        return WHY_NOT[why] if why else None

    async def close(self, replay: Replay, window: Window) -> None:
        users, report = {}, replay.report
        for log_in in self.log_ins:
            origin, way = self._origin(log_in), replay.ways[log_in.sends]
            if not way.acted:
                if way.cleared:
                    self._home.logins.mark(origin, None, only_if="refused")
            elif report.stop and report.stopped_at <= log_in.steps.stop and await self._is_asked_more(replay):
                self._home.logins.mark(origin, "second-factor")
            elif report.stop and report.stopped_at <= log_in.steps.stop and report.stop.kind in REFUSALS:
                self._home.logins.mark(origin, "refused")
            else:
                helped = any(one.helped for one in replay.ways[log_in.sends : log_in.steps.stop + 1])
                self._home.logins.mark(origin, "second-factor" if helped else None)
                users[origin] = self._user(log_in, replay.context.values) or BY_HAND
        if self.profile:
            with suppress(Closed, PageError):
                self._home.profiles.save(self.profile, await window.state(), users)

    async def _is_asked_more(self, replay: Replay) -> bool:
        with suppress(Closed, PageError):
            return walls.second_factor(await replay.context.sight.look(notes=True)) is not None
        return False
