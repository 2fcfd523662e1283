"""The one rule by which a repair is accepted, whoever proposed it.

A person's choice stands. Any other proposal is refused if the page contradicts the step. It is accepted if the page
shows that it means the same, or else if a rehearsal sends the taught request and that request names the action.
"""

from dataclasses import replace

from trodden_runner.repair.proposals import Found
from trodden_runner.repair.view import PageView
from trodden_taskgraph.contract.operations import names_action
from trodden_taskgraph.contract.stored import contract_of
from trodden_taskgraph.format.describe import describe_element
from trodden_taskgraph.format.version import StepNode
from trodden_taskgraph.match.justification import RELATED, MatchContext, justify
from trodden_taskgraph.match.query import FIELDS, Query
from trodden_taskgraph.match.rows import name_has_values
from trodden_taskgraph.match.similarity import compare, label_similarity
from trodden_taskgraph.match.vetoes import says_something_else, veto
from trodden_taskgraph.snapshot import LiveElement
from trodden_taskgraph.stops import Stop
from trodden_taskgraph.text.words import is_understood


def contradiction(page: PageView, element: LiveElement) -> str | None:
    """Why the page shows that the element is not the step's target. No request can outweigh that."""
    is_jargon = not (is_understood(element.title) or says_something_else(page.query.element, element))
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


def objection(page: PageView, found: Found) -> Stop | None:
    """Why the proposal is refused, if it is."""
    query, element = page.query, found.element
    if found.evidence in ("person", "rehearsal") or found.variant in page.node.variants:
        return None
    approved = found.variant is not None and found.variant.approved
    if not approved and found.evidence != "page" and (why := contradiction(page, element)):
        return Stop("meaning-changed", f"{describe_element(element)}, but {why}", nearest=(element,))
    unread = found.on_probation and bool(query.element.title) and label_similarity(query.element, element) < RELATED
    if query.commit and unread and not approved and not request_suffices(page.node, element):
        said = f"{describe_element(element)}, whose label cannot be read, and whose request does not say what it does"
        return Stop("meaning-changed", said, nearest=(element,))
    return None
