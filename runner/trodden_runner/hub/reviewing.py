"""The words that a user's repairs have left without. The user reads them, and may then let them go."""

from dataclasses import dataclass, replace

from trodden_anonymizer.gate.clear import clear_reviewed, impersonal
from trodden_anonymizer.gate.cleared import Cleared
from trodden_anonymizer.gate.repairs import withheld
from trodden_runner.hub.client import Hub
from trodden_runner.hub.offers import link_of
from trodden_runner.hub.privacy import allowed_by, known_for
from trodden_taskgraph import limits
from trodden_taskgraph.api.crowd import Proposal, Proposals
from trodden_taskgraph.errors import BadInput
from trodden_taskgraph.sharing import crowd
from trodden_taskgraph.store.home import Home
from trodden_taskgraph.store.library.links import Link
from trodden_taskgraph.store.library.tasks import Task


@dataclass(frozen=True)
class Review:
    link: Link
    texts: list[str]  # those that would leave
    private: list[str]  # those that hold a typed value or personal data, and cannot
    repairs: Cleared[Proposals] | None


def waiting(home: Home, task: Task) -> Review:
    if (link := link_of(home, task)) is None:
        raise BadInput(f"'{task.name}' is not a shared task, or has been edited since. It has no repair to share.")
    published = allowed_by(link)
    lacking = [
        (Proposal(step=index + 1, variant=variant), texts)
        for index, variant in crowd.own_repairs(task.version)
        if set(texts := withheld(variant, published)) & set(link.withheld)
    ][: limits.REPAIRS_PER_REPORT]
    needed = list(dict.fromkeys(text for _, texts in lacking for text in texts))
    free = impersonal(needed, published, known_for(home, link, task.defaults))
    repairs = tuple(proposal for proposal, texts in lacking if set(texts) & set(free))
    cleared = None
    if repairs:
        cleared = clear_reviewed(Proposals(version=link.version, repairs=repairs), allowed_by(link, free), link.names)
    return Review(link, free, [one for one in needed if one not in free], cleared)


async def share(home: Home, hub: Hub, task: Task, review: Review) -> None:
    if hub.address.url != review.link.hub:
        raise BadInput(f"'{task.name}' belongs to the hub at {review.link.hub}. Set TRODDEN_HUB to that.")
    if review.repairs:
        await hub.propose(review.link.name, review.repairs)
    home.links.set(task.id, replace(home.links.get(task.id) or review.link, withheld=()))
