"""Decides the effect of each recorded action from the requests that it caused. When unsure, it is a commit."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from trodden_runner.browser.exchange import Exchange
from trodden_runner.repair.harmless import leaves_page
from trodden_runner.teach.builder.demonstration import Demonstration, RecordedAction
from trodden_runner.traffic.requests import carries, sounds_like_tracking
from trodden_taskgraph.format.actions import INPUTS, Click, Fill, Press
from trodden_taskgraph.format.site import related
from trodden_taskgraph.format.step import Effect
from trodden_taskgraph.match.groups import form_controls
from trodden_taskgraph.match.query import TYPED
from trodden_taskgraph.match.vetoes import FINAL_ACTIONS
from trodden_taskgraph.text.words import code_words, concepts, ideas, words

HARMLESS_WRITES = frozenset({"@login", "@logout", "@search"})
SAVING = frozenset({"save", "send", "submit", "confirm", "update"})


@dataclass(frozen=True)
class JudgedEffect:
    effect: Effect
    request: Exchange | None = None
    background: tuple[Exchange, ...] = ()  # writes that the site made by itself


def _activates(recorded: RecordedAction) -> bool:
    """Whether the action triggers its target, as a click or Enter does, rather than filling it in or looking at it."""
    if isinstance(recorded.action, Press):
        return recorded.action.key == "Enter"
    return recorded.action.causes_writes and not isinstance(recorded.action, INPUTS)


def _writes(recorded: RecordedAction) -> tuple[list[Exchange], list[Exchange]]:
    """Returns the writes that the action caused, and the background writes that only happened to follow it."""
    own, background, left = list[Exchange](), list[Exchange](), False
    active = recorded.action.causes_writes
    for exchange in recorded.exchanges:
        if exchange.is_write and not exchange.redirected:
            near = exchange.is_document or related(exchange.url, recorded.snapshot.url) or not _is_beacon(exchange)
            (own if active and not left and near and exchange.kind != "Ping" else background).append(exchange)
        left |= exchange.is_document and exchange.status not in (204, 0)
    return own, background


def _is_beacon(exchange: Exchange) -> bool:
    """Whether a cross-site request is analytics rather than the site's own API. An empty reply suggests analytics."""
    return exchange.status in (0, 204) or sounds_like_tracking(exchange)


def _logs_in(recorded: RecordedAction, request: Exchange) -> bool:
    element = recorded.element
    if element is None:
        return False
    fields = [one for one in (element, *form_controls(recorded.snapshot, element)) if one.role in TYPED and one.shown]
    passwords = [one for one in fields if one.attributes.get("type") == "password"]
    label = element.title if isinstance(recorded.action, Click) else ""
    page_says = "@login" in ideas(f"{recorded.snapshot.heading} {code_words(request.path)}")
    says = "@login" in ideas(label) or (page_says and not concepts(label, "dangerous", "actions"))
    return says and len(passwords) <= 1 and len(fields) <= 6 and not concepts(label, "dangerous")


def _logs_out(label: str) -> bool:
    return concepts(label, "dangerous") == {"@logout"}


def _searches(recorded: RecordedAction) -> bool:
    element = recorded.element
    if element is None:
        return False
    in_search = element.region == "search" or element.role == "searchbox"
    return in_search or concepts(element.title, "dangerous", "actions") == {"@search"}


def _main_write(writes: list[Exchange], typed: list[str]) -> Exchange:
    def weight(exchange: Exchange) -> tuple[bool, int]:
        return exchange.is_document, sum(carries(exchange, value) for value in typed)

    return max(reversed(writes), key=weight)


def _only_queries(recorded: RecordedAction, request: Exchange, commit_follows: bool) -> bool:
    """Whether the write is only a field's request for suggestions, validation or a preview."""
    if request.is_document or not (recorded.option or isinstance(recorded.action, Fill)):
        return False
    suggests = recorded.option is not None and not any(one.started >= recorded.chosen_at for one in recorded.writes)
    return suggests or (commit_follows and not concepts(code_words(request.path), "dangerous", "submit"))


