"""Controls that belong together: those of one form, and the radio buttons or checkboxes of one question."""

from collections.abc import Sequence

from trodden_taskgraph.format.page import Element
from trodden_taskgraph.match.query import CONTROLS
from trodden_taskgraph.match.rows import folded
from trodden_taskgraph.match.vetoes import SIDE_REGIONS
from trodden_taskgraph.snapshot import LiveElement, Snapshot


def group_of(snapshot: Snapshot, field: LiveElement) -> list[LiveElement]:
    def key(one: LiveElement) -> object:
        return one.attributes.get("name") or (one.section[:1] if one.role == "radio" else one.ref)

    return [
        one for one in snapshot.elements if one.role == field.role and one.shares_form(field) and key(one) == key(field)
    ]


def spellings(option: Element) -> list[str]:
    """Returns the texts by which an answer may name this option, the most reliable first."""
    beside = option.nearby[0] if len(option.nearby) == 1 and not option.name else ""
    return [folded(text) for text in (option.title, option.attributes.get("value", ""), beside)]


def option_named(group: Sequence[LiveElement], answer: str) -> LiveElement | None:
    wanted = folded(answer)
    for turn in range(3):
        # Long texts are cut short when a page is read.
        texts = ((one, text) for one in group if (text := spellings(one)[turn]))
        found = [one for one, text in texts if text == wanted or (len(text) > 110 and wanted.startswith(text[:110]))]
        if len(found) == 1:
            return found[0]
    return None


def form_controls(snapshot: Snapshot, target: LiveElement) -> list[LiveElement]:
    """Returns the other controls of the target's form or dialog or, failing that, of its part of the page."""
    controls = [one for one in snapshot.elements if one.shares_form(target) and one.role in CONTROLS]
    if not target.group:
        aside = target.region in SIDE_REGIONS
        controls = [one for one in controls if one.layer == target.layer and (one.region in SIDE_REGIONS) == aside]
    return [one for one in controls if one.ref != target.ref]
