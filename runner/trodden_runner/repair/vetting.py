"""What a runner checks for itself before it follows the crowd's or a model's proposal."""

from collections.abc import Collection
from urllib.parse import urljoin

from trodden_runner.ports import Hint
from trodden_runner.repair.harmless import is_harmless, label_of, leaves_page
from trodden_runner.repair.search import Search
from trodden_taskgraph.format import gaps
from trodden_taskgraph.format.base import names_in
from trodden_taskgraph.format.site import ids_in
from trodden_taskgraph.format.step import Move, RequestShape
from trodden_taskgraph.match.query import PRESSED
from trodden_taskgraph.match.relocate import Match, equivalent
from trodden_taskgraph.match.vetoes import FINAL_ACTIONS, veto
from trodden_taskgraph.snapshot import LiveElement
from trodden_taskgraph.text.words import code_words, concepts, ideas


def allowed_concepts(search: Search) -> frozenset[str]:
    """The actions that a link on the way may name: those of the task itself, unless they cannot be undone."""
    later = (node for _, node in search.page.upcoming if node.step.target)
    about = (ideas(f"{node.step.target.name} {node.taught.tree.heading}") for node in later if node.step.target)
    return (search.query.topic.union(*about) - FINAL_ACTIONS) | ideas(search.query.element.title)


def names_other_action(text: str, allowed: Collection[str]) -> bool:
    return bool(concepts(text, "dangerous").difference(allowed))


def _picks_a_record(search: Search, element: LiveElement) -> bool:
    """Whether the element selects one record of several. Whoever shared the repair had other records."""
    rivals = (one for one in search.snapshot.elements if one.listed and one.row != element.row)
    if element.listed and any((one.role, one.title) == (element.role, element.title) for one in rivals):
        return True
    new_ids = (
        ids_in(element.attributes.get("href", "")) - ids_in(search.snapshot.url) - set(search.page.values.values())
    )
    return bool(new_ids) and (search.page.record_picked or bool(search.query.row) or element.content)


def leads_safely(search: Search, element: LiveElement, in_own_row: bool) -> bool:
    """Whether pressing it can only show something, on the task's own sites."""
    href, url = element.attributes.get("href", ""), search.snapshot.url
    if element.state or (not in_own_row and _picks_a_record(search, element)):
        return False
    if not leaves_page(element, url):
        return is_harmless(element)
    on_site = search.guard.site.slot_of(urljoin(url, href)) is not None
    return (
        on_site
        and element.role in PRESSED
        and not names_other_action(f"{label_of(element)} {code_words(href)}", allowed_concepts(search))
    )


def may_move(search: Search, move: Move, element: LiveElement) -> bool:
    row = search.step.target.row if search.step.target else ()
    if move.row not in ((), row) or (search.filled and leaves_page(element, search.snapshot.url)):
        return False
    return move.do == "hover" or leads_safely(search, element, in_own_row=bool(move.row))


def is_recognizable(shape: RequestShape | None) -> bool:
    """Whether the guard could recognize this request. It cannot if the last word of its path was anonymized."""
    return shape is not None and gaps.GAP.findall(shape.path.rstrip("/").rpartition("/")[2]) in ([], ["NUMBER"])


def submits_the_same(search: Search, element: LiveElement) -> bool:
    """A form's buttons share its address, and are told apart by their own name and value."""
    taught, keys = search.query.element, ("name",) if element.tag == "input" else ("name", "value")
    return "name" not in element.attributes or all(
        taught.attributes.get(key) == element.attributes.get(key) for key in keys
    )


def _may_go_unverified(search: Search, hint: Hint, element: LiveElement, ambiguous: bool) -> bool:
    step, query = search.step, search.query
    if names_in(step.action) & search.guard.secrets.names:
        return False
    if hint.vouched:
        return True
    if query.need == "read":
        return False  # what is read may be typed, or acted on, later
    if step.effect == "commit" or step.request:
        return not ambiguous and is_recognizable(step.request) and submits_the_same(search, element)
    if query.need in ("press", "any"):
        return leads_safely(search, element, in_own_row=bool(query.row or query.named))
    # The site knows a field by its name, and a choice by its value too. With those changed, it may be any other.
    keys = ("name", "value") if query.need == "tick" else ("name",)
    same_field = all(query.element.attributes.get(key) == element.attributes.get(key) for key in keys)
    return same_field and (bool(query.row) or not (ambiguous and element.listed))


def may_be_target(search: Search, hint: Hint, element: LiveElement) -> bool:
    """Whether a hint's element is acceptable. It is judged against the step as this user approved it."""
    if not search.query.fits(element) or element not in search.candidates() or veto(search.query, element):
        return False
    own = search.match()
    if isinstance(own, Match):
        return own.element.ref == element.ref or equivalent(own.element, element)
    return _may_go_unverified(search, hint, element, own.kind == "ambiguous")
