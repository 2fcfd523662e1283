"""Asks for a rehearsal, and afterwards does a step as the rehearsal did it."""

from dataclasses import replace

from trodden_runner.repair.proposals import Found, PageChanged, Proposal, Skip, Way
from trodden_runner.repair.search import Search
from trodden_runner.repair.strategies import overlay
from trodden_taskgraph.match.rows import in_row


async def rehearse(search: Search) -> Proposal:
    if search.rehearse is None or search.obstacle or not search.once("rehearsal"):
        return None
    return await search.rehearse(search)


async def if_translated(search: Search) -> Proposal:
    """On a page in another language, the taught label is not going to appear, however long it is waited for."""
    query = search.query
    is_on_other_page = query.row and not any(in_row(query, one) for one in search.snapshot.elements)
    return await rehearse(search) if search.page.translated and not is_on_other_page else None


async def follow(search: Search, way: Way) -> Proposal:
    for place, (do, planned) in enumerate(way.moves):
        if (key := f"rehearsed move {place}") in search.tried:
            continue
        if (element := search.snapshot.same_as(planned)) is None or not element.shown:
            return None
        search.tried.add(key)
        await overlay.clear_way_to(search, element)
        row = None if search.query.row and search.query.element.listed and element.listed else ()
        return PageChanged() if await search.move(do, element, row=row) else None
    if way.target is None:
        return Skip(way.reason)
    if (element := search.snapshot.same_as(way.target)) is None or not (element.shown or element.role == "file"):
        return None
    found = Found(element, way.reason, evidence="rehearsal", unverified=True, source=way.source, hint=way.hint)
    stored = search.find_stored()
    if stored and stored.element.ref == element.ref and not way.presets_checked:
        return replace(found, reason=stored.reason if not way.moves else way.reason, variant=stored.variant)
    return replace(found, on_probation=way.guessed)
