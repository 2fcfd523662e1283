"""What each act did to the world, judged by what it sent. When unsure: commit."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from trodden_runner.browser.traffic import Exchange
from trodden_runner.repair.harmless import leaves_page
from trodden_runner.teach.builder.demonstration import Demonstration, RecordedAction
from trodden_runner.traffic.requests import carries, sounds_like_tracking
from trodden_taskgraph.format.actions import INPUTS, Click, Drag, Fill, Press
from trodden_taskgraph.format.site import related
from trodden_taskgraph.format.step import Effect
from trodden_taskgraph.match.groups import form_mates
from trodden_taskgraph.match.query import TYPED
from trodden_taskgraph.match.vetoes import FINAL
from trodden_taskgraph.text.words import code_words, concepts, ideas, words

HARMLESS_WRITES = frozenset({"@login", "@logout", "@search"})
SAVING = frozenset({"save", "send", "submit", "confirm", "update"})


@dataclass(frozen=True)
class Judgement:
    effect: Effect
    request: Exchange | None = None
    background: tuple[Exchange, ...] = ()  # writes that the site made by itself


def _writes(act: RecordedAction) -> tuple[list[Exchange], list[Exchange]]:
    """Those that the act made, and those that merely came after it."""
    own, background, left = list[Exchange](), list[Exchange](), False
    deed = isinstance(act.action, (Click, Press, Drag, *INPUTS))
    for exchange in act.exchanges:
        if exchange.is_write and not exchange.redirected:
            near = exchange.is_document or related(exchange.url, act.snapshot.url) or not _is_beacon(exchange)
            (own if deed and not left and near and exchange.kind != "Ping" else background).append(exchange)
        left |= exchange.is_document and exchange.status not in (204, 0)
    return own, background


def _is_beacon(exchange: Exchange) -> bool:
    """Another site's request may be this site's API; one that gets no content back is taken for analytics."""
    return exchange.status in (0, 204) or sounds_like_tracking(exchange)


def _logs_in(act: RecordedAction, request: Exchange) -> bool:
    element = act.element
    if element is None:
        return False
    fields = [one for one in (element, *form_mates(act.snapshot, element)) if one.role in TYPED and one.shown]
    passwords = [one for one in fields if one.attributes.get("type") == "password"]
    label = element.title if isinstance(act.action, Click) else ""
    says = "@login" in ideas(label) or (
        not concepts(label, "grave", "actions")
        and "@login" in ideas(f"{act.snapshot.heading} {code_words(request.path)}")
    )
    return says and len(passwords) <= 1 and len(fields) <= 6 and not concepts(label, "grave")


def _logs_out(label: str) -> bool:
    return concepts(label, "grave") == {"@logout"}


def _searches(act: RecordedAction) -> bool:
    element = act.element
    if element is None:
        return False
    return (
        element.region == "search"
        or element.role == "searchbox"
        or concepts(element.title, "grave", "actions") == {"@search"}
    )


def _main(writes: list[Exchange], typed: list[str]) -> Exchange:
    def weight(exchange: Exchange) -> tuple[bool, int]:
        return exchange.is_document, sum(carries(exchange, value) for value in typed)

    return max(reversed(writes), key=weight)


def _only_asks(act: RecordedAction, request: Exchange, commit_follows: bool) -> bool:
    """A field's request for suggestions, validation or a preview."""
    if request.is_document or not (act.option or isinstance(act.action, Fill)):
        return False
    suggests = act.option is not None and not any(
        one.is_write and one.started >= act.chosen_at for one in act.exchanges
    )
    return suggests or (commit_follows and not concepts(code_words(request.path), "grave", "plain"))


def _judge(demonstration: Demonstration, act: RecordedAction, typed: list[str], commit_follows: bool) -> Judgement:
    writes, background = _writes(act)
    element, enters = act.element, isinstance(act.action, INPUTS)
    label = element.title if element and not enters else ""
    if act.by_person:
        return Judgement("commit")
    if writes:
        request = _main(writes, typed)
        if _only_asks(act, request, commit_follows):
            return Judgement("input", None, (*writes, *background))
        repeatable = _logs_in(act, request) or _searches(act) or _logs_out(label)
        repeatable |= act.downloads and not concepts(label, "grave", "plain")
        return (
            Judgement("session", request, tuple(background))
            if repeatable
            else Judgement("commit", request, tuple(background))
        )
    if enters:
        return Judgement("input", None, tuple(background))
    pressed = isinstance(act.action, Click | Drag) or (isinstance(act.action, Press) and act.action.key == "Enter")
    fetched = next((one for one in act.exchanges if one.kind != "Ping" and related(one.url, act.snapshot.url)), None)
    if act.downloads or (pressed and (_searches(act) or _logs_out(label))):
        return Judgement("session", None, tuple(background))
    # A link or a script can change things without a write. If its label says so and nothing follows, it did.
    adds = "@add" in ideas(label) and element is not None and element.role == "button"
    weighty = concepts(label, "grave") - HARMLESS_WRITES or adds or SAVING.intersection(words(label))
    accepted = any(prompt.kind == "confirm" and prompt.accepted for prompt in act.dialogs)
    if pressed and (accepted or (not commit_follows and weighty)):
        return Judgement("commit", fetched, tuple(background))
    by_script = (
        pressed
        and fetched is not None
        and not fetched.is_document
        and act is demonstration.acts[-1]
        and bool(concepts(label, "plain"))
    )
    return Judgement("session" if by_script else "read", fetched if by_script else None, tuple(background))


def _second_factors(
    demonstration: Demonstration, judged: dict[RecordedAction, Judgement]
) -> Iterator[tuple[RecordedAction, Judgement]]:
    """A code that comes straight after a log-in is part of it. Anywhere else it may confirm a payment."""
    after_log_in = coded = False
    for act in demonstration.acts:
        coded, request = coded or act.enters_code, judged[act].request
        if request and after_log_in and coded:
            yield act, replace(judged[act], effect="session")
        if request or not (isinstance(act.action, INPUTS) or coded):
            after_log_in, coded = request is not None and _logs_in(act, request), False


def judge_effects(demonstration: Demonstration) -> dict[RecordedAction, Judgement]:
    typed = [
        act.action.value for act in demonstration.acts if isinstance(act.action, Fill) and len(act.action.value) > 2
    ]
    judged: dict[RecordedAction, Judgement] = {}
    for act in reversed(demonstration.acts):
        judged[act] = _judge(demonstration, act, typed, any(one.effect == "commit" for one in judged.values()))
    return judged | dict(_second_factors(demonstration, judged))


def expected_effect(act: RecordedAction) -> Effect:
    """What a deed will do, as far as the page tells. The requests that it makes have the last word."""
    element = act.element
    enters = isinstance(act.action, Press) and act.action.key == "Enter"
    if element is None or not (enters or isinstance(act.action, Click)):
        return "input" if isinstance(act.action, INPUTS) else "read"
    method, _, path = element.sends.partition(" ")
    sends, label = element.submits or (enters and element.role in TYPED), element.title * (element.role not in TYPED)
    if (sends or element.role == "button") and (_logs_in(act, Exchange(method, path, "Document")) or _searches(act)):
        return "session"
    if sends and method == "POST":
        return "commit"
    if element.role == "link" and leaves_page(element, act.snapshot.url):
        # A link called 'Renew' leads to a form. One called 'Delete' may, too.
        return "commit" if concepts(label, "grave") & FINAL and not element.content else "read"
    weighty = concepts(label, "grave") - HARMLESS_WRITES or SAVING.intersection(words(label))
    return "commit" if weighty and element.role != "tab" and element.expanded is None else "read"
