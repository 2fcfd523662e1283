"""A run's profile, and what the home must remember of its log-ins."""

import hashlib
from collections.abc import Mapping
from contextlib import suppress

from trodden_runner.browser.errors import Closed, PageError
from trodden_runner.browser.window import Window
from trodden_runner.replay.loop import Replay
from trodden_runner.replay.session import Session
from trodden_taskgraph.errors import BadInput
from trodden_taskgraph.format.actions import Fill
from trodden_taskgraph.format.site import Site
from trodden_taskgraph.format.version import Version, names_needed
from trodden_taskgraph.logins import LogIn, log_ins
from trodden_taskgraph.match.rows import whole
from trodden_taskgraph.page import blockers
from trodden_taskgraph.store.home import Home
from trodden_taskgraph.store.logins import Why
from trodden_taskgraph.store.profiles import BY_HAND, Profile
from trodden_taskgraph.text.template import reference
from trodden_taskgraph.text.words import ideas

WHY_NOT = {
    "second-factor": "logging in asks for a second factor, which a check never starts. Run the task with a profile",
    "refused": "the last log-in was not seen to work. Run the task, or give a new password with `trodden secret set`",
    BY_HAND: "you logged in by hand, and a check never risks a second factor. Use `trodden login` again",
}
UNHEARD = (0, 502, 503, 504)  # with these answers, the site itself never saw the password


def user_names(version: Version, log_in: LogIn) -> set[str]:
    """The parameters that say who is logging in."""
    nodes = (version.body[index] for index in log_in.steps)
    typed = {name for node in nodes if isinstance(node.step.action, Fill) for name in names_needed(node)}
    return typed - {one.name for one in version.secrets}


def user_of(version: Version, log_in: LogIn, values: Mapping[str, str]) -> str:
    """Empty if the values do not say."""
    names = user_names(version, log_in)
    if not names or not names <= values.keys():
        return ""
    return hashlib.sha256(repr(sorted(values[name].strip().casefold() for name in names)).encode()).hexdigest()[:16]


def origin_of_form(version: Version, log_in: LogIn, site: Site) -> str:
    return site.origins.get(version.body[log_in.sends].taught.page.slot, "")


class Door:
    """One for a run."""

    def __init__(
        self, home: Home, version: Version, site: Site, profile: Profile | None, attached: bool = False
    ) -> None:
        self._home, self._version, self._site, self._profile = home, version, site, profile
        self._log_ins = log_ins(version)
        self.name = profile.name if profile else None
        self.state = profile.state if profile else None
        self.remembers = attached or profile is not None
        self.has_session = attached or any((self.state or {}).values())

    def _origin(self, log_in: LogIn) -> str:
        return origin_of_form(self._version, log_in, self._site)

    @property
    def optional(self) -> frozenset[str]:
        """The values that a run can start without, since it may not have to log in."""
        return frozenset().union(*(one.own_values for one in self._log_ins)) if self.remembers else frozenset()

    def greeted(self, taught: Mapping[str, str]) -> set[str]:
        """The user names that the page beyond the log-in showed when it was taught."""
        found = set()
        for log_in in self._log_ins:
            texts = [
                text
                for node in self._version.body[log_in.steps.stop :][:1]
                for text in (node.taught.tree.heading, *node.taught.tree.others)
            ]
            for name in user_names(self._version, log_in) & taught.keys():
                greetings = (text for text in texts if len(text.split()) > 1 and len(taught[name]) > 2)
                if any(
                    reference(name) in text or ("@login" in ideas(text) and whole(taught[name]).search(text))
                    for text in greetings
                ):
                    found.add(name)
        return found

    def check_user(self, values: Mapping[str, str]) -> None:
        """Or the task would be done in one person's account, with another's name given."""
        users = self._profile.users if self._profile else {}
        for log_in in self._log_ins:
            user = user_of(self._version, log_in, values)
            if user and users.get(origin := self._origin(log_in), "") not in ("", BY_HAND, user):
                raise BadInput(
                    f"The profile '{self.name}' is logged in to {origin} as somebody else. Give that user's "
                    f"name, use another --profile, or end it with `trodden logout {self.name}`."
                )

    def why_not(self, log_in: LogIn) -> str | None:
        """Why a check must not send this log-in. If it may, it counts as refused until it is seen to have worked."""
        origin = self._origin(log_in)
        by_hand = BY_HAND if self._profile and self._profile.users.get(origin) == BY_HAND else None
        why = "second-factor" if log_in.second_factor else self._home.logins.why_not(origin) or by_hand
        if why is None:
            self._home.logins.mark(origin, "refused")
        return WHY_NOT[why] if why else None

    async def _verdict(self, replay: Replay, log_in: LogIn) -> Why | None:
        context, report = replay.context, replay.report
        if report.stop and (report.stopped_at in log_in.steps or context.entering == log_in):
            with suppress(Closed, PageError):
                if blockers.second_factor(await context.reader.read_page(notes=True)):
                    return "second-factor"
            if report.stopped_at in log_in.steps or not await Session(context, log_in).has_worked():
                return "refused"
        helped = any(way.helped for way in replay.ways[log_in.sends : log_in.steps.stop + 1])
        return "second-factor" if helped else None

    def _was_heard(self, replay: Replay, log_in: LogIn) -> bool:
        way, guard = replay.ways[log_in.sends], replay.context.guard
        sent = [one for one in replay.context.window.traffic.exchanges if guard.fits(one, way.node.step.request)]
        unheard = sent and all(one.status in UNHEARD and not one.pending for one in sent)
        return way.acted and not (unheard and replay.report.stop)

    async def close(self, replay: Replay, window: Window) -> None:
        users = {}
        for log_in in self._log_ins:
            origin = self._origin(log_in)
            if self._was_heard(replay, log_in):
                self._home.logins.mark(origin, why := await self._verdict(replay, log_in))
                if why is None or not replay.report.stop:
                    users[origin] = user_of(self._version, log_in, replay.context.values)
            elif replay.ways[log_in.sends].cleared:
                self._home.logins.mark(origin, None, only_if="refused")
        if self._profile:
            with suppress(Closed, PageError):
                self._home.profiles.save(self._profile, await window.state(), users)
