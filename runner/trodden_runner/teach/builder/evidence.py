"""What a demonstration's pages and replies say about an action, apart from its label."""

from trodden_runner.browser.exchange import Exchange
from trodden_runner.teach.builder.demonstration import Demonstration, RecordedAction
from trodden_runner.traffic.requests import responses
from trodden_taskgraph.contract.message import leaves, parse_json
from trodden_taskgraph.contract.replies import is_listing
from trodden_taskgraph.format.actions import INPUTS, Choose, Fill, Press
from trodden_taskgraph.language import says
from trodden_taskgraph.page.outcome import fresh_notes
from trodden_taskgraph.snapshot import Note, Snapshot
from trodden_taskgraph.text.words import words

SHORTEST_NOTICE, LONGEST_NOTICE = 12, 400  # in bytes; a shorter text is a badge, such as "Paid"
STEM = 5  # letters that two forms of a verb share, in most languages


def activates(recorded: RecordedAction) -> bool:
    """Whether the action triggers its target, as a click or Enter does, rather than filling it in or looking at it."""
    if isinstance(recorded.action, Press):
        return recorded.action.key == "Enter"
    return recorded.action.causes_writes and not isinstance(recorded.action, INPUTS)


def entered_by(recorded: RecordedAction) -> list[str]:
    action = recorded.action
    if isinstance(action, Choose):
        options = (one for one in (recorded.element.options if recorded.element else ()) if one.label in action.options)
        return [*action.options, *(one.value for one in options)]
    return [action.value] if isinstance(action, Fill) else [one.rpartition("/")[2] for one in recorded.files]


def notices_after(demonstration: Demonstration, recorded: RecordedAction) -> list[Note]:
    """The new lines that are styled as a message, other than errors."""
    fresh = fresh_notes(recorded.snapshot, demonstration.result_of(recorded))
    return [one for one in fresh if one.tone not in ("", "error") and not one.row]


def reports_success(demonstration: Demonstration, recorded: RecordedAction) -> bool:
    notes = _sentences_after(demonstration, recorded)
    return any(one.tone == "success" or set(says(one.text, "success")) - {"welcome"} for one in notes)


def reports_action(demonstration: Demonstration, recorded: RecordedAction, request: Exchange) -> bool:
    """Whether a notice follows that reports success, repeats the label's verb, or comes back to the same page."""
    after, notes = demonstration.after(recorded), _sentences_after(demonstration, recorded)
    label = recorded.element.title if recorded.element else ""
    verbs = _stems(label) - _stems(after.heading)
    came_back = bool(request.location) and after.heading == recorded.snapshot.heading
    return reports_success(demonstration, recorded) or any(came_back or verbs & _stems(one.text) for one in notes)


def _sentences_after(demonstration: Demonstration, recorded: RecordedAction) -> list[Note]:
    notes = notices_after(demonstration, recorded)
    return [one for one in notes if SHORTEST_NOTICE <= len(one.text.encode()) <= LONGEST_NOTICE]


def _stems(text: str) -> set[str]:
    return {word[:STEM] for word in words(text) if len(word) >= STEM}


def is_query(exchange: Exchange) -> bool:
    """Whether a script's request was answered with a list, as a query is."""
    return exchange.method in ("POST", "WS") and any(map(is_listing, responses(exchange)))


def is_displayed(exchange: Exchange, page: Snapshot) -> bool:
    """Whether the page shows a text from the reply."""
    texts = (text for one in responses(exchange) for _, text in leaves(parse_json(one.body)))
    controls = (f"{one.title} {one.value}" for one in page.elements)
    shown = " ".join((page.heading, *(one.text for one in page.notes), *controls))
    return any(len(text) > 3 and not text.islower() and text in shown for text in texts)
