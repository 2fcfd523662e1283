"""Other people's repairs. Each is only a hint: the variant that is stored is what this runner then sees.

One that this runner's own matching does not bear out is left to a rehearsal, unless a trusted owner has approved it.
"""

from dataclasses import replace

from trodden_runner.ports import Hint
from trodden_runner.repair.proposals import Found, Proposal
from trodden_runner.repair.search import Search
from trodden_runner.repair.strategies import relocation, stored
from trodden_taskgraph.match.relocate import Match, equivalent
from trodden_taskgraph.page.hints import find_hinted


def _target_of(search: Search, hint: Hint) -> Found | None:
    target, meaning = hint.variant.target, search.step.target
    element = None
    if target and meaning:
        element = find_hinted(target.element, meaning.row, search.page.values, search.snapshot)
    if element is None or not search.query.fits(element) or element not in search.candidates():
        return None
    if isinstance(own := search.match(), Match):
        agrees = own.element.ref == element.ref or equivalent(own.element, element)
        return replace(relocation.found(own), source="crowd", hint=hint) if agrees else None
    found = Found(element, "its owner has approved this repair", evidence="owner", source="crowd", hint=hint)
    return found if hint.vouched else None


async def follow_hints(search: Search) -> Proposal:
    hints = await search.hints()
    if found := next(filter(None, (_target_of(search, hint) for hint in hints)), None):
        return found
    if isinstance(search.match(), Match):
        return None
    return await stored.replay_moves(search, [one.variant for one in hints if one.vouched])
