"""Goes on to a form's next page, or past a page that was put in the way."""

from trodden_runner.repair.harmless import leaves_page
from trodden_runner.repair.scene import Moved, Result, Scene
from trodden_runner.traffic.guard import Permit
from trodden_taskgraph.match.query import PRESSED
from trodden_taskgraph.match.vetoes import SIDELINES
from trodden_taskgraph.page.form_changes import missing_input, unapproved_change
from trodden_taskgraph.snapshot import LiveElement
from trodden_taskgraph.text.words import means_continue, mentions

MOST_PAGES = 4
DECLINING = ("no thank", "not now", "later", "skip")


def _declines(element: LiveElement) -> bool:
    return any(way in DECLINING for way in mentions(element.title, "dismiss"))


def permit_for(scene: Scene) -> Permit:
    """A log-in that was split in two may post its first half; any other form's next page must need no write."""
    senders = (step for step in (scene.step, *(node.step for _, node in scene.upcoming)) if step.request)
    sender = next(senders, None)
    return Permit(sender if sender and sender.effect == "session" else None, wary=True)


async def next_page(scene: Scene) -> Result:
    query, snapshot = scene.query, scene.snapshot
    if (
        query.row
        or sum(made.capture is not None and means_continue(made.capture.element.title) for made in scene.moves)
        >= MOST_PAGES
    ):
        return None
    controls = [
        one for one in scene.untried("click", snapshot.elements)
        if one.role in PRESSED and one.shown and not one.disabled and one.region not in SIDELINES
        and one.attributes.get("rel") != "next"
    ]  # fmt: skip
    # On an offer, 'Continue' accepts it and 'No thanks' is the way on.
    ways = [one for one in controls if _declines(one)] or [one for one in controls if means_continue(one.title)]
    if scene.filled:
        ways = [one for one in ways if one.shares_form(scene.filled[-1])] or ways
    if len({one.title for one in ways}) != 1:
        return None
    way, filled = ways[0], {one.ref for one in scene.filled}
    planned = [one for _, node in scene.upcoming[:1] for one in [node.taught.target] if one]
    if any(target.element.title == way.title for target in planned) and not leaves_page(way, snapshot.url):
        return None  # that is the task's own next step; taking it early would pass this one by
    if not _declines(way):
        # The terms that count are those of the commit that this form leads to.
        commit = next(
            (
                node
                for node in (scene.node, *(node for _, node in scene.upcoming))
                if node.step.effect == "commit" and node.step.target
            ),
            scene.node,
        )
        taught = scene.query_for(commit.taught, commit.step)
        if stop := missing_input(taught, snapshot, way, filled) or unapproved_change(taught, snapshot, way, filled):
            raise stop
    return Moved.ON if await scene.move("click", way, permit=permit_for(scene)) else None
