"""Goes on to a form's next page, or past a page that was put in the way."""

from trodden_runner.repair.harmless import leaves_page
from trodden_runner.repair.proposals import PageChanged, Proposal
from trodden_runner.repair.search import Search
from trodden_runner.traffic.guard import Permit
from trodden_taskgraph.language import means_continue, mentions
from trodden_taskgraph.match.query import PRESSED
from trodden_taskgraph.match.vetoes import SIDE_REGIONS
from trodden_taskgraph.page.form_changes import missing_input, unapproved_change
from trodden_taskgraph.snapshot import LiveElement

MOST_PAGES = 4


def _declines(element: LiveElement) -> bool:
    return bool(mentions(element.title, "decline"))


def permit_for(search: Search) -> Permit:
    """The permit for going on: a log-in that was split in two may post its first half, and no other form may."""
    senders = (step for step in (search.step, *(node.step for _, node in search.page.upcoming)) if step.request)
    sender = next(senders, None)
    if sender and sender.effect == "session":
        return Permit("session", strict=True, repeatable=True)
    return Permit(strict=True)


async def go_on(search: Search) -> Proposal:
    query, snapshot = search.query, search.snapshot
    if (
        query.row
        or sum(made.capture is not None and means_continue(made.capture.element.title) for made in search.moves)
        >= MOST_PAGES
    ):
        return None
    controls = [
        one for one in search.untried("click", snapshot.elements)
        if one.role in PRESSED and one.shown and not one.disabled and one.region not in SIDE_REGIONS
        and one.attributes.get("rel") != "next"
    ]  # fmt: skip
    # On an offer, 'Continue' accepts it and 'No thanks' is the way on.
    ways = [one for one in controls if _declines(one)] or [one for one in controls if means_continue(one.title)]
    if search.filled:
        ways = [one for one in ways if one.shares_form(search.filled[-1])] or ways
    if len({one.title for one in ways}) != 1:
        return None
    way, filled = ways[0], {one.ref for one in search.filled}
    planned = [one for _, node in search.page.upcoming[:1] for one in [node.taught.target] if one]
    if any(target.element.title == way.title for target in planned) and not leaves_page(way, snapshot.url):
        return None  # that is the task's own next step; taking it early would pass this one by
    if not _declines(way):
        # The terms that count are those of the commit that this form leads to.
        commit = next(
            (
                node
                for node in (search.node, *(node for _, node in search.page.upcoming))
                if node.step.effect == "commit" and node.step.target
            ),
            search.node,
        )
        taught = search.page.query_for(commit.taught, commit.step)
        if stop := missing_input(taught, snapshot, way, filled) or unapproved_change(taught, snapshot, way, filled):
            raise stop
    return PageChanged() if await search.move("click", way, permit=permit_for(search)) else None
