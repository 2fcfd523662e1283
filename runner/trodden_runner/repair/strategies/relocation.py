"""Finds the target again by its fingerprint."""

from dataclasses import replace

from trodden_runner.repair.proposals import Found, Proposal
from trodden_runner.repair.search import Search
from trodden_taskgraph.match.relocate import Match
from trodden_taskgraph.match.similarity import label_similarity
from trodden_taskgraph.page.diff import same_name_elements


def found(match: Match) -> Found:
    why = match.justification
    return Found(match.element, why.reason, confidence=match.confidence, on_probation=why.on_probation)


async def by_fingerprint_unless_hidden(search: Search) -> Proposal:
    """Matches by fingerprint. If a hidden element has the taught name, only an almost equal name is accepted."""
    result = await by_fingerprint(search)
    hidden = [one for one in same_name_elements(search.query, search.snapshot.elements) if not one.shown]
    if isinstance(result, Found) and hidden and label_similarity(search.query.element, result.element) < 0.9:
        return None
    return result


async def by_fingerprint(search: Search) -> Proposal:
    result = search.match()
    if isinstance(result, Match):
        return found(result)
    search.miss = result
    return None


async def among_plain_elements(search: Search) -> Proposal:
    """A button may have become a bare element with a listener, which nothing marks as clickable."""
    query = search.query
    if query.need != "press" or not query.element.title or not search.once("plain elements"):
        return None
    snapshot = await search.reader.read_page(content="span", notes=True)
    plain = [one for one in snapshot.elements if one.role == "text" and one.shown and one.tag in ("div", "span", "li")]
    named = [one for one in plain if one.attributes and label_similarity(query.element, one) >= 0.95]
    result = search.match(named, replace(query, need="any"))
    if not isinstance(result, Match):
        return None
    search.use(snapshot)
    return replace(found(result), on_probation=True)