def _judge(
    demonstration: Demonstration, recorded: RecordedAction, typed: list[str], commit_follows: bool
) -> JudgedEffect:
    writes, background = _writes(recorded)
    element, enters = recorded.element, isinstance(recorded.action, INPUTS)
    label = element.title if element and not enters else ""
    if recorded.by_person:
        return JudgedEffect("commit")
    if writes:
        request = _main_write(writes, typed)
        if _only_queries(recorded, request, commit_follows):
            return JudgedEffect("input", None, (*writes, *background))
        repeatable = _logs_in(recorded, request) or _searches(recorded) or _logs_out(label)
        repeatable |= recorded.downloads and not concepts(label, "dangerous", "submit")
        return JudgedEffect("session" if repeatable else "commit", request, tuple(background))
    if enters:
        return JudgedEffect("input", None, tuple(background))
    pressed = _activates(recorded)
    url = recorded.snapshot.url
    fetched = next((one for one in recorded.exchanges if one.kind != "Ping" and related(one.url, url)), None)
    if recorded.downloads or (pressed and (_searches(recorded) or _logs_out(label))):
        return JudgedEffect("session", None, tuple(background))
    # A link or a script can change data with a GET. Assume that it did if its label says so and no commit follows.
    adds = "@add" in ideas(label) and element is not None and element.role == "button"
    consequential = concepts(label, "dangerous") - HARMLESS_WRITES or adds or SAVING.intersection(words(label))
    accepted = any(prompt.kind == "confirm" and prompt.accepted for prompt in recorded.dialogs)
    if pressed and (accepted or (not commit_follows and consequential)):
        return JudgedEffect("commit", fetched, tuple(background))
    fetches_last = pressed and fetched is not None and not fetched.is_document and recorded is demonstration.actions[-1]
    by_script = fetches_last and bool(concepts(label, "submit"))
    return JudgedEffect("session" if by_script else "read", fetched if by_script else None, tuple(background))


def _second_factors(
    demonstration: Demonstration, judged: dict[RecordedAction, JudgedEffect]
) -> Iterator[tuple[RecordedAction, JudgedEffect]]:
    """Treats a one-time code right after a log-in as part of the log-in. Elsewhere, a code may confirm a payment."""
    after_log_in = coded = False
    for recorded in demonstration.actions:
        coded, request = coded or recorded.enters_code, judged[recorded].request
        if request and after_log_in and coded:
            yield recorded, replace(judged[recorded], effect="session")
        if request or not (isinstance(recorded.action, INPUTS) or coded):
            after_log_in, coded = request is not None and _logs_in(recorded, request), False


def judge_effects(demonstration: Demonstration) -> dict[RecordedAction, JudgedEffect]:
    fills = (recorded.action for recorded in demonstration.actions if isinstance(recorded.action, Fill))
    typed = [fill.value for fill in fills if len(fill.value) > 2]
    judged: dict[RecordedAction, JudgedEffect] = {}
    for recorded in reversed(demonstration.actions):
        commit_follows = any(one.effect == "commit" for one in judged.values())
        judged[recorded] = _judge(demonstration, recorded, typed, commit_follows)
    return judged | dict(_second_factors(demonstration, judged))


def expected_effect(recorded: RecordedAction) -> Effect:
    """Predicts an action's effect from the page alone. Once it is performed, its requests decide instead."""
    element, enters = recorded.element, isinstance(recorded.action, Press)
    if element is None or not _activates(recorded):
        return "input" if isinstance(recorded.action, INPUTS) else "read"
    method, _, path = element.sends.partition(" ")
    sends, label = element.submits or (enters and element.role in TYPED), element.title * (element.role not in TYPED)
    request = Exchange(method, path, "Document")
    if (sends or element.role == "button") and (_logs_in(recorded, request) or _searches(recorded)):
        return "session"
    if sends and method == "POST":
        return "commit"
    if element.role == "link" and leaves_page(element, recorded.snapshot.url):
        # A link called 'Renew' leads to a form and changes nothing. One called 'Delete' may act at once.
        return "commit" if concepts(label, "dangerous") & FINAL_ACTIONS and not element.content else "read"
    consequential = concepts(label, "dangerous") - HARMLESS_WRITES or SAVING.intersection(words(label))
    return "commit" if consequential and element.role != "tab" and element.expanded is None else "read"
