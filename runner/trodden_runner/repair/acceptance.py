"""The one rule by which a repair is accepted, whoever proposed it.

A person's choice stands. Any other proposal is refused if the page contradicts the step. It is accepted if the page
shows that it means the same, or else if a rehearsal sends the taught request and that request names the action.
"""

from collections.abc import Set
from dataclasses import replace

from trodden_runner.repair.proposals import Found
from trodden_runner.repair.view import PageView
from trodden_taskgraph.contract.operations import names_action
from trodden_taskgraph.contract.stored import contract_of
from trodden_taskgraph.format.base import names_in
from trodden_taskgraph.format.describe import describe_element
from trodden_taskgraph.format.site import local_part
from trodden_taskgraph.format.version import StepNode
from trodden_taskgraph.language import concepts
from trodden_taskgraph.match.justification import RELATED, MatchContext, justify
from trodden_taskgraph.match.query import FIELDS, Query
from trodden_taskgraph.match.rows import name_has_values
from trodden_taskgraph.match.similarity import compare, label_similarity
from trodden_taskgraph.match.vetoes import says_something_else, veto
from trodden_taskgraph.page.outcome import path_shape
from trodden_taskgraph.snapshot import LiveElement
from trodden_taskgraph.stops import Stop
from trodden_taskgraph.text.words import plain


def contradiction(page: PageView, element: LiveElement) -> str | None:
    """Why the page shows that the element is not the step's target. No request can outweigh that."""
    is_jargon = not (
        concepts(element.title, "submit", "actions", "dangerous") or says_something_else(page.query.element, element)
    )
    query = replace(_as_row(page.query, element), unreadable=page.translated or (is_jargon and page.has_taught_heading))
    if objection := veto(query, element):
        return objection.reason
    decides = query.commit or element.role in FIELDS
    if page.translated or not decides or not says_something_else(query.element, element):
        return None
    means_the_same = justify(MatchContext(query, page.snapshot), element, compare(query.element, element))
    return None if means_the_same else "its label says something else"


def _as_row(query: Query, element: LiveElement) -> Query:
    """The value that named the taught link may now name the row or card of a button."""
    if name_has_values(query, element):
        return query
    return replace(query, row=(*query.row, *query.named), named=())


def request_suffices(node: StepNode, element: LiveElement) -> bool:
    """Whether sending the step's request proves that a control does what was taught, whatever its label says."""
    writes = contract_of(node).required
    is_toggle = element.role not in FIELDS and bool(element.state)
    return not is_toggle and (not writes or any(map(names_action, writes)))


def objection(page: PageView, found: Found, secrets: Set[str]) -> Stop | None:
    """Why the proposal is refused, if it is. `secrets` are the names of the run's."""
    is_approved = found.evidence == "person" or (found.variant is not None and found.variant.approved)
    if is_approved or found.evidence == "rehearsal" or found.variant in page.node.variants:
        return None
    why = None if found.evidence == "page" else contradiction(page, found.element)
    if (
        why := why
        or _leads_nowhere(page, found.element)
        or _lacks_evidence(page, found, bool(names_in(page.step.action) & secrets))
    ):
        return Stop("meaning-changed", f"{describe_element(found.element)}, but {why}", nearest=(found.element,))
    return None


def _leads_nowhere(page: PageView, element: LiveElement) -> str | None:
    """A menu's link to the page that is open often has a word in common with that page's own links."""
    was, now = page.query.element.attributes.get("href", ""), element.attributes.get("href", "")
    led_away = was.startswith("/") and path_shape(was) != path_shape(page.node.taught.page.url)
    is_renamed = plain(element.title) != plain(page.query.element.title)
    stays = now.startswith("/") and now == local_part(page.snapshot.url)
    return "it only leads to this page" if led_away and is_renamed and stays and page.has_taught_heading else None


def _lacks_evidence(page: PageView, found: Found, enters_secret: bool) -> str | None:
    """Where the label cannot be read, the markup must say enough, since only the guard checks what follows."""
    taught, element = page.query.element, found.element
    if enters_secret and found.evidence == "owner":
        return "nobody's word is enough for a secret"
    if not taught.title or label_similarity(taught, element) >= RELATED:
        return None
    if enters_secret:
        rivals = (one for one in page.snapshot.elements if one.shown and one.ref != element.ref)
        kind = element.attributes.get("type")
        is_only_one = kind == "password" and all(one.attributes.get("type") != kind for one in rivals)
        same_mark = compare(taught, element).kept("name", "autocomplete", "testid")
        return None if is_only_one or same_mark else "its label cannot be read, and a secret would go into it"
    if page.query.commit and found.on_probation and not request_suffices(page.node, element):
        return "its label cannot be read, and its request does not say what it does"
    return None
