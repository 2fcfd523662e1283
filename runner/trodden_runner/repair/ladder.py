"""Finds a step's target: as stored if it can, else by the rungs of the ladder, cheapest first."""

import time
from collections.abc import Sequence

from trodden_runner.browser.errors import Stale
from trodden_runner.repair import (
    address,
    crowd,
    known,
    model,
    onward,
    order,
    overlay,
    pager,
    relocation,
    reveal,
    widget,
)
from trodden_runner.repair.scene import Found, Later, Moved, Result, Rung, Scene, Skip
from trodden_runner.traffic.guard import Permit
from trodden_taskgraph import limits
from trodden_taskgraph.format.describe import describe_element
from trodden_taskgraph.match.query import FIELDS
from trodden_taskgraph.match.rows import bears_name, in_row
from trodden_taskgraph.page import blockers
from trodden_taskgraph.snapshot import LiveElement
from trodden_taskgraph.stops import Stop
from trodden_taskgraph.text.words import mentions, steady

# These take nothing on trust but what the page shows, so they may answer as soon as it is at rest.
AT_REST: Sequence[Rung] = (
    known.own_moves,
    known.shared_variants,
    crowd.follow_hints,
    relocation.by_same_words,
    widget.other_widget,
    reveal.uncover,
    relocation.by_fingerprint,
    widget.enter_key,
    address.follow_notice,
    pager.turn_page,
    order.dropped,
    order.reordered,
)
# These leave the page or poke at it, so the target first gets time to turn up by itself.
AFTER_WAITING: Sequence[Rung] = (
    reveal.explore,
    order.turned_earlier,
    onward.next_page,
    overlay.in_place_of_page,
    relocation.among_plain_elements,
)
MOST_ROUNDS = limits.LIST_PAGES + 30


async def find(scene: Scene) -> Found | Skip | Later:
    result = await _search(scene)
    if isinstance(result, Found) and steady(scene.snapshot.heading) != steady(scene.query.tree.heading):
        _raise_if_impostor(scene, result.element)
    if isinstance(result, Found):
        await model.second_opinion(scene, result)
    return result


def _raise_if_impostor(scene: Scene, element: LiveElement) -> None:
    """A wall can have a field or a button just like the target."""
    snapshot, tree = scene.snapshot.replace(notes=(), elements=()), scene.query.tree
    if element.role == "link" or scene.query.picked:
        return
    stop = blockers.bot_check(snapshot, tree) or blockers.outage(snapshot, tree, 0)
    if stop := stop or (blockers.log_in(snapshot, tree, 0) if _no_log_in_here(scene) else None):
        raise stop


async def _search(scene: Scene) -> Found | Skip | Later:
    await scene.glance()
    if (found := scene.follow()) and not _locked(found) and await _within_reach(scene, found):
        return found
    await scene.read_page()
    began = time.monotonic()
    for _ in range(MOST_ROUNDS):
        try:
            result = await _round(scene, began)
        except Stale:
            result = Moved.ON
        if isinstance(result, Found | Skip | Later):
            return result
        waited = time.monotonic() - began
        if scene.step.optional and result is None and waited >= scene.reader.timeouts.optional_target:
            return Skip("it is optional, and not on the page")
        if result is None and waited < scene.reader.timeouts.target:
            await scene.reader.settle(scene.read_page, lambda _: scene.follow(), quiet=0.5)
        elif result is None and isinstance(result := await _ask_model(scene), Found):
            return result
    raise _give_up(scene)


async def _ask_model(scene: Scene) -> Result:
    """The last rung. Raises the stop, unless the model has moved the step on."""
    result = await model.regenerate(scene, stop := _give_up(scene))
    if result is None or (isinstance(result, Found) and (_locked(result) or not await _within_reach(scene, result))):
        raise stop
    scene.miss = None
    return result


async def _round(scene: Scene, began: float) -> Result:
    result: Result = scene.follow()
    if result is None and (moved := await known.own_moves(scene)):
        return moved
    if result is None and not (scene.thorough and scene.rested is scene.snapshot):
        scene.thorough = True
        await scene.reader.settle(scene.read_page, lambda _: scene.follow())
        result = scene.follow()
    scene.rested = None
    if result is None:
        _raise_if_walled(scene)
        scene.guard.permit = Permit(wary=True)
        for rung in _rungs(scene, time.monotonic() - began):
            if result := await rung(scene):
                break
    return await _clear_the_way(scene, result) if isinstance(result, Found) else result


