"""What an action's label and form suggest about its effect. That alone never makes a write safe to repeat."""

from trodden_runner.repair.harmless import leaves_page
from trodden_runner.teach.builder.demonstration import RecordedAction
from trodden_runner.teach.builder.evidence import activates
from trodden_taskgraph.contract.stored import is_search_control
from trodden_taskgraph.format.actions import INPUTS, Click, Press
from trodden_taskgraph.format.step import Effect
from trodden_taskgraph.language import concepts, ideas, says
from trodden_taskgraph.match.groups import form_controls
from trodden_taskgraph.match.query import TYPED
from trodden_taskgraph.match.vetoes import FINAL_ACTIONS
from trodden_taskgraph.text.words import code_words


def label_of(recorded: RecordedAction) -> str:
    return recorded.element.title if recorded.element and not isinstance(recorded.action, INPUTS) else ""


def is_consequential(label: str) -> bool:
    return bool(concepts(label, "dangerous") - {"@logout"} or says(label, "saving"))


def logs_in(recorded: RecordedAction, path: str) -> bool:
    element = recorded.element
    if element is None:
        return False
    fields = [one for one in (element, *form_controls(recorded.snapshot, element)) if one.role in TYPED and one.shown]
    passwords = [one for one in fields if one.attributes.get("type") == "password"]
    label = element.title if isinstance(recorded.action, Click) else ""
    page_says = "@login" in ideas(f"{recorded.snapshot.heading} {code_words(path)}")
    says = "@login" in ideas(label) or (page_says and not concepts(label, "dangerous", "actions"))
    return says and len(passwords) <= 1 and len(fields) <= 6 and not concepts(label, "dangerous")


def logs_out(label: str) -> bool:
    return concepts(label, "dangerous") == {"@logout"}


def speaks_of_searching(recorded: RecordedAction) -> bool:
    said = concepts(recorded.element.title, "dangerous", "actions") if recorded.element else frozenset()
    return bool(said) and said <= {"@search", "@filter"}


def searches(recorded: RecordedAction) -> bool:
    element = recorded.element
    if element is None:
        return False
    return is_search_control(element) or concepts(element.title, "dangerous", "actions") == {"@search"}


def expected_effect(recorded: RecordedAction) -> Effect:
    """Predicts an action's effect from the page alone. Once it is performed, its requests decide instead."""
    element, enters = recorded.element, isinstance(recorded.action, Press)
    if element is None or not activates(recorded):
        return "input" if isinstance(recorded.action, INPUTS) else "read"
    method, _, path = element.sends.partition(" ")
    sends, label = element.submits or (enters and element.role in TYPED), element.title * (element.role not in TYPED)
    if (sends or element.role == "button") and (logs_in(recorded, path) or searches(recorded)):
        return "session"
    if sends and method == "POST":
        return "commit"
    if element.role == "link" and leaves_page(element, recorded.snapshot.url):
        # A link called 'Renew' leads to a form and changes nothing. One called 'Delete' may act at once.
        return "commit" if concepts(label, "dangerous") & FINAL_ACTIONS and not element.content else "read"
    return "commit" if is_consequential(label) and element.role != "tab" and element.expanded is None else "read"
