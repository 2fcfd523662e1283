"""Finds a step's target: as it was stored if possible, and otherwise by the repair strategies, cheapest first."""

import time
from collections.abc import Awaitable, Callable, Sequence

from trodden_runner.browser.errors import Stale
from trodden_runner.repair.acceptance import objection
from trodden_runner.repair.proposals import Found, Later, PageChanged, Proposal, Route, Skip
from trodden_runner.repair.search import Search
from trodden_runner.repair.strategies import (
    crowd,
    empty_list,
    hydration,
    model,
    moved_page,
    next_page,
    order,
    overlay,
    pager,
    rehearsed,
    relocation,
    reveal,
    same_list,
    scrolling,
    stored,
    widget,
)
from trodden_runner.traffic.guard import Permit
from trodden_taskgraph import limits
from trodden_taskgraph.format.actions import Fill
from trodden_taskgraph.format.describe import describe_element
from trodden_taskgraph.language import mentions
from trodden_taskgraph.match.query import FIELDS, bind
from trodden_taskgraph.match.rows import in_row, name_has_values
from trodden_taskgraph.page import blockers
from trodden_taskgraph.snapshot import LiveElement
from trodden_taskgraph.stops import Stop
from trodden_taskgraph.values.fields import is_date

Strategy = Callable[[Search], Awaitable[Proposal]]
Explain = Callable[[], Stop | None]  # gives a cause of the target's absence that no repair could mend

# These go by what the page shows, so they are tried as soon as it has settled. The first proposal wins.
IMMEDIATE: Sequence[Strategy] = (
    hydration.click_again,
    stored.own_moves,
    stored.shared_variants,
    crowd.follow_hints,
    same_list.by_contents,
    relocation.by_fingerprint_unless_hidden,
    widget.other_widget,
    widget.inline_editor,
    rehearsed.if_translated,
    reveal.uncover,
    relocation.by_fingerprint,
    same_list.by_records,
    widget.enter_key,
    moved_page.follow_notice,
    scrolling.scroll_to_row,
    pager.turn_page,
    order.dropped,
    order.reordered,
)
# These click around or leave the page, so the target first gets some time to appear by itself.
EXPLORING: Sequence[Strategy] = (
    empty_list.no_rows,
    reveal.explore,
    order.next_page_first,
    next_page.go_on,
    overlay.in_place_of_page,
    relocation.among_plain_elements,
    rehearsed.rehearse,
)
MOST_PASSES = limits.LIST_PAGES + 30


async def find_target(search: Search, explain_absence: Explain) -> Found | Skip | Later | Route:
    """Raises a `Stop` that says why, if nothing is found."""
    result = await _search(search, explain_absence)
    if isinstance(result, Found):
        _refuse_look_alike(search, result.element)
    return result


async def _search(search: Search, explain_absence: Explain) -> Found | Skip | Later | Route:
    if search.astray and search.rehearse:
        await search.read_page()
        if route := await search.rehearse(search):
            return route
        gone = "that the site no longer has the page that the task opens, nor a link to one like it"
        raise Stop("target-gone", "; ".join(filter(None, (gone, search.rehearsal))))
    if search.way:
        search.reads_everything = True
    else:
        await search.read_pruned()
        if (found := search.find_stored()) and await _is_usable(search, found):
            return found
    await search.read_page()
    began, timeouts = time.monotonic(), search.reader.timeouts
    for _ in range(MOST_PASSES):
        has_explored = time.monotonic() - began >= timeouts.before_exploring
        try:
            result = await _one_pass(search, began, explain_absence)
        except Stale:
            continue
        if isinstance(result, Found | Skip | Later | Route):
            return result
        if result:
            continue
        waited = time.monotonic() - began
        if search.step.optional and waited >= timeouts.optional_target:
            return Skip("it is optional, and not on the page")
        if waited >= timeouts.target and has_explored:
            break
        await search.reader.settle(search.read_page, lambda _: search.find_stored(), quiet=2 * timeouts.quiet)
    await search.read_page()  # a rehearsal takes time, and the target may have come meanwhile
    if not search.way and (found := search.find_stored()) and await _is_usable(search, found):
        return found
    await model.suggest(search, stop := _why_not_found(search))
    raise stop


async def _one_pass(search: Search, began: float, explain_absence: Explain) -> Proposal:
    """Tries the stored variants, and then each strategy until one proposes something."""
    result: Proposal
    if search.way:
        result = await rehearsed.follow(search, search.way)
        return await _make_usable(search, result, explain_absence) if isinstance(result, Found) else result
    result = search.find_stored()
    if result is None and (known := await order.as_rehearsed(search) or await stored.own_moves(search)):
        return known
    if result is None and not (search.reads_everything and search.settled is search.snapshot):
        search.reads_everything = True
        await search.reader.settle(search.read_page, lambda _: search.find_stored())
        result = search.find_stored()
    search.settled = None
    if result is None:
        _stop_if_blocked(search, explain_absence)
        search.guard.grant(Permit(strict=True))
        for strategy in _strategies(search, time.monotonic() - began):
            result = await strategy(search)
            if isinstance(result, Found) and (refusal := objection(search.page, result, search.guard.secrets.names)):
                search.refusal, result = refusal, None
            if result:
                break
    return await _make_usable(search, result, explain_absence) if isinstance(result, Found) else result


