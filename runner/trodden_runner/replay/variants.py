"""Turns the way a step was done into a variant, if it is not one that the step has."""

from trodden_runner.repair.scene import MoveMade
from trodden_runner.replay.context import Context, Way
from trodden_taskgraph.editing.changes import describe_variant
from trodden_taskgraph.format.actions import Drag, Fill, Meaning, Read
from trodden_taskgraph.format.base import names_in
from trodden_taskgraph.format.page import Page, Target
from trodden_taskgraph.format.site import local_part
from trodden_taskgraph.format.step import Move, Variant
from trodden_taskgraph.match.query import TICKED
from trodden_taskgraph.page.locators import target_of
from trodden_taskgraph.page.marker import Marker
from trodden_taskgraph.page.prune import prune
from trodden_taskgraph.sharing import crowd
from trodden_taskgraph.snapshot import Capture
from trodden_taskgraph.stops import Stop


def _aside(capture: Capture, marker: Marker, picks: dict[str, str], row: tuple[str, ...] = ()) -> Target:
    return target_of(capture, Meaning(role=capture.element.role, row=row), marker, picks)


def _move(made: MoveMade, way: Way, marker: Marker, picks: dict[str, str]) -> Move:
    if made.known or made.capture is None:
        return made.known or Move(do=made.do)
    meaning = way.node.step.target
    row = meaning.row if meaning and made.capture.element.listed else ()
    row = row if made.row is None else made.row
    return Move(do=made.do, target=_aside(made.capture, marker, picks, row), row=row)


def new_variant(context: Context, way: Way) -> Variant | None:
    node, step, base = way.node, way.node.step, way.variant
    typed_anew = way.entered and way.entered.keystrokes and not base.keystrokes and isinstance(step.action, Fill)
    unknown_moves = any(made.known is None for made in way.moves)
    borrowed = base not in node.variants
    if not (
        way.capture or unknown_moves or typed_anew or way.confirm or way.onto or way.address or way.route or borrowed
    ):
        return None
    marker = context.marker()
    chose = way.entered and (way.entered.option or way.entered.field.role in TICKED)
    names = names_in(step.target) | (names_in(step.action) if chose else set())
    picks = {name: value for name, value in context.values.items() if name in names}
    variant = base.replace(
        parent=node.taught.digest(), route=way.route, approved=base.approved or way.source == "person"
    )
    variant = variant.replace(provisional=("led" if way.led else "checked") if context.job.validation else None)
    if way.moves:
        variant = variant.replace(moves=tuple(_move(made, way, marker, picks) for made in way.moves)[-20:])
    if seen := way.address or (way.capture and way.capture.snapshot):
        slot = context.job.site.slot_of(seen.url) or base.page.slot
        variant = variant.replace(page=Page(slot=slot, url=marker.address(local_part(seen.url))))
    if way.capture and step.target and way.found:
        own = (
            picks
            if way.capture.element.role in TICKED
            else {name: picks[name] for name in names_in(step.target) & picks.keys()}
        )
        variant = variant.replace(
            target=target_of(way.capture, step.target, marker, own, isinstance(step.action, Read)),
            tree=prune(way.capture.snapshot, way.capture.element, marker),
            on_probation=way.found.on_probation,
        )
    if way.entered:
        option = way.entered.option
        variant = variant.replace(keystrokes=way.entered.keystrokes, option=option and _aside(option, marker, picks))
    if way.onto and isinstance(step.action, Drag):
        variant = variant.replace(onto=_aside(way.onto, marker, picks, step.action.onto.row))
    if way.confirm:
        variant = variant.replace(confirm=_aside(way.confirm, marker, picks))
    return None if any(map(variant.same_way, node.variants)) else variant


def refuse_if_rejected(context: Context, way: Way) -> None:
    """A repair that the user has turned down is not made again, unless they choose it themselves."""
    if not context.job.rejected or way.source == "person" or not (variant := new_variant(context, way)):
        return
    node, step_id = way.node, way.node.step.digest()
    for unwanted in (one for theirs, one in context.job.rejected if theirs == step_id):
        if variant.same_way(unwanted) or (crowd.is_news(node, unwanted) and crowd.way(variant) == crowd.way(unwanted)):
            nearest, way.found = (way.found.element,) if way.found else (), None
            found = f"that {describe_variant(node.taught, variant)}, which is a repair that you have rejected"
            raise Stop("meaning-changed", found, nearest=nearest)
