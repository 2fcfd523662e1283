"""Skips the log-in steps while a profile's session holds, and stops a run that turns out not to be logged in."""

from collections.abc import Callable, Mapping, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from urllib.parse import urlsplit

from trodden_runner.browser.errors import Closed, PageError
from trodden_runner.ports import Answer
from trodden_runner.repair.search import Search
from trodden_runner.repair.view import PageView
from trodden_runner.replay.plugin import Omission, Plugin
from trodden_runner.replay.runtime import Runtime
from trodden_runner.replay.state import QueuedStep, RunState, StepState
from trodden_runner.replay.variants import NewVariant
from trodden_runner.traffic.guard import Permit
from trodden_runner.traffic.requests import same_path
from trodden_taskgraph.format import gaps
from trodden_taskgraph.format.actions import Open
from trodden_taskgraph.format.base import names_in
from trodden_taskgraph.format.page import Page
from trodden_taskgraph.format.version import StepNode
from trodden_taskgraph.language import ideas
from trodden_taskgraph.logins import LogIn
from trodden_taskgraph.match.query import PRESSED, bind
from trodden_taskgraph.match.rows import value_pattern
from trodden_taskgraph.page import blockers
from trodden_taskgraph.snapshot import LiveElement, Snapshot
from trodden_taskgraph.stops import DRIFT, Stop
from trodden_taskgraph.text import template
from trodden_taskgraph.text.words import plain


@dataclass(frozen=True)
class SavedSession:
    """What the window starts with."""

    has_profile: bool = False
    has_state: bool = False  # the profile has cookies or storage in it
    trusted: bool = True  # False if it has just been seen to have expired
    greeted: Set[str] = field(default_factory=frozenset)  # the parameters that the site shows to a logged-in user
    just_used: bool = False  # the row before this one has just finished in this session


class LogInSession(Plugin):
    def __init__(self, runtime: Runtime, saved: SavedSession) -> None:
        super().__init__(runtime)
        self._saved = saved
        self.unconfirmed: LogIn | None = None  # it has been sent, and has not yet been seen to have worked
        self.skipped = False
        self.challenged: set[LogIn] = set()  # a person had to get the window past these by hand
        self._stuck_at: LogIn | None = None

    def probe(self, log_in: LogIn, values: Mapping[str, str]) -> "LogInProbe":
        return LogInProbe(self.runtime, log_in, values, self._saved.greeted)

    async def omit(self, queue: Sequence[QueuedStep], run: RunState) -> Omission | None:
        first = queue[0]
        log_in = next((one for one in self.runtime.log_ins if first.index in one.steps), None)
        if not self._saved.has_state or log_in is None or first.postponed:
            return None
        probe = self.probe(log_in, run.values)
        if first.node.step.action.do == "open" and self._saved.just_used:
            resume = log_in.steps.stop if await probe.session_goes_on() else first.index
            self.unconfirmed = log_in if resume > first.index else None  # the next page is checked as after a log-in
        elif first.node.step.action.do == "open":
            resume = log_in.steps.stop if self._saved.trusted and await probe.session_holds() else first.index
        else:
            resume = await probe.next_step(first.index)
        steps = [one for one in queue if first.index <= one.index < resume]
        self.skipped |= bool(steps)
        return Omission(steps, "the site does not ask for this", "logged-in", reported=len(steps)) if steps else None

    def needs_whole_page(self, node: StepNode) -> bool:
        """A site may refuse a password, or end a session, without saying so, and show guests the same page."""
        return self.unconfirmed is not None or (self._saved.has_profile and node.step.effect == "commit")

    async def check_target(self, page: PageView) -> None:
        if self.needs_whole_page(page.node):
            offer: Callable[[Snapshot], str | None] = partial(_log_in_offer, taught=_labels(page.node))
            offer = self.probe(self.unconfirmed, page.values).log_in_offer if self.unconfirmed else offer
            reader = self.runtime.reader
            if (
                offer(page.snapshot) is not None
                and (label := offer(await reader.settle(quiet=2 * reader.timeouts.quiet))) is not None
            ):
                raise Stop("log-in-needed", f"that the page offers '{label}', as it does to a guest")
        self.unconfirmed = None

    async def attempt_stopped(self, state: StepState, stop: Stop) -> None:
        index = state.queued.index
        log_in = next((one for one in self.runtime.log_ins if one.sends < index <= one.steps.stop), None)
        asked = log_in is not None and self.runtime.job.person.present
        is_in = log_in and asked and stop.kind in DRIFT and await self.probe(log_in, state.run.values).has_worked()
        self._stuck_at = None if is_in else log_in

    def person_answered(self, state: StepState, answer: Answer, seconds: float) -> None:
        # Pointing at an element or accepting a change is a repair, which a check can follow.
        if self._stuck_at and answer.choice in ("retry", "take-over"):
            self.challenged.add(self._stuck_at)
        if state.stop and state.stop.kind == "log-in-needed" and answer.choice != "stop":
            self.unconfirmed = None

    async def step_ended(self, state: StepState, repair: NewVariant | None) -> None:
        if state.acted and not state.stop:
            ended = (one for one in self.runtime.log_ins if one.steps[-1] == state.queued.index)
            self.unconfirmed = next(ended, self.unconfirmed)


