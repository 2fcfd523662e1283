"""Compares a simplified step with what was recorded. If anything would be lost, the recording is kept as it is."""

from collections.abc import Sequence

from trodden_runner.browser.exchange import SOCKET, Exchange
from trodden_runner.teach.builder.demonstration import Demonstration, RecordedAction
from trodden_runner.teach.builder.evidence import entered_by, is_query
from trodden_runner.traffic.requests import carries, is_analytics
from trodden_taskgraph.format.actions import Fill
from trodden_taskgraph.match.query import CONTROLS
from trodden_taskgraph.match.rows import folded
from trodden_taskgraph.snapshot import LiveElement, Snapshot


def was_shown(page: Snapshot, element: LiveElement) -> bool:
    """A snapshot has every control, and the page's other elements only as its lines of text."""
    if found := page.by_ref(element.ref):
        return found.shown
    return element.role not in CONTROLS and (not element.name or any(element.name in one.text for one in page.notes))


def _page(url: str) -> str:
    """A search changes only the query. A single-page application may have its pages in the fragment."""
    address, _, fragment = url.partition("#")
    return address.partition("?")[0] + "#" + fragment.partition("?")[0]


def can_merge(demonstration: Demonstration, actions: Sequence[RecordedAction]) -> bool:
    """Whether one step, which opens a pop-up and picks in it, accounts for all that these actions did."""
    first, *between, last = actions
    after, typed = demonstration.after(last), [value for one in actions for value in entered_by(one)]
    if any(one.loads_page or one.dialogs or one.downloads or one.opens_tab is not None for one in actions[:-1]):
        return False
    if len({_page(one.snapshot.url) for one in actions}) > 1 or last.loads_page or last.opens_tab is not None:
        return False
    if not all(_is_lookup(one, typed) for recorded in actions[:-1] for one in recorded.writes):
        return False
    # What stays on the page when the pop-up has gone was a field of its own, and so was the text in it.
    is_open = last.element is not None and was_shown(after, last.element)
    touched = [one.element for one in between if one.element and not was_shown(first.snapshot, one.element)]
    return (is_open or not any(was_shown(after, one) for one in touched)) and _only_searches(actions, after)


def _only_searches(actions: Sequence[RecordedAction], after: Snapshot) -> bool:
    """Whether all that was typed served to find the option: in one field, which does not keep it as its own value."""
    typed = {one.element.ref: one.action.value for one in actions if one.element and isinstance(one.action, Fill)}
    options = folded(" ".join(one.element.name for one in actions[1:] if one.element))
    kept = (text for ref, text in typed.items() if (field := after.by_ref(ref)) and field.shown and field.value == text)
    return len(typed) <= 1 and all(folded(text) in options for text in kept)


def _is_lookup(write: Exchange, typed: Sequence[str]) -> bool:
    is_post = write.method == "POST"
    return (
        write.message.method == SOCKET
        or is_analytics(write)
        or (is_post and (is_query(write) or carries(write, typed)))
    )


def can_drop(demonstration: Demonstration, recorded: RecordedAction, following: RecordedAction | None) -> bool:
    """Whether the action sent nothing, led nowhere, and did not bring up the next one's target."""
    opens = recorded.dialogs or recorded.downloads or recorded.opens_tab is not None
    if opens or recorded.writes or recorded.loads_page or recorded.by_person:
        return False
    if recorded.snapshot.url and _page(demonstration.after(recorded).url) != _page(recorded.snapshot.url):
        return False
    target = following.element if following else None
    is_new = target is not None and target.document == recorded.snapshot.document and not target.faint
    return not (target and is_new and not target.hidden and not was_shown(recorded.snapshot, target))


def can_overwrite(earlier: RecordedAction, later: RecordedAction) -> bool:
    """Whether the earlier text was still in its field. If the page took it out, as a tag input does, it has counted."""
    is_text = isinstance(earlier.action, Fill) and bool(earlier.action.value.strip())
    return not (is_text and later.element is not None and not later.element.value.strip())
