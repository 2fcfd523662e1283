"""The second half of a step: put a commit on record, act, and check what came of it."""

from trodden_runner.browser.errors import PageError, Stale, TimedOut, Unreachable
from trodden_runner.browser.window import decline_dialogs
from trodden_runner.repair.scene import Scene
from trodden_runner.replay import asking, forks, needs, perform, sending
from trodden_runner.replay.consequences import Consequences
from trodden_runner.replay.context import Context, Way
from trodden_runner.replay.permits import permit_for
from trodden_runner.traffic.guard import VALUE_LOST, Permit
from trodden_taskgraph.format.actions import INPUTS
from trodden_taskgraph.format.base import names_in
from trodden_taskgraph.format.version import Outcome
from trodden_taskgraph.page import blockers
from trodden_taskgraph.snapshot import LiveElement, Snapshot
from trodden_taskgraph.stops import Stop
from trodden_taskgraph.store.history.runs import Attempt


class Again(Exception):
    """Nothing was sent, and something has been put right."""


async def retyped(context: Context) -> bool:
    context.guard.permit = Permit(wary=True)
    return await perform.retype(context)


class Acting:
    def __init__(self, context: Context, way: Way, scene: Scene | None) -> None:
        self.context, self.way, self.step, self.scene = context, way, way.node.step, scene
        version = context.job.version
        self.decisive = way.index == version.decisive and not (context.job.excerpt and version.outcome == Outcome())
        self.decisive |= way.node.outcome is not None
        self.outcome = way.node.outcome or version.outcome

    def _arm(self) -> None:
        """Puts the commit on record before it is made."""
        if self.step.effect == "commit":
            turn = {"round": self.way.rounds[-1].key} if self.way.rounds else {}
            evidence = {"decisive": self.decisive, **turn}
            attempt = Attempt(self.way.index + 1, "sending", self.way.variant.digest(), evidence)
            self.context.job.journal([attempt])
            self.context.attempts.append(attempt)
            self.way.armed = True

    def _disarm(self) -> None:
        if self.way.armed:
            self.context.job.journal([Attempt(self.way.index + 1, "not-sent")])
            self.context.attempts.pop()
            self.way.armed = False

    async def _before(self) -> Snapshot:
        judged = self.decisive or self.step.refused
        if self.scene and (self.scene.snapshot.notes or not judged):
            return self.scene.snapshot
        return (
            await self.context.reader.read_page(notes=True) if judged and self.step.action.do != "open" else Snapshot()
        )

    async def act(self, target: LiveElement | None) -> None:
        context, way, step = self.context, self.way, self.step
        before = await self._before()
        context.guard.permit = permit = permit_for(context, way, self.scene)
        watch = Consequences(context, step)
        self._arm()
        way.acted = True
        try:
            with watch.answering(permit.topic):
                await self._perform(target, watch)
                if step.request and self.scene:
                    await sending.await_request(context, self.scene, way, watch)
            if stop := watch.held():
                raise stop
        except (Stale, Stop) as problem:
            if way.armed and watch.writes():
                if isinstance(problem, Stop) and problem.kind != "result-unknown":
                    raise Stop("result-unknown", f"{problem.found}, after a request was sent") from None
                if isinstance(problem, Stop):
                    raise
            else:
                self._disarm()
                if isinstance(problem, Stop) and VALUE_LOST in problem.found and await retyped(context):
                    raise Again from None
                raise
        await self._check(before, watch, target)

    async def _perform(self, target: LiveElement | None, watch: Consequences) -> None:
        try:
            if self.scene and target:
                await perform.on_target(self.context, self.scene, self.way, target)
            else:
                await perform.without_target(self.context, self.way)
        except Stale:
            raise
        except PageError as error:
            if stop := watch.held():
                raise stop from None
            if isinstance(error, Unreachable) or (
                isinstance(error, TimedOut) and (not target or self.context.reader.loading())
            ):
                site = self.context.job.site.origins["main"]
                raise Stop(
                    "site-down",
                    f"{site} cannot be reached ({error}). Check the network, or give another with --site",
                ) from None
            raise Stop("target-gone", f"it could not be used: {error}") from None

    async def _check(self, before: Snapshot, watch: Consequences, target: LiveElement | None) -> None:
        context, way, step = self.context, self.way, self.step
        await watch.follow_tabs(target)
        context.held = watch.held if step.request is None and step.action.do in ("click", "press") else lambda: None
        context.before_send = before if before.notes and (step.request or (target and target.submits)) else None
        await watch.check_dialogs()
        if step.refused:
            context.before_send = None
            context.entries.clear()
            await sending.check_refused(context, before, watch)
            return
        took = await sending.accepted(context, watch)
        if step.download:
            context.file(step.download, await watch.download(needs.wanted(context, way)))
        if way.variant.settle:
            await context.reader.settle()
        if self.decisive and not (step.download and not self.outcome.message):
            # The sign of success was learned in the tab that the task went on in.
            if any(node.step.tab == step.opens_tab for node in context.job.version.body[way.index + 1 :][:1]):
                context.window.switch(step.opens_tab or 0)
            await sending.check_outcome(context, self.outcome, before, watch, took, target.title if target else "")
        elif step.effect == "commit" and not self.decisive:
            await sending.check_on_the_way(context, before, watch, took)
        if isinstance(step.action, INPUTS):
            context.entries.append(way)
            if self.scene:
                forks.note(context, way, self.scene)
        elif step.request or step.action.do == "open" or (target and target.submits and step.action.do == "click"):
            context.entries.clear()
        context.picked |= bool(names_in((step.target, step.action if step.action.do == "open" else None)))

    async def by_hand(self) -> None:
        context = self.context
        before = await context.reader.read_page(notes=True)
        watch = Consequences(context, self.step)
        self._arm()
        context.guard.permit, context.window.dialog_handler = asking.by_hand(context, self.step), None
        await context.actor.show()
        await context.job.person.wait("Do this step in the browser window.")
        context.guard.permit, context.window.dialog_handler = Permit(), decline_dialogs
        self.way.found = self.way.capture = None
        self.way.moves = []
        if self.step.action.do == "open" and not names_in(self.step.action):
            await self._learn_address()
        await self._check(before, watch, None)

    async def _learn_address(self) -> None:
        page = await self.context.reader.read_page(notes=True)
        if self.context.job.site.slot_of(page.url) and not blockers.is_missing(
            page, self.way.node.taught.tree, self.context.window.status
        ):
            self.way.address, self.way.guided = page, True
