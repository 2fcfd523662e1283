"""Log-in steps are passed over while a profile's session holds, and a watcher does only those that are harmless."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from urllib.parse import urlsplit

from trodden_runner.browser.errors import Closed, PageError
from trodden_runner.repair.scene import Scene
from trodden_runner.replay.context import Context
from trodden_runner.traffic.guard import Permit
from trodden_runner.traffic.requests import same_path
from trodden_taskgraph.format import gaps
from trodden_taskgraph.format.actions import Open
from trodden_taskgraph.format.base import names_in
from trodden_taskgraph.format.page import Page
from trodden_taskgraph.format.version import StepNode
from trodden_taskgraph.logins import LogIn
from trodden_taskgraph.match.query import PRESSED, bind
from trodden_taskgraph.match.rows import whole
from trodden_taskgraph.page import blockers
from trodden_taskgraph.snapshot import LiveElement, Snapshot
from trodden_taskgraph.stops import Stop
from trodden_taskgraph.text import template
from trodden_taskgraph.text.words import ideas, plain


def can_log_out(snapshot: Snapshot) -> bool:
    return any(one.role in PRESSED and "@logout" in ideas(one.title) for one in snapshot.elements)


def _labels(node: StepNode) -> set[str]:
    variants = [one for one in node.approved if one.target]
    return {plain(text) for one in variants if one.target for text in (*one.tree.others, one.target.element.title)}


def _invitation(snapshot: Snapshot, taught: set[str], form: str | None = None) -> str | None:
    """A control that offers to log in, or leads to the log-in's `form`, and that the taught page did not have."""

    def invites(one: LiveElement) -> bool:
        said, href = ideas(one.title), one.attributes.get("href", "")
        leads_there = form and href and not href.endswith("#") and same_path(form, href)
        return bool(leads_there or ("@login" in said and said <= {"@login", "@register"}))

    controls = (one for one in snapshot.elements if one.shown and one.role in PRESSED)
    return next((one.title for one in controls if invites(one) and plain(one.title) not in taught), None)


def may_be_guest(context: Context, node: StepNode) -> bool:
    """A site may refuse a password, or end a session, without a word, and show guests the same page."""
    return context.entering is not None or (context.job.has_profile and node.step.effect == "commit")


async def as_a_guest(context: Context, scene: Scene) -> Stop | None:
    if not may_be_guest(context, scene.node):
        return None
    offered: Callable[[Snapshot], str | None] = partial(_invitation, taught=_labels(scene.node))
    offered = Session(context, context.entering).invitation if context.entering else offered
    if offered(scene.snapshot) is None or (label := offered(await context.reader.settle(quiet=0.5))) is None:
        return None
    return Stop("log-in-needed", f"that the page offers '{label}', as it does to a guest")


class Session:
    def __init__(self, context: Context, log_in: LogIn) -> None:
        self._context, self._log_in, self._body = context, log_in, context.job.version.body
        self._beyond = self._body[log_in.steps.stop :]

    def _scene(self, node: StepNode) -> Scene:
        context = self._context
        return Scene(node, context.values, context.reader, context.actor, context.guard, thorough=True)

    def _landing(self) -> Page | None:
        """Where the task goes on from, once it is logged in."""
        if not self._beyond:
            return None
        action = self._beyond[0].step.action
        return action.page if isinstance(action, Open) else self._beyond[0].taught.page

    def _taught_labels(self) -> set[str]:
        """Of the first page beyond the log-in."""
        return next((_labels(node) for node in self._beyond if node.step.target), set())

    def invitation(self, snapshot: Snapshot) -> str | None:
        form, landing = urlsplit(self._body[self._log_in.sends].taught.page.url).path, self._landing()
        has_own_page = form.strip("/") and not (landing and same_path(form, landing.url))
        return _invitation(snapshot, self._taught_labels(), form if has_own_page else None)

    def _is_members_page(self, snapshot: Snapshot) -> bool:
        context, status = self._context, self._context.window.status
        tree = bind(self._beyond[0].taught.tree, context.values)
        if status >= 400 or blockers.log_in(snapshot, tree, status) or self.invitation(snapshot) is not None:
            return False
        could_leave = any("@logout" in ideas(label) for label in self._taught_labels())
        texts = " ".join((*(one.title for one in snapshot.elements), *(note.text for note in snapshot.notes)))
        greets = all(whole(context.values[name]).search(texts) for name in context.job.greeted & context.values.keys())
        return greets and (can_log_out(snapshot) or not could_leave)

    def _is_inside(self, scene: Scene) -> bool:
        page, snapshot = self._landing(), scene.snapshot
        if (
            page is None
            or self._context.job.site.slot_of(snapshot.url) != page.slot
            or not self._is_members_page(snapshot)
        ):
            return False
        there = same_path(template.render(urlsplit(page.url).path, self._context.values), snapshot.url)
        return (there and bool(snapshot.elements)) or self._offers(scene, self._beyond[0])

    async def has_worked(self) -> bool:
        """For a run that stopped just beyond the log-in: whether that was for another reason."""
        scene = self._scene(self._body[self._first_with_target()])
        with suppress(Closed, PageError):
            snapshot = await scene.read_page()
            return (can_log_out(snapshot) and not blockers.second_factor(snapshot)) or self._is_inside(scene)
        return False

    def _offers(self, scene: Scene, node: StepNode) -> bool:
        return names_in(node.step.target) <= self._context.values.keys() and scene.offers(node)

    async def holds(self) -> bool:
        """Goes straight to the page beyond the log-in, and sees whether the site allows it."""
        context, page = self._context, self._landing()
        if page is None or gaps.has_gaps(page) or not names_in(page) <= context.values.keys():
            return False
        following = self._beyond[0].step
        if following.tab or (following.effect == "commit" and not following.target):
            return False
        scene = self._scene(self._body[self._first_with_target()])
        context.guard.permit = Permit(wary=True)
        try:
            await context.window.goto(context.job.site.url(page, context.values))
            await scene.settle()
        except Closed:
            raise
        except PageError:
            return False
        return self._is_inside(scene)

    def _first_with_target(self) -> int:
        return next(index for index in self._log_in.steps if self._body[index].step.target)

    async def next_step(self, index: int) -> int:
        """The step to go on with: an identity provider that knows the user asks for less, or for nothing."""
        node = self._body[index]
        if not node.step.target:
            return index
        scene = self._scene(node)
        await scene.reader.settle(scene.read_page, lambda _: scene.follow())
        if scene.follow() or (not self._is_inside(scene) and self._offers(scene, node)):
            return index
        if self._is_inside(scene):
            return self._log_in.steps.stop
        later: Sequence[int] = range(index + 1, self._log_in.steps.stop)
        # Only a whole page of the log-in is passed over, never a field that has merely been renamed.
        pages = [n for n in later if self._body[n - 1].step.effect == "session"]
        return next((n for n in pages if self._offers(scene, self._body[n])), index)
