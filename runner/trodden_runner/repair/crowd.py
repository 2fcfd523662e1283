"""The rung that tries other people's repairs. Each is only a hint: what is stored is what this runner then saw."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from trodden_runner.browser.errors import PageError
from trodden_runner.ports import Hint
from trodden_runner.repair import order, overlay, relocation, vetting
from trodden_runner.repair.scene import Found, Moved, Result, Scene, Trail
from trodden_runner.traffic.guard import Permit
from trodden_taskgraph.format.step import Move
from trodden_taskgraph.match.relocate import Match
from trodden_taskgraph.snapshot import LiveElement

MOST_MOVES = 8


def _aim(scene: Scene, hint: Hint) -> Found | None:
    target, meaning = hint.variant.target, scene.step.target
    element = scene.find_aside(target.element, meaning.row) if target and meaning else None
    verdict = element and vetting.judge_target(scene, hint, element)
    if element is None or verdict is None:
        return None
    own = scene.match()
    if isinstance(own, Match):
        return replace(relocation.found(own), source="crowd", hint=hint)
    reason = (
        "its owner has approved this repair" if hint.vouched else "others have found it here, and nothing vetoes it"
    )
    return Found(element, reason, None, 0.0, source="crowd", hint=hint, on_their_word=not hint.vouched)


def _next_move(scene: Scene, hint: Hint, start: int) -> tuple[int, Move, LiveElement] | None:
    """The first of its remaining moves that the page offers: a menu may be open already."""
    for index, move in list(enumerate(hint.variant.moves[:MOST_MOVES]))[start:]:
        element = scene.find_aside(move.target.element, move.row) if move.target else None
        if element and not element.expanded:
            return (index, move, element) if vetting.may_move(scene, move, element) else None
    return None


async def _walk(scene: Scene, trail: Trail) -> Result:
    if not (entry := _next_move(scene, trail.hint, trail.next_move)):
        return None
    index, move, element = entry
    if move.do == "click" and not (reach := await scene.reader.reach(element)).clear:
        return Moved.ON if reach.floats and await overlay.dismiss(scene, reach.layer, element) else None
    url, trail.next_move = scene.snapshot.url, index + 1
    made = await scene.move(move.do, element, permit=Permit(wary=True, stays=True), row=move.row)
    trail.pages += scene.snapshot.url != url
    return Moved.ON if made else None


async def _turn_back(scene: Scene, trail: Trail) -> Result:
    scene.trail = None
    scene.hints_tried[trail.hint.id] = "astray" if trail.next_move else "unused"
    if not trail.pages:
        return Moved.ON
    del scene.moves[trail.moves_before :]
    for _ in range(trail.pages):
        with suppress(PageError):
            await scene.reader.window.navigate("back")
        await scene.settle()
    return Moved.ON


async def follow_hints(scene: Scene) -> Result:
    if trail := scene.trail:
        if result := await _walk(scene, trail) or _aim(scene, trail.hint):
            return result
        scene.miss = None
        # The moves may have taken the step's place.
        return (
            None if isinstance(scene.match(), Match) else await order.dropped(scene) or await _turn_back(scene, trail)
        )
    hints: Sequence[Hint] = [one for one in await scene.hints() if one.id not in scene.hints_tried]
    if found := next(filter(None, (_aim(scene, hint) for hint in hints)), None):
        return found
    # No stranger leads a runner away from a page on which it can find the target by itself.
    if hints and not isinstance(scene.match(), Match):
        for hint in hints:
            if _next_move(scene, hint, 0):
                scene.trail = Trail(hint, len(scene.moves))
                return Moved.ON
    return None