def _rungs(scene: Scene, waited: float) -> Sequence[Rung]:
    if scene.step.optional:
        return (relocation.by_fingerprint,)
    knows_route = any(variant.route for variant in scene.node.variants)
    # What is there but ambiguous is a question for a person, not a search.
    settled = scene.miss is not None and scene.miss.kind == "ambiguous"
    exploring = (
        (waited >= scene.reader.timeouts.before_exploring or knows_route or bool(scene.moves))
        and not settled
        and not _log_in_wall(scene)
    )
    return (*AT_REST, *AFTER_WAITING) if exploring else AT_REST


def _locked(found: Found) -> bool:
    return found.element.disabled or found.element.readonly


async def _within_reach(scene: Scene, found: Found) -> bool:
    element = found.element
    if scene.query.need == "read" or element.role == "file":
        return True
    reach = await scene.reader.reach(element)
    # A field is filled through its own floating label, but not through a dialog.
    by_keyboard = scene.step.action.do in ("fill", "press") or element.tag == "select"
    return reach.clear or (by_keyboard and not reach.floats)


async def _clear_the_way(scene: Scene, found: Found) -> Result:
    element = found.element
    if not await _within_reach(scene, found):
        scene.obstacle = Stop("target-gone", f"{describe_element(element)}, but something covers it")
        if await known.own_moves(scene):
            return Moved.ON
        scene.thorough = True
        await scene.settle()
        if (reach := await scene.reader.reach(element)).clear:
            return Moved.ON
        _raise_if_walled(scene)
        if reach.floats and await overlay.dismiss(scene, reach.layer, element):
            return Moved.ON
        # A bar that stays may lie over a list's last row for good. The keyboard still reaches a checkbox there.
        return found if reach.bar and scene.query.need == "tick" and element.role == "checkbox" else None
    editing = scene.step.action.do == "fill"
    if element.role in FIELDS and scene.query.need != "read" and (element.disabled or (editing and element.readonly)):
        scene.obstacle = Stop("value-not-accepted", f"{describe_element(element)}, but it is locked")
        if await known.own_moves(scene):
            return Moved.ON
        await scene.settle()
        now = scene.snapshot.by_ref(element.ref)
        unlocked = now is None or not (now.disabled or now.readonly)
        return Moved.ON if unlocked or await reveal.unlock(scene, element) else None
    return found


def _raise_if_walled(scene: Scene) -> None:
    snapshot, tree = scene.snapshot, scene.query.tree
    if stop := blockers.bot_check(snapshot, tree) or blockers.outage(snapshot, tree, scene.reader.window.status):
        raise stop
    if stop := scene.refusal(snapshot):
        raise stop


def _no_log_in_here(scene: Scene) -> bool:
    nearby = (scene.query.element, *scene.query.tree.form)
    has_password = any(one.attributes.get("type") == "password" for one in nearby)
    return not has_password and onward.permit_for(scene).step is None and "@login" not in scene.query.context


def _log_in_wall(scene: Scene) -> Stop | None:
    if not _no_log_in_here(scene):
        return None
    taught = scene.query.element.title + scene.query.tree.heading
    asked = None if mentions(taught, "one_time") else blockers.second_factor(scene.snapshot)
    return blockers.log_in(scene.snapshot, scene.query.tree, scene.reader.window.status) or asked


def _give_up(scene: Scene) -> Stop:
    if stop := _log_in_wall(scene) or scene.obstacle:
        return stop
    if (status := scene.reader.window.status) >= 400 and status not in (404, 410):
        return Stop("site-refused", f"the site answered with HTTP {status}")
    miss = scene.miss
    stop = Stop(miss.kind, miss.found, nearest=miss.nearest) if miss else Stop("target-gone", "nothing like it")
    stop.about_values = stop.kind == "target-gone" and _lacks_only_the_value(scene)
    return stop


def _lacks_only_the_value(scene: Scene) -> bool:
    """The list is as it was taught, or empty, and has no entry for this run's value."""
    query, elements = scene.query, scene.snapshot.elements
    if not (query.row or query.named):
        return False
    same_page = steady(scene.snapshot.heading) == steady(query.tree.heading)
    return same_page and not any(query.fits(one) and in_row(query, one) and bears_name(query, one) for one in elements)
