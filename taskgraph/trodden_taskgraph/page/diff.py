"""Compares a page with what a step was taught on, and says whether the difference matters."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from trodden_taskgraph.format.describe import describe_element
from trodden_taskgraph.format.page import Element
from trodden_taskgraph.match.query import Query
from trodden_taskgraph.match.records import by_name
from trodden_taskgraph.match.relocate import Ranked, clear_winner
from trodden_taskgraph.match.rows import in_row
from trodden_taskgraph.match.similarity import compare
from trodden_taskgraph.match.vetoes import differs_by_badge, veto
from trodden_taskgraph.snapshot import LiveElement, Snapshot
from trodden_taskgraph.text.words import plain, steady

MOST_TWINS = 200  # among more elements of one name, only an unchanged position identifies the target


@dataclass(frozen=True)
class Change:
    level: Literal["none", "insignificant", "significant"]
    reason: str
    element: LiveElement | None = None  # the target, if the stored step can still be followed


def can_be_seen(query: Query, candidate: LiveElement) -> bool:
    """Whether the candidate is as visible as the target was when taught. A file input may be hidden."""
    if query.need == "file" and candidate.role == "file":
        return True
    return not candidate.hidden and (not candidate.faint or query.element.faint)


def _same_name(query: Query, candidate: Element) -> bool:
    taught = query.element
    if query.need == "read":
        same_label = steady(taught.label) == steady(candidate.label) and taught.tag == candidate.tag
        classes = [set(one.attributes.get("class", "").split()) for one in (taught, candidate)]
        if query.reads_list and classes[0] and not classes[0] & classes[1] and not _same_marks(taught, candidate):
            return False  # many elements stand after one text, and most of them hold no rows
        return same_label and (bool(taught.label) or _same_marks(taught, candidate) or bool(query.row))
    if taught.title and any(form(taught.title) == form(candidate.title) for form in (plain, steady)):
        return True
    if differs_by_badge(query, candidate):
        return True
    if taught.title or candidate.title:
        # The text beside a field comes and goes with the layout; its placeholder is its own.
        return bool(taught.name) and taught.name == candidate.name and not (taught.label and candidate.label)
    return _same_marks(taught, candidate) or bool(query.row)


def _same_marks(taught: Element, candidate: Element) -> bool:
    """Compares unlabelled elements: they need the same icon, and a distinctive attribute or their place in common."""
    ours, theirs = taught.attributes, candidate.attributes
    if ours.get("icon") != theirs.get("icon"):
        return False
    if any(key in ours and ours[key] == theirs.get(key) for key in ("name", "testid", "id", "href", "icon")):
        return True
    unmarked = not ours.keys() & {"name", "testid", "href"} and ours.get("class") == theirs.get("class")
    return unmarked and ("class" in ours or taught.path == candidate.path or taught.role in ("table", "list"))


def same_name_elements(query: Query, candidates: Sequence[LiveElement]) -> list[LiveElement]:
    """Returns the elements with the taught role and name in the right row, visible or not."""
    role = query.element.role
    return [one for one in candidates if one.role == role and _same_name(query, one) and in_row(query, one)]


def diff(query: Query, snapshot: Snapshot) -> Change:
    change = _by_label(query, snapshot)
    name = query.element.attributes.get("name")
    unmatched = change.element is None or change.element.attributes.get("name") != name
    if unmatched and (field := by_name(query, snapshot)):
        return Change("insignificant", "it is the same field of the same form; only the data around it changed", field)
    return change


def _by_label(query: Query, snapshot: Snapshot) -> Change:
    taught = query.element
    named = same_name_elements(query, snapshot.elements)
    visible = [one for one in named if can_be_seen(query, one) and bool(one.frame) == bool(taught.frame)]
    if not visible:
        where = "is not where it can be seen" if named else "is not on the page"
        return Change("significant", f"{describe_element(taught)} {where}")
    if len(visible) > MOST_TWINS:
        visible = [one for one in visible if one.path == taught.path and one.nearby == taught.nearby]
    objections = {one.ref: veto(query, one) for one in visible}
    standing = [Ranked(one, compare(taught, one)) for one in visible if not objections[one.ref]]
    if not standing:
        reason = next((objection.reason for objection in objections.values() if objection), "it is one of very many")
        return Change("significant", f"{describe_element(taught)} is there, but {reason}")
    winner = clear_winner(query, standing) or _by_place_in_row(query, standing)
    if winner is None:
        return Change("significant", f"{len(standing)} elements now fit {describe_element(taught)}")
    differences = _differences(query, winner.element, snapshot)
    if not differences:
        return Change("none", "the target and its form are as taught", winner.element)
    return Change("insignificant", f"the target means the same; only {', '.join(differences)} changed", winner.element)


def _by_place_in_row(query: Query, twins: Sequence[Ranked[LiveElement]]) -> Ranked[LiveElement] | None:
    """Tells a row's unlabelled buttons apart. The guard still checks what the button sends."""
    steps = query.element.path.split("/")
    placed = [
        one for one in twins
        if len(theirs := one.element.path.split("/")) == len(steps) and sum(map(str.__ne__, steps, theirs)) <= 1
        and theirs[-1] == steps[-1]
    ]  # fmt: skip
    is_one_row = len({one.element.row for one in twins}) == 1
    return placed[0] if query.rehearsed and query.row and is_one_row and len(placed) == 1 else None


def _differences(query: Query, element: LiveElement, snapshot: Snapshot) -> list[str]:
    taught = query.element
    changed = {
        "its label's wording": taught.title != element.title and query.need != "read",
        "its attributes": taught.attributes != element.attributes,
        "its place": taught.path != element.path,
        "its surroundings": (taught.section, taught.nearby) != (element.section, element.nearby),
        "its form's address": taught.sends != element.sends,
    }
    if query.tree.form:
        titles = {one.title for one in snapshot.elements if one.shares_form(element)}
        changed["its form"] = any(peer.title not in titles for peer in query.tree.form)
    return [what for what, differs in changed.items() if differs]
