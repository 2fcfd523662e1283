"""Radio buttons or checkboxes of one name are one question."""

from collections.abc import Sequence

from trodden_taskgraph.format.page import Element
from trodden_taskgraph.match.rows import folded
from trodden_taskgraph.snapshot import Seen, Snapshot


def group_of(snapshot: Snapshot, field: Seen) -> list[Seen]:
    def key(one: Seen) -> object:
        return one.attributes.get("name") or (one.section[:1] if one.role == "radio" else one.ref)

    return [
        one for one in snapshot.elements if one.role == field.role and one.shares_form(field) and key(one) == key(field)
    ]


def spellings(option: Element) -> list[str]:
    """What an answer may call it, surest first."""
    beside = option.nearby[0] if len(option.nearby) == 1 and not option.name else ""
    return [folded(text) for text in (option.title, option.attributes.get("value", ""), beside)]


def called(group: Sequence[Seen], answer: str) -> Seen | None:
    wanted = folded(answer)
    for turn in range(3):
        # Long texts are cut short when a page is read.
        found = [
            one
            for one in group
            if (text := spellings(one)[turn])
            and (text == wanted or (len(text) > 110 and wanted.startswith(text[:110])))
        ]
        if len(found) == 1:
            return found[0]
    return None
