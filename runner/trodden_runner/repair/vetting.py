"""What a runner checks for itself before it acts on a stranger's word."""

from collections.abc import Collection
from typing import Literal
from urllib.parse import urljoin

from trodden_runner.ports import Hint
from trodden_runner.repair.harmless import is_harmless, label_of, leaves_page
from trodden_runner.repair.scene import Scene
from trodden_taskgraph.format import gaps
from trodden_taskgraph.format.base import names_in
from trodden_taskgraph.format.site import ids_in
from trodden_taskgraph.format.step import Move, RequestShape
from trodden_taskgraph.match.query import PRESSED
from trodden_taskgraph.match.relocate import Match, equivalent
from trodden_taskgraph.match.vetoes import FINAL, veto
from trodden_taskgraph.snapshot import LiveElement
from trodden_taskgraph.text.words import code_words, concepts, ideas

Verdict = Literal["agreed", "on-their-word"]


def allowed_deeds(scene: Scene) -> frozenset[str]:
    """A link on the way may speak of what the task is about, as 'Renewals' does, unless that undoes something."""
    later = (node for _, node in scene.upcoming if node.step.target)
    about = (ideas(f"{node.step.target.name} {node.taught.tree.heading}") for node in later if node.step.target)
    return (scene.query.topic.union(*about) - FINAL) | ideas(scene.query.element.title)


def speaks_of_more(text: str, allowed: Collection[str]) -> bool:
    return bool(concepts(text, "grave").difference(allowed))


def _picks_a_record(scene: Scene, element: LiveElement) -> bool:
    """Whoever shared the repair chose among their records, not this user's."""
    rivals = (one for one in scene.snapshot.elements if one.listed and one.row != element.row)
    if element.listed and any((one.role, one.title) == (element.role, element.title) for one in rivals):
        return True
    new_ids = ids_in(element.attributes.get("href", "")) - ids_in(scene.snapshot.url) - set(scene.values.values())
    return bool(new_ids) and (scene.picked or bool(scene.query.row) or element.content)


def leads_safely(scene: Scene, element: LiveElement, in_own_row: bool) -> bool:
    """Whether pressing it can only show something, on the task's own sites."""
    href, url = element.attributes.get("href", ""), scene.snapshot.url
    if element.state or (not in_own_row and _picks_a_record(scene, element)):
        return False
    if not leaves_page(element, url):
        return is_harmless(element)
    on_site = scene.guard.site.slot_of(urljoin(url, href)) is not None
    return (
        on_site
        and element.role in PRESSED
        and not speaks_of_more(f"{label_of(element)} {code_words(href)}", allowed_deeds(scene))
    )


def may_move(scene: Scene, move: Move, element: LiveElement) -> bool:
    row = scene.step.target.row if scene.step.target else ()
    if move.row not in ((), row) or (scene.filled and leaves_page(element, scene.snapshot.url)):
        return False
    return move.do == "hover" or leads_safely(scene, element, in_own_row=bool(move.row))


def can_be_held_to(shape: RequestShape | None) -> bool:
    """A request whose last word was anonymized away is known too little to vouch for anything."""
    return shape is not None and gaps.GAP.findall(shape.path.rstrip("/").rpartition("/")[2]) in ([], ["NUMBER"])


def submits_the_same(scene: Scene, element: LiveElement) -> bool:
    """A form's buttons share its address, and are told apart by their own name and value."""
    taught, keys = scene.query.element, ("name",) if element.tag == "input" else ("name", "value")
    return "name" not in element.attributes or all(
        taught.attributes.get(key) == element.attributes.get(key) for key in keys
    )


def _may_take_their_word(scene: Scene, hint: Hint, element: LiveElement, ambiguous: bool) -> bool:
    step, query = scene.step, scene.query
    if names_in(step.action) & scene.secrets:
        return False
    if hint.vouched:
        return True
    if query.need == "read":
        return False  # what is read may be typed, or acted on, later
    if step.effect == "commit" or step.request:
        return not ambiguous and can_be_held_to(step.request) and submits_the_same(scene, element)
    if query.need in ("press", "any"):
        return leads_safely(scene, element, in_own_row=bool(query.row or query.named))
    # The site knows a field by its name, and a choice by its value too. With those changed, it may be any other.
    keys = ("name", "value") if query.need == "tick" else ("name",)
    same_field = all(query.element.attributes.get(key) == element.attributes.get(key) for key in keys)
    return same_field and (bool(query.row) or not (ambiguous and element.listed))


def judge_target(scene: Scene, hint: Hint, element: LiveElement) -> Verdict | None:
    """The vetoes are those of the step as this user approved it, whoever has approved the repair."""
    if not scene.query.fits(element) or element not in scene.visible() or veto(scene.query, element):
        return None
    own = scene.match()
    if isinstance(own, Match):
        return "agreed" if own.element.ref == element.ref or equivalent(own.element, element) else None
    return "on-their-word" if _may_take_their_word(scene, hint, element, own.kind == "ambiguous") else None