def _strategies(search: Search, waited: float) -> Sequence[Strategy]:
    if search.step.optional:
        return (relocation.by_fingerprint,)
    # If the target is there but ambiguous, a person must choose, and exploring would not help.
    if _log_in_page(search):
        return [one for one in IMMEDIATE if one is not rehearsed.if_translated]
    if search.miss and search.miss.kind == "ambiguous":
        return IMMEDIATE
    knows_route = any(variant.route for variant in search.node.variants)
    explores = waited >= search.reader.timeouts.before_exploring or knows_route or search.moves
    return (*IMMEDIATE, *EXPLORING) if explores else IMMEDIATE


async def _is_usable(search: Search, found: Found) -> bool:
    return not _is_locked(search, found.element) and await _is_reachable(search, found.element)


def _is_locked(search: Search, element: LiveElement) -> bool:
    """A field for a date may take no typing because it has a calendar."""
    action = bind(search.step.action, search.page.values)
    return element.disabled or (element.readonly and isinstance(action, Fill) and not is_date(action.value, element))


async def _is_reachable(search: Search, element: LiveElement) -> bool:
    if search.query.need == "read" or element.role == "file" or element.attributes.get("type") == "code":
        return True
    reach = await search.reader.reach(element)
    # The keyboard reaches a field under its own floating label, but a dialog must be closed first.
    by_keyboard = search.step.action.do in ("fill", "press") or element.tag == "select"
    return reach.clear or (by_keyboard and (reach.pop_up or not reach.floats))


async def _make_usable(search: Search, found: Found, explain_absence: Explain) -> Proposal:
    """Closes what covers the target, or unlocks it."""
    element = found.element
    if not await _is_reachable(search, element):
        search.obstacle = Stop("target-gone", f"{describe_element(element)}, but something covers it")
        if await stored.own_moves(search):
            return PageChanged()
        search.reads_everything = True
        await search.settle()
        if (reach := await search.reader.reach(element)).clear:
            return PageChanged()
        _stop_if_blocked(search, explain_absence)
        if reach.pop_up and await overlay.close_pop_up(search, element):
            return PageChanged()
        if reach.floats and await overlay.dismiss(search, reach.layer, element):
            return PageChanged()
        # A fixed bar may always cover a list's last row. The keyboard still reaches a checkbox there.
        return found if reach.bar and search.query.need == "tick" and element.role == "checkbox" else None
    if element.role in FIELDS and search.query.need != "read" and _is_locked(search, element):
        search.obstacle = Stop("value-not-accepted", f"{describe_element(element)}, but it is locked")
        if await stored.own_moves(search):
            return PageChanged()
        now = (await search.settle()).by_ref(element.ref)
        unlocked = now is None or not (now.disabled or now.readonly)
        return PageChanged() if unlocked or await reveal.unlock(search, element) else None
    return found


def _stop_if_blocked(search: Search, explain_absence: Explain) -> None:
    snapshot, tree, status = search.snapshot, search.query.tree, search.reader.window.status
    if stop := blockers.bot_check(snapshot, tree) or blockers.outage(snapshot, tree, status) or explain_absence():
        raise stop


def _refuse_look_alike(search: Search, element: LiveElement) -> None:
    """A bot check, an outage page or a log-in page can have a field or a button just like the target."""
    if search.page.has_taught_heading or element.role == "link" or search.query.record_picked:
        return
    snapshot, tree = search.snapshot.replace(notes=(), elements=()), search.query.tree
    stop = blockers.bot_check(snapshot, tree) or blockers.outage(snapshot, tree, 0)
    if stop := stop or (None if _expects_log_in(search) else blockers.log_in(snapshot, tree, 0)):
        raise stop


def _expects_log_in(search: Search) -> bool:
    nearby = (search.query.element, *search.query.tree.form)
    has_password = any(one.attributes.get("type") == "password" for one in nearby)
    return has_password or next_page.permit_for(search).effect == "session" or "@login" in search.query.context


def _log_in_page(search: Search) -> Stop | None:
    """The stop, if the site asks for a log-in or a second factor where none was taught."""
    if _expects_log_in(search):
        return None
    taught = search.query.element.title + search.query.tree.heading
    asked = None if mentions(taught, "one_time") else blockers.second_factor(search.snapshot)
    return blockers.log_in(search.snapshot, search.query.tree, search.reader.window.status) or asked


def _why_not_found(search: Search) -> Stop:
    if stop := _log_in_page(search) or search.obstacle or search.refusal:
        return stop
    if search.way:
        return Stop(
            "target-gone",
            "nothing like what a rehearsal has just found on this page, so the page may differ from load to load",
        )
    if (status := search.reader.window.status) >= 400 and status not in (404, 410):
        return Stop("site-refused", f"the site answered with HTTP {status}")
    miss = search.miss
    stop = Stop(miss.kind, miss.found, nearest=miss.nearest) if miss else Stop("target-gone", "nothing like it")
    stop.about_values = stop.kind == "target-gone" and lacks_only_the_value(search)
    if stop.about_values and search.query.named:
        stop.found = f"nothing called '{', '.join(search.query.named)}'"
    stop.found += f"; {search.rehearsal}" * bool(search.rehearsal)
    return stop


def lacks_only_the_value(search: Search) -> bool:
    """Whether this is the taught list, and it merely has no entry for this run's value."""
    query, elements = search.query, search.snapshot.elements
    if not (query.row or query.named) or not search.page.has_taught_heading:
        return False
    return not any(query.fits(one) and in_row(query, one) and name_has_values(query, one) for one in elements)
