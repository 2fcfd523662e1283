"""Tries other people's repairs. Each is only a hint: the variant that is stored is what this runner then sees."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from trodden_runner.browser.errors import PageError
from trodden_runner.ports import Hint
from trodden_runner.repair import vetting
from trodden_runner.repair.proposals import Found, PageChanged, Proposal
from trodden_runner.repair.search import HintProgress, Search
from trodden_runner.repair.strategies import order, overlay, relocation
from trodden_runner.traffic.guard import Permit
from trodden_taskgraph.format.step import Move
from trodden_taskgraph.match.relocate import Match
from trodden_taskgraph.snapshot import LiveElement

MOST_MOVES = 8


def _target_of(search: Search, hint: Hint) -> Found | None:
    target, meaning = hint.variant.target, search.step.target
    element = search.find_other_element(target.element, meaning.row) if target and meaning else None
    if element is None or not vetting.may_be_target(search, hint, element):
        return None
    own = search.match()
    if isinstance(own, Match):
        return replace(relocation.found(own), source="crowd", hint=hint)
    reason = (
        "its owner has approved this repair" if hint.vouched else "others have found it here, and nothing vetoes it"
    )
    return Found(element, reason, None, 0.0, source="crowd", hint=hint, unverified=not hint.vouched)


def _next_move(search: Search, hint: Hint, start: int) -> tuple[int, Move, LiveElement] | None:
    """The first of its remaining moves that the page offers: a menu may be open already."""
    for index, move in list(enumerate(hint.variant.moves[:MOST_MOVES]))[start:]:
        element = search.find_other_element(move.target.element, move.row) if move.target else None
        if element and not element.expanded:
            return (index, move, element) if vetting.may_move(search, move, element) else None
    return None


async def _make_next_move(search: Search, progress: HintProgress) -> Proposal:
    if not (entry := _next_move(search, progress.hint, progress.next_move)):
        return None
    index, move, element = entry
    if move.do == "click" and not (reach := await search.reader.reach(element)).clear:
        return PageChanged() if reach.floats and await overlay.dismiss(search, reach.layer, element) else None
    url, progress.next_move = search.snapshot.url, index + 1
    made = await search.move(move.do, element, permit=Permit(strict=True, same_site=True), row=move.row)
    progress.pages += search.snapshot.url != url
    return PageChanged() if made else None


async def _turn_back(search: Search, progress: HintProgress) -> Proposal:
    search.progress = None
    search.hints_tried[progress.hint.id] = "failed" if progress.next_move else "unused"
    if not progress.pages:
        return PageChanged()
    del search.moves[progress.moves_before :]
    for _ in range(progress.pages):
        with suppress(PageError):
            await search.reader.window.navigate("back")
        await search.settle()
    return PageChanged()


async def follow_hints(search: Search) -> Proposal:
    if progress := search.progress:
        if result := await _make_next_move(search, progress) or _target_of(search, progress.hint):
            return result
        search.miss = None
        # The hint's moves may have done what the step did, so that the step is not needed.
        return (
            None
            if isinstance(search.match(), Match)
            else await order.dropped(search) or await _turn_back(search, progress)
        )
    hints: Sequence[Hint] = [one for one in await search.hints() if one.id not in search.hints_tried]
    if found := next(filter(None, (_target_of(search, hint) for hint in hints)), None):
        return found
    # A hint's moves are not followed if this runner can find the target on this page by itself.
    if hints and not isinstance(search.match(), Match):
        for hint in hints:
            if _next_move(search, hint, 0):
                search.progress = HintProgress(hint, len(search.moves))
                return PageChanged()
    return None
