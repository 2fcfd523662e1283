"""One step: see the page, find the target, hold the form against what was taught, act, check."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from trodden_runner.browser.errors import PageError, Stale, TimedOut, Unreachable
from trodden_runner.browser.window import cautious
from trodden_runner.guard.network import VALUE_LOST, Permit
from trodden_runner.repair import ladder
from trodden_runner.repair.scene import Found, Later, Scene, Skip
from trodden_runner.replay import forks, holds, needs, perform, sending
from trodden_runner.replay.asking import Help, ask, by_hand
from trodden_runner.replay.consequences import Consequences
from trodden_runner.replay.context import Context, Way
from trodden_runner.replay.crediting import bear_out, credit
from trodden_runner.replay.permits import detour, permit_for
from trodden_runner.replay.result import Download
from trodden_runner.replay.session import as_a_guest, may_be_guest
from trodden_runner.replay.variants import refuse_if_rejected
from trodden_taskgraph import outcome, walls
from trodden_taskgraph.describe import describe_element
from trodden_taskgraph.format.actions import INPUTS, Fill
from trodden_taskgraph.format.base import names_in
from trodden_taskgraph.format.version import Outcome, StepNode
from trodden_taskgraph.match.relocate import Match
from trodden_taskgraph.site import origin_of
from trodden_taskgraph.snapshot import Seen, Snapshot
from trodden_taskgraph.stops import Stop
from trodden_taskgraph.store.runs import Attempt

MOST_TRIES = 5  # a page that redraws its target may do so again
Ending = Literal["done", "skipped", "checked", "by-person", "passed-over"]


class Again(Exception):
    """Nothing was sent, and something has been put right."""


class StepRun:
    def __init__(self, context: Context, way: Way, upcoming: Sequence[tuple[int, StepNode]]) -> None:
        self.context, self.way, self.step = context, way, way.node.step
        version = context.job.version
        self.decisive = way.index == version.decisive and not (context.job.excerpt and version.outcome == Outcome())
        self.decisive |= way.node.outcome is not None
        self.outcome = way.node.outcome or version.outcome
        self.scene = self._scene(upcoming) if self.step.target else None
        self._help = Help()
        self._accepted = ""  # the objection that the person was shown
        self._allowed = not self.step.by_person

    def _scene(self, upcoming: Sequence[tuple[int, StepNode]]) -> Scene:
        context = self.context
        actions = [entry.node.step.action for entry in context.entries]
        return Scene(
            self.way.node,
            context.values,
            context.sight,
            context.hands,
            context.guard,
            upcoming,
            filled=[entry.entered.field for entry in context.entries if entry.entered],
            typed={action.value for action in actions if isinstance(action, Fill)},
            refusal=self._refusal,
            tied=holds.tied_field(context, self.way.node),
            picked=context.picked,
            shared=lambda: context.job.shared(self.step),
            hints=lambda: context.job.hints(self.way.index),
            secrets=context.secrets.names,
            adviser=context.adviser,
            unpruned=may_be_guest(context, self.way.node),
        )

    def _refusal(self, now: Snapshot) -> Stop | None:
        # A script may start its request only after the click has returned.
        if self.scene and not self.scene.moves and not self.scene.tried and (stop := self.context.held()):
            return Stop(stop.kind, f"that the step before made {stop.found}")
        before = self.context.before_send
        said = before and outcome.complaint(before, now, self.context.values.values())
        if said:
            return Stop("site-refused", f"the page says '{said}'")
        return forks.closed(self.context, self.way, self.scene) if self.scene else None

    async def run(self) -> Ending | Later:
        self.context.window.switch(self.step.tab)
        if reason := await self._needless():
            self.way.evidence["reason"] = reason
            return "skipped"
        tries = 0
        while True:
            try:
                return await self._attempt()
            except (Stale, Again):
                if (tries := tries + 1) >= MOST_TRIES:
                    raise Stop("target-gone", "the page kept replacing it") from None
            except Stop as raised:
                stop = forks.explain(self.context, self.scene, raised) if self.scene else raised
                if foresight := self.context.job.foresight:
                    await foresight.stopped(self.context, self.way, self.scene, stop)
                if self.way.armed:
                    raise
                self._help = await ask(self.context, self.way, self.scene, stop)
                # A yes that the user chose to be asked for is not help that the site calls for.
                self.way.helped |= stop.kind != "left-to-person" or self.step.by_person or self._help.take_over
                self.context.entering = None if stop.kind == "log-in-needed" else self.context.entering
                if self._help.accepted and stop.kind == "left-to-person":
                    self._allowed, self._help = True, Help()  # a yes to the step is none to a repair of it
                self.context.held = lambda: None
                if self._help.take_over:
                    return await self._take_over()
                if self.scene:
                    self.scene.tried.clear()
                    self.scene.obstacle = self.scene.miss = None

    async def _needless(self) -> str | None:
        context, step, scene = self.context, self.step, self.scene
        if (
            step.download
            and step.effect != "commit"
            and (file := context.job.filing.fetched(needs.wanted(context, self.way)))
        ):
            self._file(file)
            return f"it is there already: {file.path}"
        if not (scene and needs.is_blank(context, self.way)):
            return None
        if step.action.do == "tick" and scene.query.element.role == "radio":
            return "its value is blank"
        await scene.look()
        if scene.follow() or isinstance(scene.match(), Match):
            return None
        return "its value is blank, and the page does not ask for it"

    def _file(self, file: Download) -> None:
        assert self.step.download
        self.context.downloads.append(file)
        self.context.outputs[self.step.download] = self.context.values[self.step.download] = file.path

    async def _attempt(self) -> Ending | Later:
        context, way, scene = self.context, self.way, self.scene
        way.found = way.capture = None
        context.guard.permit = replace(context.guard.permit, step=None) if self.step.target else Permit()
        target = None
        if scene:
            try:
                result = self._help.target or await ladder.find(scene)
            finally:
                way.astray = [hint for hint, result in scene.hints_tried.items() if result == "astray"]
            way.moves = scene.moves
            if isinstance(result, Later):
                way.route = "later"
                return result
            if isinstance(result, Skip):
                if not self.step.optional and (scene.advised or context.advised):
                    raise Stop("target-gone", "nothing like it where a model led")
                way.route = None if self.step.optional else "skip"
                way.evidence["reason"] = result.reason
                credit(context, way, scene, None, self._help.accepted)
                return "skipped"
            target = await self._prepare(scene, result)
            refuse_if_rejected(context, way)
            await context.picture(way, target)
        if foresight := context.job.foresight:
            await foresight.foresee(context, way, scene)
        if self.step.effect == "commit" and context.job.dry_run:
            return "checked"
        if ending := await needs.unmet(context, way):
            return ending
        if not self._allowed:
            raise Stop("left-to-person", "a step that is left to you")
        if foresight and (question := foresight.question(way)):
            raise question
        await self._act(target)
        if not way.armed:  # a new address or way of typing shows only now
            refuse_if_rejected(context, way)
        if not scene:
            await context.picture(way, None)
        return "done"

    async def _prepare(self, scene: Scene, found: Found) -> Seen:
        context, way, element = self.context, self.way, found.element
        level = scene.change.level if scene.change and found.variant else "significant"
        way.evidence = {"change": level, "reason": found.reason, "confidence": round(found.confidence, 3)}
        url = context.sight.url_of(element)
        if self.step.effect != "read" and not context.job.site.slot_of(url):
            raise Stop(
                "meaning-changed",
                f"{describe_element(element)} on {origin_of(url) or url}, a site that the task does not use",
            )
        if refusal := await as_a_guest(context, scene):
            raise refusal
        bear_out(context, scene, found)
        way.found, context.entering = found, None
        credit(context, way, scene, found, self._help.accepted)
        stop = None if context.incomplete else holds.objection(context, scene, element, scene.snapshot)
        stop = stop or detour(context, scene, found)
        disabled = element.disabled and not context.incomplete
        if scene.pruned and (stop or disabled):
            scene.thorough = True  # whatever is wrong is judged on the whole page
            raise Again
        if stop:
            if stop.kind == "value-not-accepted" and await self._retyped():
                raise Again
            way.evidence["terms"] = stop.kind == "new-input-or-terms" and "must be filled" not in stop.found
            if not (way.evidence["terms"] and self._help.accepted and self._accepted == stop.found):
                self._accepted = stop.found
                raise stop
            way.source, context.led = "person", False
        if disabled and self.step.action.do == "click":
            await self._wait_until_enabled(scene, element)
        if found.variant is None or way.source == "person":
            way.capture = await context.sight.capture(scene.snapshot, element)
        return element

    async def _retyped(self) -> bool:
        self.context.guard.permit = Permit(wary=True)
        return await perform.retype(self.context)

    async def _wait_until_enabled(self, scene: Scene, element: Seen) -> None:
        def enabled(snapshot: Snapshot) -> bool:
            now = snapshot.by_ref(element.ref)
            return now is None or not now.disabled

        sight = self.context.sight
        if (
            enabled(await sight.rest(scene.look, enabled, quiet=0.5))
            or await self._retyped()
            or enabled(await sight.rest(scene.look, enabled, quiet=3))
        ):
            raise Again
        raise Stop("new-input-or-terms", f"{describe_element(element)}, but it stays disabled")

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
        return await self.context.sight.look(notes=True) if judged and self.step.action.do != "open" else Snapshot()

    async def _act(self, target: Seen | None) -> None:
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
                if isinstance(problem, Stop) and VALUE_LOST in problem.found and await self._retyped():
                    raise Again from None
                raise
        await self._check(before, watch, target)

    async def _perform(self, target: Seen | None, watch: Consequences) -> None:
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
                isinstance(error, TimedOut) and (not target or self.context.sight.loading())
            ):
                site = self.context.job.site.origins["main"]
                raise Stop(
                    "site-down",
                    f"{site} cannot be reached ({error}). Check the network, or give another with --site",
                ) from None
            raise Stop("target-gone", f"it could not be used: {error}") from None

    async def _check(self, before: Snapshot, watch: Consequences, target: Seen | None) -> None:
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
            self._file(await watch.download(needs.wanted(context, way)))
        if way.variant.settle:
            await context.sight.rest()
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

    async def _take_over(self) -> Ending:
        context = self.context
        before = await context.sight.look(notes=True)
        watch = Consequences(context, self.step)
        self._arm()
        context.guard.permit, context.window.answerer = by_hand(context, self.step), None
        await context.hands.show()
        await context.job.person.wait("Do this step in the browser window.")
        context.guard.permit, context.window.answerer = Permit(), cautious
        self.way.found = self.way.capture = None
        self.way.moves = []
        if self.step.action.do == "open" and not names_in(self.step.action):
            await self._learn_address()
        await self._check(before, watch, None)
        return "by-person"

    async def _learn_address(self) -> None:
        page = await self.context.sight.look(notes=True)
        if self.context.job.site.slot_of(page.url) and not walls.is_missing(
            page, self.way.node.taught.tree, self.context.window.status
        ):
            self.way.address, self.way.guided = page, True
