"""The cheapest rung: a way that has worked before, in this task or in another that shares the step."""

from collections.abc import Sequence
from dataclasses import replace

from trodden_runner.repair.onward import permit_for
from trodden_runner.repair.scene import Moved, Result, Scene
from trodden_runner.traffic.guard import Permit
from trodden_taskgraph.format.step import Variant
from trodden_taskgraph.match.vetoes import veto


async def replay_moves(scene: Scene, variants: Sequence[Variant]) -> Result:
    """Makes the next stored move that the page offers. One that it does not, such as a banner's, is passed over."""
    for variant in reversed(variants):
        for move in variant.moves:
            if any(made.known == move for made in scene.moves):
                continue
            if move.target is None:
                if scene.thorough and await scene.move("escape", known=move):
                    return Moved.ON
                continue
            element = scene.find_aside(move.target.element, move.row)
            if element and not element.expanded and scene.untried(move.do, [element]):
                permit = permit_for(scene) if element.submits else Permit(wary=True)
                if await scene.move(move.do, element, known=move, permit=permit):
                    return Moved.ON
    return None


async def own_moves(scene: Scene) -> Result:
    return await replay_moves(scene, scene.node.variants)


async def shared_variants(scene: Scene) -> Result:
    variants = [one for one in scene.shared() if one.target and not one.route and one not in scene.node.variants]
    found = scene.follow(variants)
    # It was approved in another task; here it answers to this task's vetoes, unless this user chose it.
    if found and found.variant and (found.variant.approved or not veto(scene.query, found.element)):
        return replace(found, reason="another task that shares this step has found it")
    return await replay_moves(scene, variants)
