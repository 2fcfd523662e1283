"""On whose word a step's way was found, and how far that word is taken."""

from trodden_runner.repair import model
from trodden_runner.repair.scene import Found, Scene
from trodden_runner.replay.context import Context, Way


def bear_out(context: Context, scene: Scene, found: Found) -> None:
    """What a model led to must prove to be the taught place, in this step or in the next."""
    before = context.advised or (scene.advised if found.source != "model" else None)
    if before and found.source != "person" and (stop := model.not_borne_out(scene, found.element, before)):
        raise stop
    leads_on = found.source == "model" and scene.step.effect != "input" and scene.step.request is None
    context.advised = scene.advised if leads_on else None


def credit(context: Context, way: Way, scene: Scene, found: Found | None, accepted: bool) -> None:
    """`accepted` if a person has just accepted the page as it is."""
    trail = scene.trail if scene.trail and scene.trail.next_move else None
    if (found and found.source == "person") or accepted:
        way.source = "person"
    elif scene.advised:
        way.source = "model"
    elif hint := (found and found.hint) or (trail and trail.hint):
        way.source, way.hint = "crowd", hint
    way.led = bool((found and found.on_their_word) or (trail and trail.pages and not trail.hint.vouched))
    way.led |= way.source == "model"
    context.led |= way.led or any(one.provisional == "led" for one in way.followed)
