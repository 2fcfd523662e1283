"""Turns the way in which a step was done into a variant, if the step has none like it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from trodden_runner.repair.proposals import Source
from trodden_runner.repair.search import MoveMade
from trodden_runner.replay.runtime import Runtime
from trodden_runner.replay.state import StepState
from trodden_taskgraph.editing.changes import describe_variant
from trodden_taskgraph.format.actions import Drag, Fill, Meaning, Read
from trodden_taskgraph.format.base import names_in
from trodden_taskgraph.format.page import Page, Target
from trodden_taskgraph.format.site import local_part
from trodden_taskgraph.format.step import Move, Step, Variant
from trodden_taskgraph.match.query import TICKED
from trodden_taskgraph.page.locators import target_of
from trodden_taskgraph.page.marker import Marker, marked
from trodden_taskgraph.page.prune import prune
from trodden_taskgraph.sharing import crowd
from trodden_taskgraph.snapshot import Capture
from trodden_taskgraph.stops import Stop


@dataclass(frozen=True)
class NewVariant:
    """A repair. It is stored only if the run succeeds."""

    state: StepState
    variant: Variant
    summary: str

    @property
    def index(self) -> int:
        return self.state.queued.index

    @property
    def source(self) -> Source:
        return self.state.source

    @property
    def evidence(self) -> str:
        """What accepted it. Empty if the target is as it was, and only the way to it or into it is new."""
        located = self.state.located
        return (located.found.reason if located.found else self.state.reason) if located.capture or located.way else ""


def new_variant(runtime: Runtime, state: StepState) -> NewVariant | None:
    node, step, base, located, seen = state.node, state.step, state.variant, state.located, state.learned
    entered = state.run.retyped.get(state.queued, seen.entered)
    route: Literal["skip", "later"] | None = "skip" if located.absent else "later" if state.queued.postponed else None
    needed_keys = entered and entered.keystrokes and not base.keystrokes and isinstance(step.action, Fill)
    new_moves = any(made.known is None for made in located.moves)
    borrowed = base not in node.variants  # from another task
    if not any((located.capture, new_moves, needed_keys, seen.confirm, seen.onto, seen.moved_to, route, borrowed)):
        return None

    marker = marker_for(runtime, state.run.values)
    chose = entered and (entered.option or entered.field.role in TICKED)
    names = names_in(step.target) | (names_in(step.action) if chose else set())
    picks = {name: value for name, value in state.run.values.items() if name in names}
    variant = base.replace(
        parent=node.taught.digest(),
        route=route,
        rehearsed=base.rehearsed
        or (
            located.way is not None
            and (located.way.guessed or bool(located.way.moves) or bool(route) or located.way.presets_checked)
        ),
        translated=state.run.translated,
        approved=base.approved or located.source == "person",
        provisional=("led" if located.followed_unverified else "checked") if runtime.job.validation else None,
    )
    if located.moves:
        variant = variant.replace(moves=tuple(_move(made, step, marker, picks) for made in located.moves)[-20:])
    if page := seen.moved_to or (located.capture and located.capture.snapshot):
        slot = runtime.job.site.slot_of(page.url) or base.page.slot
        variant = variant.replace(page=Page(slot=slot, url=marker.address(local_part(page.url))))
    if (capture := located.capture) and step.target and located.found:
        own = {name: picks[name] for name in picks if capture.element.role in TICKED or name in names_in(step.target)}
        variant = variant.replace(
            target=target_of(capture, step.target, marker, own, isinstance(step.action, Read)),
            tree=prune(capture.snapshot, capture.element, marker),
            on_probation=located.found.on_probation,
            items=located.found.items or variant.items,
        )
        if located.source == "person" and names_in(step.target) - names_in(variant.target):
            return None  # their choice was for this run's value, and would lead other values to the same record
    if entered:
        option = entered.option and _other_target(entered.option, marker, picks)
        variant = variant.replace(keystrokes=entered.keystrokes, option=option)
    if seen.onto and isinstance(step.action, Drag):
        variant = variant.replace(onto=_other_target(seen.onto, marker, picks, step.action.onto.row))
    if seen.confirm:
        variant = variant.replace(confirm=_other_target(seen.confirm, marker, picks))
    if any(map(variant.same_way, node.variants)):
        return None
    return NewVariant(state, variant, describe_variant(node.taught, variant))


def refuse_if_rejected(runtime: Runtime, state: StepState) -> None:
    """A repair that the user has turned down is not made again, unless they choose it themselves."""
    if not runtime.job.rejected or state.located.source == "person" or not (repair := new_variant(runtime, state)):
        return
    variant, step_id, found = repair.variant, state.step.digest(), state.located.found
    for unwanted in (one for theirs, one in runtime.job.rejected if theirs == step_id):
        same_for_crowd = crowd.differs_from_taught(state.node, unwanted) and crowd.repair_key(
            variant
        ) == crowd.repair_key(unwanted)
        if variant.same_way(unwanted) or same_for_crowd:
            said = f"that {repair.summary}, which is a repair that you have rejected"
            raise Stop("meaning-changed", said, nearest=(found.element,) if found else ())


def marker_for(runtime: Runtime, values: Mapping[str, str]) -> Marker:
    """Replaces this run's values and secrets with references, so that the variant suits any run."""
    version = runtime.job.version
    choices = {one.name for one in version.parameters if one.kind == "choice"}
    elements = [node.taught.target.element for node in version.body if node.taught.target]
    addresses = [(node.taught.page, node.step.request and node.step.request.path) for node in version.body]
    in_addresses = names_in((*addresses, *((one.sends, one.attributes.get("href")) for one in elements)))
    return Marker(
        {name: value for name, value in values.items() if name not in choices and len(value) > 2},
        {name: value for name, value in values.items() if name in in_addresses},
        lambda text: runtime.scrub(text, marked),
    )


def _other_target(capture: Capture, marker: Marker, picks: dict[str, str], row: tuple[str, ...] = ()) -> Target:
    """Describes an element other than the step's own target."""
    return target_of(capture, Meaning(role=capture.element.role, row=row), marker, picks)


def _move(made: MoveMade, step: Step, marker: Marker, picks: dict[str, str]) -> Move:
    if made.known or made.capture is None:
        return made.known or Move(do=made.do)
    row = step.target.row if step.target and made.capture.element.listed else ()
    row = row if made.row is None else made.row
    return Move(do=made.do, target=_other_target(made.capture, marker, picks, row), row=row)
