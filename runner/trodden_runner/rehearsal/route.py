"""Turns a trial that has come to its goal into a route: which step each act stands for, and who proposed it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Literal

from trodden_runner.ports import Hint
from trodden_runner.rehearsal.fields import is_blank
from trodden_runner.rehearsal.script import HOVER, Played, Trial
from trodden_runner.rehearsal.stretch import Pending, Stretch
from trodden_runner.repair.acceptance import contradiction
from trodden_runner.repair.proposals import Route, Source, Way
from trodden_taskgraph.snapshot import LiveElement

Steps = list[Pending | None]  # for each act of a trial, the step that it stands for. A move stands for none


def aligned(trial: Trial, covered: Sequence[Pending]) -> Steps | None:
    """Gives each guessed press to a step on the way, where one is left. None if a pick gets no press."""
    # What looked like the sender, and only opened something, is a move.
    played = trial.played
    steps = [None if one.act.step and one.act.step.part == "sender" else one.act.step for one in played]
    if trial.sent:
        steps[-1] = covered[-1]
    ways = [one for one in covered if one.part == "way" and one not in steps]
    for way in sorted(ways, key=lambda one: (not one.keys, -one.index)):
        pressed = [(place, one) for place, one in enumerate(steps) if one and one.part != "input"]
        start = max((place + 1 for place, one in pressed if one.index < way.index), default=0)
        end = min((place for place, one in pressed if one.index > way.index), default=len(steps))
        free = (place for place in range(start, end) if steps[place] is None and _may_stand_for(played[place], way))
        if (place := max(free, default=None)) is not None:
            steps[place] = way
    picked = {one.keys for one in steps if one}
    return steps if all(one.keys in picked for one in covered if one.keys and one.part == "way") else None


def route_of(
    stretch: Stretch,
    trial: Trial,
    steps: Steps,
    covered: Sequence[Pending],
    shown: Way,
    reached: tuple[Pending, LiveElement | None] | None = None,
) -> Route:
    """`shown` holds for every step. `reached`, a step and its target, gets the moves after the last of `covered`."""
    hint = next((one.hint for one in trial.script if one.hint), None)
    source: Source = "model" if any(one.advised for one in trial.script) else "crowd" if hint else "local"
    ways, moves = list[tuple[Pending, Way]](), list[tuple[Literal["click", "hover"], LiveElement]]()
    for played, step in _in_taught_order(trial, steps):
        if step is None:
            moves.append(("hover" if played.act.action == HOVER else "click", played.element))
            continue
        way = replace(shown, moves=tuple(moves), target=played.element, guessed=not played.act.recognized)
        ways.append((step, way))
        moves.clear()
    if moves and reached and reached[1]:
        ways.append((reached[0], replace(shown, moves=tuple(moves), target=reached[1])))
    for step in (one for one in covered if one not in steps):
        if step.part == "way" or not (step.node.step.optional or is_blank(step)):
            place = next((place for place, (one, _) in enumerate(ways) if one.index > step.index), len(ways))
            ways.insert(place, (step, replace(shown, guessed=True)))
    credited = [(step.index, _credited(step, way, source, hint)) for step, way in ways]
    return Route(stretch.url, tuple(credited))


def _in_taught_order(trial: Trial, steps: Steps) -> Iterator[tuple[Played, Pending | None]]:
    """Fields that are on the page together keep their taught order, since one may depend on another."""
    for is_press, acts in groupby(zip(trial.played, steps, strict=True), key=lambda one: one[0].act.is_press):
        run = list(acts)
        yield from run if is_press else sorted(run, key=lambda one: one[1].index if one[1] else 0)


def _credited(step: Pending, way: Way, source: Source, pressed: Hint | None) -> Way:
    """The crowd gets the credit for a step if its hint was pressed, or names the field that was found."""
    if not (way.guessed or way.moves):
        return way
    named = ((one, one.variant.target.element) for one in step.hints if one.variant.target and not one.variant.moves)
    agreeing = (hint for hint, element in named if way.target and element.title == way.target.title)
    hint = pressed if pressed in step.hints else next(agreeing, None)
    if source == "model" or hint is None:
        return replace(way, source="model" if source == "model" else "local")
    return replace(way, source="crowd", hint=hint)


def _may_stand_for(played: Played, way: Pending) -> bool:
    if (played.act.action == HOVER) != (way.node.step.action.do == "hover") or way.node.step.action.do == "press":
        return False
    return (not way.keys or way.picks(played.element)) and not contradiction(way.on(played.page), played.element)