class LogInProbe:
    """Tells from the page whether the browser is past one of the task's log-ins."""

    def __init__(self, runtime: Runtime, log_in: LogIn, values: Mapping[str, str], greeted: Set[str]) -> None:
        self._runtime, self._log_in, self._values, self._greeted = runtime, log_in, values, greeted
        self._body = runtime.job.version.body
        self._beyond = self._body[log_in.steps.stop :]
        self._labels_beyond = next((_labels(node) for node in self._beyond if node.step.target), set())
        # The page that the task goes on from, once it is logged in.
        pages = (one.step.action.page if isinstance(one.step.action, Open) else one.taught.page for one in self._beyond)
        self._landing = next(pages, None)

    async def session_goes_on(self) -> bool:
        """For a session that worked a moment ago. No page is opened twice, since opening one may do something."""
        if self._beyond and isinstance(self._beyond[0].step.action, Open):
            return True
        if not (page := await self._open_landing()):
            return False
        window = self._runtime.window
        is_there = same_path(template.render(urlsplit(page.url).path, self._values), window.page.url)
        # Where the form is at another URL, a site that had ended the session would have led there.
        has_own_form = not same_path(urlsplit(self._body[self._log_in.sends].taught.page.url).path, page.url)
        return (is_there and has_own_form and window.status < 400) or await self._shows_member(at_once=True)

    async def session_holds(self) -> bool:
        """Goes straight to the page beyond the log-in, and sees whether the site allows it."""
        return await self._open_landing() is not None and await self._shows_member()

    async def _open_landing(self) -> Page | None:
        runtime, page = self._runtime, self._landing
        if page is None or gaps.has_gaps(page) or not names_in(page) <= self._values.keys():
            return None
        following = self._beyond[0].step
        if following.tab or (following.effect == "commit" and not following.target):
            return None
        runtime.guard.grant(Permit(strict=True))
        try:
            await runtime.window.goto(runtime.job.site.url(page, self._values))
        except PageError:
            return None
        return page

    async def _shows_member(self, at_once: bool = False) -> bool:
        search = self._search()
        try:
            await search.reader.settle(search.read_page, lambda _: at_once and self._is_logged_in(search))
        except PageError:
            return False
        return self._is_logged_in(search)

    async def next_step(self, index: int) -> int:
        """The index of the step to go on with: an identity provider that knows the user asks for less, or nothing."""
        node = self._body[index]
        if not node.step.target:
            return index
        search = self._search(node)
        await search.reader.settle(search.read_page, lambda _: search.find_stored())
        if search.find_stored() or (not self._is_logged_in(search) and self._offers(search, node)):
            return index
        if self._is_logged_in(search):
            return self._log_in.steps.stop
        # Only a whole page of the log-in is skipped, never a field that has merely been renamed.
        pages = [n for n in range(index + 1, self._log_in.steps.stop) if self._body[n - 1].step.effect == "session"]
        return next((n for n in pages if self._offers(search, self._body[n])), index)

    async def has_worked(self) -> bool:
        """For a run that stopped just beyond the log-in: whether the log-in itself worked."""
        search = self._search()
        with suppress(Closed, PageError):
            snapshot = await search.read_page()
            return (_can_log_out(snapshot) and not blockers.second_factor(snapshot)) or self._is_logged_in(search)
        return False

    def log_in_offer(self, snapshot: Snapshot) -> str | None:
        form = urlsplit(self._body[self._log_in.sends].taught.page.url).path
        has_own_page = form.strip("/") and not (self._landing and same_path(form, self._landing.url))
        return _log_in_offer(snapshot, self._labels_beyond, form if has_own_page else None)

    def _search(self, node: StepNode | None = None) -> Search:
        runtime = self._runtime
        node = node or next(self._body[index] for index in self._log_in.steps if self._body[index].step.target)
        return Search(PageView(node, self._values), runtime.reader, runtime.actor, runtime.guard, reads_everything=True)

    def _offers(self, search: Search, node: StepNode) -> bool:
        return names_in(node.step.target) <= self._values.keys() and search.offers(node)

    def _is_logged_in(self, search: Search) -> bool:
        page, snapshot = self._landing, search.snapshot
        if not page or self._runtime.job.site.slot_of(snapshot.url) != page.slot or not self._is_for_members(snapshot):
            return False
        there = same_path(template.render(urlsplit(page.url).path, self._values), snapshot.url)
        return (there and bool(snapshot.elements)) or self._offers(search, self._beyond[0])

    def _is_for_members(self, snapshot: Snapshot) -> bool:
        status, tree = self._runtime.window.status, bind(self._beyond[0].taught.tree, self._values)
        if status >= 400 or blockers.log_in(snapshot, tree, status) or self.log_in_offer(snapshot) is not None:
            return False
        could_log_out = any("@logout" in ideas(label) for label in self._labels_beyond)
        texts = " ".join((*(one.title for one in snapshot.elements), *(note.text for note in snapshot.notes)))
        greets = all(value_pattern(self._values[name]).search(texts) for name in self._greeted & self._values.keys())
        return greets and (_can_log_out(snapshot) or not could_log_out)


def _can_log_out(snapshot: Snapshot) -> bool:
    return any(one.role in PRESSED and "@logout" in ideas(one.title) for one in snapshot.elements)


def _labels(node: StepNode) -> set[str]:
    """The labels of all the controls on the step's page, as a person approved it."""
    return {plain(text) for one in node.approved if one.target for text in (*one.tree.others, one.target.element.title)}


def _log_in_offer(snapshot: Snapshot, taught: set[str], form: str | None = None) -> str | None:
    """The label of an untaught control that offers to log in, or that links to the log-in's `form`."""

    def offers(one: LiveElement) -> bool:
        said, href = ideas(one.title), one.attributes.get("href", "")
        leads_there = form and href and not href.endswith("#") and same_path(form, href)
        return bool(leads_there or ("@login" in said and said <= {"@login", "@register"}))

    controls = (one for one in snapshot.elements if one.shown and one.role in PRESSED)
    return next((one.title for one in controls if offers(one) and plain(one.title) not in taught), None)
