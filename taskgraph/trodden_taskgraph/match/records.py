"""Finds a field by its `name` attribute, where the text around it is a record's data and so proves nothing."""

from trodden_taskgraph.format.page import Element
from trodden_taskgraph.match.query import FIELDS, Query
from trodden_taskgraph.snapshot import LiveElement, Snapshot
from trodden_taskgraph.text.words import steady

LABEL_WORDS = 4  # a longer text beside a field is prose, unless it ends as a label does


def _label(element: Element) -> str:
    """Returns the site's own label for the field, ignoring prose beside it."""
    beside = element.label if len(element.label.split()) <= LABEL_WORDS or element.label.endswith(":") else ""
    return steady(element.name or beside)


def _same_form(query: Query, field: LiveElement, snapshot: Snapshot) -> bool:
    mates = [one for one in snapshot.elements if one.shares_form(field) and one.role in FIELDS]
    taught = [one for one in (query.element, *query.tree.form) if one.role in FIELDS]
    before, now = ({(one.role, one.attributes.get("name")) for one in side} for side in (taught, mates))
    return before == now and steady(field.sends) == steady(query.element.sends)


def by_name(query: Query, snapshot: Snapshot) -> LiveElement | None:
    """Finds a group whose options have changed, or a field of the taught form on another record's page."""
    taught, name = query.element, query.element.attributes.get("name")
    if (
        not name
        or taught.role not in FIELDS
        or not (query.answers or query.record_picked)
        or query.named
        or query.commit
    ):
        return None
    same_kind = (one for one in snapshot.elements if (one.role, one.frame) == (taught.role, taught.frame))
    named = [one for one in same_kind if one.attributes.get("name") == name]
    if query.answers:
        named = [one for one in named if not one.hidden][: 1 if len({one.group for one in named}) == 1 else 0]
    if len(named) != 1 or named[0].hidden or named[0].faint > taught.faint:
        return None
    field = named[0]
    grouped = query.answers and any(one.attributes.get("name") == name for one in query.tree.form)
    if grouped and taught.section and list(map(steady, field.section[:1])) == [steady(taught.section[0])]:
        return field
    labelled_alike = grouped or _label(field) == _label(taught)
    return field if query.record_picked and labelled_alike and _same_form(query, field, snapshot) else None
