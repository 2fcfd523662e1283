"""Opens the menu, fold or tab that the target has moved into, or unlocks it."""

import math

from trodden_runner.browser.errors import PageError
from trodden_runner.repair.harmless import is_harmless, label_of, leaves_page
from trodden_runner.repair.proposals import PageChanged, Proposal
from trodden_runner.repair.search import Search
from trodden_taskgraph.language import concepts, ideas, mentions, names_opener
from trodden_taskgraph.match.query import FIELDS
from trodden_taskgraph.match.relocate import Match
from trodden_taskgraph.match.rows import in_row
from trodden_taskgraph.match.similarity import text_similarity
from trodden_taskgraph.match.vetoes import veto
from trodden_taskgraph.page.diff import same_name_elements
from trodden_taskgraph.snapshot import LiveElement

MOST_OPENERS = 8
ELLIPSES = frozenset({"⋯", "…", "...", "⋮", "•••", "···", "☰", "▾", "▼"})


def _opens_something(element: LiveElement) -> bool:
    if element.expanded is not None:
        return not element.expanded
    opens = len(element.title) < 40 and names_opener(label_of(element))
    return opens or element.title in ELLIPSES


def _shown(search: Search) -> set[str]:
    return {one.ref for one in search.snapshot.elements if one.shown}


def _distance(one: LiveElement, other: tuple[int, ...]) -> float:
    return math.dist(one.box[:2], other[:2])


def _hidden_target(search: Search) -> LiveElement | None:
    unseen = [one for one in search.snapshot.elements if not one.shown]
    named = [one for one in same_name_elements(search.query, unseen) if not veto(search.query, one)]
    result = search.match(named or unseen)
    return result.element if isinstance(result, Match) else named[0] if named else None


async def uncover(search: Search) -> Proposal:
    """Opens whatever hides a target that is in the page."""
    target = _hidden_target(search)
    if target is None:
        return None
    try:
        openers = await search.reader.openers(target)
    except PageError:
        return None
    stated = [one for one in openers.click if is_harmless(one) and not one.expanded]
    near = [one for one in openers.near if is_harmless(one) and (_opens_something(one) or one.expanded is None)]
    # An unmarked neighbour is tried last, and only if its label names no action of its own.
    likely = [one for one in near if _opens_something(one)]
    unmarked = [one for one in near if not concepts(label_of(one), "actions", "submit") - {"@view", "@edit"}][:2]
    local = [one for one in (*likely, *unmarked) if not leaves_page(one, search.snapshot.url)]
    options = [
        *(("click", one) for one in stated),
        *(("hover", one) for one in openers.hover),
        *(("click", one) for one in local),
    ]
    for do, opener in options:
        if not search.untried(do, [opener]):
            continue
        before = _shown(search)
        is_guess = do == "click" and opener not in stated and not _opens_something(opener)
        if await (search.probe(opener) if is_guess else search.move("click" if do == "click" else "hover", opener)):
            if any(one.shown and one.ref not in before for one in search.snapshot.elements):
                return PageChanged()
            search.moves.pop()
    return None


def _worth_opening(search: Search) -> list[LiveElement]:
    query, snapshot = search.query, search.snapshot
    about = query.topic | ideas(" ".join(query.element.section))
    openers = [
        one for one in search.untried("click", snapshot.elements)
        if is_harmless(one) and not leaves_page(one, snapshot.url)
        and (_opens_something(one) or (query.element.role in FIELDS and "@edit" in ideas(label_of(one))))
    ]  # fmt: skip
    if query.row:
        return [one for one in openers if in_row(query, one)]
    # Without a row to go by, one row's menu is as wrong as another's.
    rows = {one.row for one in openers if one.listed}
    twins = [
        one
        for one in openers
        if one.listed and len(rows) > 1 and sum(other.title == one.title for other in openers) > 1
    ]
    near = search.filled[-1].box if search.filled else query.element.box

    def unlikelihood(one: LiveElement) -> tuple[bool, bool, bool, float]:
        akin = bool(ideas(one.title) & about) or text_similarity(one.title, query.element.title) > 0.5
        return (
            not akin and "@edit" not in ideas(one.title),
            (one.region or "main") != (query.element.region or "main"),
            not mentions(label_of(one), "more"),
            _distance(one, near),
        )

    return sorted((one for one in openers if one not in twins), key=unlikelihood)


async def explore(search: Search) -> Proposal:
    """Opens menus one by one, since a menu may add the target to the page only once it is open."""
    return PageChanged() if search.once("explore") and await _explore(search, _worth_opening(search), depth=2) else None


async def _explore(search: Search, openers: list[LiveElement], depth: int) -> bool:
    for planned in openers[:MOST_OPENERS]:
        opener = search.snapshot.again(planned)
        before = _shown(search)
        document, kept = search.snapshot.document, len(search.moves)
        if not (opener and is_harmless(opener) and await search.move("click", opener)):
            continue
        new = [one for one in search.snapshot.elements if one.shown and one.ref not in before]
        if search.snapshot.document == document:
            search.inherited = {**search.inherited, **dict.fromkeys((one.ref for one in new), opener)}
            await search.read_page()
        new = [one for one in search.snapshot.elements if one.shown and one.ref not in before]
        if isinstance(search.match(new), Match):
            return True
        deeper = [
            one
            for one in new
            if is_harmless(one) and _opens_something(one) and not leaves_page(one, search.snapshot.url)
        ]
        if depth > 1 and await _explore(search, deeper[:3], depth - 1):
            return True
        if new and opener.role != "tab":
            await _close(search, opener, {one.ref for one in new})
        elif not new and (now := search.snapshot.again(opener)) and len(_shown(search)) < len(before):
            await search.move("click", now)  # it was open, and the way to the target may be inside
        del search.moves[kept:]
    return False


async def _close(search: Search, opener: LiveElement, shown: set[str]) -> None:
    """Closes a menu again: left open, it could cover the next control or offer a look-alike."""

    def still_open() -> list[LiveElement]:
        return [one for one in search.snapshot.elements if one.shown and one.ref in shown]

    if any(one.region in ("menu", "dialog") or one.layer for one in still_open()):
        await search.move("escape")
    if still_open() and (now := search.snapshot.by_ref(opener.ref)) and is_harmless(now):
        await search.move("click", now)


async def unlock(search: Search, target: LiveElement) -> bool:
    """Unlocks a field that is read-only until it, or an 'Edit' button, is clicked."""
    if target.readonly and not target.disabled and search.untried("click", [target]):
        return await search.move("click", target)
    keys = [
        one for one in search.untried("click", search.snapshot.elements)
        if is_harmless(one) and "@edit" in ideas(label_of(one)) and not leaves_page(one, search.snapshot.url)
    ]  # fmt: skip
    keys.sort(key=lambda one: -one.closeness(target))
    return bool(keys) and search.once(f"unlock {target.ref}") and await search.move("click", keys[0])
