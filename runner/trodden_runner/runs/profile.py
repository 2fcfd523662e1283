"""A run's profile, and what the home must remember of its log-ins."""

import hashlib
from collections.abc import Mapping
from contextlib import suppress

from trodden_runner.browser.errors import Closed, PageError
from trodden_runner.replay.plugins.session import LogInSession, SavedSession
from trodden_runner.replay.report import Report
from trodden_runner.replay.runtime import Runtime
from trodden_runner.traffic.requests import has_shape
from trodden_taskgraph.errors import BadInput
from trodden_taskgraph.format.actions import Fill
from trodden_taskgraph.format.site import Site
from trodden_taskgraph.format.version import Version, names_needed
from trodden_taskgraph.language import ideas
from trodden_taskgraph.logins import LogIn, log_ins
from trodden_taskgraph.match.rows import value_pattern
from trodden_taskgraph.page import blockers
from trodden_taskgraph.store.home import Home
from trodden_taskgraph.store.library.tasks import Task
from trodden_taskgraph.store.logins import Why
from trodden_taskgraph.store.profiles import BY_HAND, Profile, State
from trodden_taskgraph.text.template import reference

WHY_NOT = {
    "second-factor": "logging in asks for a second factor, which a check never starts. Run the task with a profile",
    "refused": "the last log-in was not seen to work. Run the task, or give a new password with `trodden secret set`",
    BY_HAND: "you logged in by hand, and a check never risks a second factor. Use `trodden login` again",
}
UNDELIVERED = (0, 502, 503, 504)  # with these answers, the site itself never saw the password


def user_names(version: Version, log_in: LogIn) -> set[str]:
    """The parameters that say who is logging in."""
    nodes = (version.body[index] for index in log_in.steps)
    typed = {name for node in nodes if isinstance(node.step.action, Fill) for name in names_needed(node)}
    return typed - {one.name for one in version.secrets}


def user_of(version: Version, log_in: LogIn, values: Mapping[str, str]) -> str:
    """A hash of who logs in. Empty if the values do not say."""
    names = user_names(version, log_in)
    if not names or not names <= values.keys():
        return ""
    return hashlib.sha256(repr(sorted(values[name].strip().casefold() for name in names)).encode()).hexdigest()[:16]


def origin_of_form(version: Version, log_in: LogIn, site: Site) -> str:
    return site.origins.get(version.body[log_in.sends].taught.page.slot, "")


class RunProfile:
    """The profile that one run uses, if any, and the record of how its log-ins went."""

    def __init__(self, home: Home, task: Task, site: Site, profile: Profile | None, attached: bool) -> None:
        self._home, self._task, self._version, self._site, self._profile = home, task, task.version, site, profile
        self._log_ins, self._attached = log_ins(task.version), attached
        self._allowed: set[LogIn] = set()  # those that a validation run may send
        self.name = profile.name if profile else None
        self.state = profile.state if profile else None

    def saved_session(self, trusted: bool) -> SavedSession:
        has_state = self._attached or any((self.state or {}).values())
        return SavedSession(self._attached or self._profile is not None, has_state, trusted, self._greeted())

    def _origin(self, log_in: LogIn) -> str:
        return origin_of_form(self._version, log_in, self._site)

    @property
    def optional(self) -> frozenset[str]:
        """The values that a run can start without, since it may not have to log in."""
        log_ins = self._log_ins if self._attached or self._profile else ()
        return frozenset(name for one in log_ins for name in one.own_values)

    def _greeted(self) -> set[str]:
        """The user names that the page beyond the log-in showed when it was taught."""
        found, taught = set(), self._task.defaults
        for log_in in self._log_ins:
            texts = [
                text
                for node in self._version.body[log_in.steps.stop :][:1]
                for text in (node.taught.tree.heading, *node.taught.tree.others)
            ]
            for name in user_names(self._version, log_in) & taught.keys():
                greetings = (text for text in texts if len(text.split()) > 1 and len(taught[name]) > 2)
                if any(
                    reference(name) in text or ("@login" in ideas(text) and value_pattern(taught[name]).search(text))
                    for text in greetings
                ):
                    found.add(name)
        return found

    def check_user(self, values: Mapping[str, str]) -> None:
        """Refuses a user name other than the one that the profile is logged in with."""
        users = self._profile.users if self._profile else {}
        for log_in in self._log_ins:
            user = user_of(self._version, log_in, values)
            if user and users.get(origin := self._origin(log_in), "") not in ("", BY_HAND, user):
                raise BadInput(
                    f"The profile '{self.name}' is logged in to {origin} as somebody else. Give that user's "
                    f"name, use another --profile, or end it with `trodden logout {self.name}`."
                )

    def forbid_log_in(self, log_in: LogIn) -> str | None:
        """Why a validation run must not send this log-in. If it may, it counts as refused until it is seen to work."""
        if log_in in self._allowed:
            return None
        origin = self._origin(log_in)
        by_hand = BY_HAND if self._profile and self._profile.users.get(origin) == BY_HAND else None
        if why := "second-factor" if log_in.second_factor else self._home.logins.why_not(origin) or by_hand:
            return WHY_NOT[why]
        self._home.logins.mark(origin, "refused")
        self._allowed.add(log_in)
        return None

    async def interrupted(self, session: LogInSession, report: Report) -> None:
        """A check that is stopped must not leave its log-in marked as refused, unless it may have been."""
        for log_in in self._allowed:
            exchanges, shape = session.runtime.window.traffic.exchanges, self._version.body[log_in.sends].step.request
            sent = shape is None or any(has_shape(one, shape, self._site, report.values) for one in exchanges)
            passed = session.unconfirmed != log_in and log_in.steps[-1] in report.by_index
            if passed or not sent or await session.probe(log_in, report.values).has_worked():
                self._home.logins.mark(self._origin(log_in), None, only_if="refused")

    async def save(self, session: LogInSession, report: Report, state: State | None = None) -> None:
        """Stores how each log-in went, and `state`, or else the window's cookies and storage."""
        users = {}
        for log_in in self._log_ins:
            origin = self._origin(log_in)
            if _reached_site(session.runtime, report, log_in):
                self._home.logins.mark(origin, why := await _trouble(session, report, log_in))
                if why is None or not report.stop:
                    users[origin] = user_of(self._version, log_in, report.values)
            elif log_in in self._allowed:
                self._home.logins.mark(origin, None, only_if="refused")
        if self._profile:
            with suppress(Closed, PageError):
                self._home.profiles.save(self._profile, state or await session.runtime.window.state(), users)


def _reached_site(runtime: Runtime, report: Report, log_in: LogIn) -> bool:
    """Whether the site may have seen the password."""
    if not (state := report.by_index.get(log_in.sends)) or not state.acted:
        return False
    shape, site = state.step.request, runtime.job.site
    sent = [one for one in runtime.window.traffic.exchanges if shape and has_shape(one, shape, site, report.values)]
    return not (report.stop and sent and all(one.status in UNDELIVERED and not one.pending for one in sent))


async def _trouble(session: LogInSession, report: Report, log_in: LogIn) -> Why | None:
    """Why a watcher must not repeat this log-in, if there is a reason."""
    if report.stop and (report.stopped_at in log_in.steps or session.unconfirmed == log_in):
        with suppress(Closed, PageError):
            if blockers.second_factor(await session.runtime.reader.read_page(notes=True)):
                return "second-factor"
        if report.stopped_at in log_in.steps or not await session.probe(log_in, report.values).has_worked():
            return "refused"
    return "second-factor" if log_in in session.challenged else None
