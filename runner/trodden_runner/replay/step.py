"""One step: see the page, find the target, hold the form against what was taught; `acting` does the rest."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from trodden_runner.browser.errors import Stale
from trodden_runner.repair import ladder
from trodden_runner.repair.scene import Found, Later, Scene, Skip
from trodden_runner.replay import forks, holds, needs
from trodden_runner.replay.acting import Acting, Again, retyped
from trodden_runner.replay.asking import Help, ask
from trodden_runner.replay.context import Context, Way
from trodden_runner.replay.crediting import bear_out, credit
from trodden_runner.replay.permits import detour
from trodden_runner.replay.session import as_a_guest, may_be_guest
from trodden_runner.replay.variants import refuse_if_rejected
from trodden_runner.traffic.guard import Permit
from trodden_taskgraph.format.actions import Fill
from trodden_taskgraph.format.describe import describe_element
from trodden_taskgraph.format.site import origin_of
from trodden_taskgraph.format.version import StepNode
from trodden_taskgraph.match.relocate import Match
from trodden_taskgraph.page import outcome
from trodden_taskgraph.snapshot import LiveElement, Snapshot
from trodden_taskgraph.stops import Stop

MOST_TRIES = 5  # a page that redraws its target may do so again
Ending = Literal["done", "skipped", "checked", "by-person", "passed-over"]


class StepRun:
    def __init__(self, context: Context, way: Way, upcoming: Sequence[tuple[int, StepNode]]) -> None:
        self.context, self.way, self.step = context, way, way.node.step
        self.scene = self._scene(upcoming) if self.step.target else None
        self._acting, self._help = Acting(context, way, self.scene), Help()
        self._accepted = ""  # the objection that the person was shown
        self._allowed = not self.step.by_person

    def _scene(self, upcoming: Sequence[tuple[int, StepNode]]) -> Scene:
        context = self.context
        actions = [entry.node.step.action for entry in context.entries]
        return Scene(
            self.way.node,
            context.values,
            context.reader,
            context.actor,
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
                    await self._acting.by_hand()
                    return "by-person"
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
            context.file(step.download, file)
            return f"it is there already: {file.path}"
        if not (scene and needs.is_blank(context, self.way)):
            return None
        if step.action.do == "tick" and scene.query.element.role == "radio":
            return "its value is blank"
        await scene.read_page()
        if scene.follow() or isinstance(scene.match(), Match):
            return None
        return "its value is blank, and the page does not ask for it"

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
            await foresight.assess(context, way, scene)
        if self.step.effect == "commit" and context.job.dry_run:
            return "checked"
        if ending := await needs.unmet(context, way):
            return ending
        if not self._allowed:
            raise Stop("left-to-person", "a step that is left to you")
        if foresight and (question := foresight.question(way)):
            raise question
        await self._acting.act(target)
        if not way.armed:  # a new address or way of typing shows only now
            refuse_if_rejected(context, way)
        if not scene:
            await context.picture(way, None)
        return "done"

    async def _prepare(self, scene: Scene, found: Found) -> LiveElement:
        context, way, element = self.context, self.way, found.element
        level = scene.change.level if scene.change and found.variant else "significant"
        way.evidence = {"change": level, "reason": found.reason, "confidence": round(found.confidence, 3)}
        url = context.reader.url_of(element)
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
            if stop.kind == "value-not-accepted" and await retyped(self.context):
                raise Again
            way.new_terms = stop.kind == "new-input-or-terms" and not stop.unfilled
            if not (way.new_terms and self._help.accepted and self._accepted == stop.found):
                self._accepted = stop.found
                raise stop
            way.source, context.led = "person", False
        if disabled and self.step.action.do == "click":
            await self._wait_until_enabled(scene, element)
        if found.variant is None or way.source == "person":
            way.capture = await context.reader.capture(scene.snapshot, element)
        return element

    async def _wait_until_enabled(self, scene: Scene, element: LiveElement) -> None:
        def enabled(snapshot: Snapshot) -> bool:
            now = snapshot.by_ref(element.ref)
            return now is None or not now.disabled

        reader = self.context.reader
        if (
            enabled(await reader.settle(scene.read_page, enabled, quiet=0.5))
            or await retyped(self.context)
            or enabled(await reader.settle(scene.read_page, enabled, quiet=reader.timeouts.enabled))
        ):
            raise Again
        raise Stop("new-input-or-terms", f"{describe_element(element)}, but it stays disabled")
