"""Tries the variants that have worked before, in this task or in another that shares the step."""

from collections.abc import Sequence
from dataclasses import replace

from trodden_runner.repair.proposals import PageChanged, Proposal
from trodden_runner.repair.search import Search
from trodden_runner.repair.strategies.next_page import permit_for
from trodden_runner.traffic.guard import Permit
from trodden_taskgraph.format.step import Variant


async def replay_moves(search: Search, variants: Sequence[Variant]) -> Proposal:
    """Makes the next stored move. One whose element is absent, as a banner may be, is skipped."""
    for variant in reversed(variants):
        for move in variant.moves:
            if any(made.known == move for made in search.moves):
                continue
            if move.target is None:
                if search.reads_everything and await search.move("escape", known=move):
                    return PageChanged()
                continue
            element = search.find_other_element(move.target.element, move.row)
            if element and not element.expanded and search.untried(move.do, [element]):
                permit = permit_for(search) if element.submits else Permit(strict=True, same_site=True)
                if await search.move(move.do, element, known=move, permit=permit):
                    return PageChanged()
    return None


async def own_moves(search: Search) -> Proposal:
    return await replay_moves(search, search.node.variants)


async def shared_variants(search: Search) -> Proposal:
    variants = [one for one in search.shared() if one.target and not one.route and one not in search.node.variants]
    found = search.find_stored(variants)
    if found:
        return replace(found, reason="another task that shares this step has found it")
    return await replay_moves(search, variants)
