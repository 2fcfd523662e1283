"""Decides the effect of each recorded action from the requests that it caused. When unsure, it is a commit."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from trodden_runner.browser.exchange import SOCKET, Exchange
from trodden_runner.teach.builder import evidence, labels
from trodden_runner.teach.builder.attribution import Operation, attribute, operation
from trodden_runner.teach.builder.demonstration import Demonstration, RecordedAction
from trodden_runner.traffic.learning import Observed, looks_opaque
from trodden_runner.traffic.requests import carries, is_analytics, is_named, responses
from trodden_taskgraph.contract.replies import is_listing
from trodden_taskgraph.contract.stored import is_search_control
from trodden_taskgraph.format.actions import INPUTS, Fill, Upload
from trodden_taskgraph.format.page import PageTree
from trodden_taskgraph.format.site import related
from trodden_taskgraph.format.step import Effect
from trodden_taskgraph.language import concepts, ideas, says
from trodden_taskgraph.page import blockers
from trodden_taskgraph.text.words import code_words


@dataclass(frozen=True)
class JudgedEffect:
    effect: Effect
    request: Exchange | None = None  # its main write
    writes: tuple[Observed, ...] = ()
    background: tuple[Observed, ...] = ()  # writes that the site made by itself
    guessed: bool = False  # it is a commit only by its label, and would not be if another commit followed


def judge_effects(demonstration: Demonstration) -> dict[RecordedAction, JudgedEffect]:
    judge = _Judge(demonstration)
    for recorded in reversed(demonstration.actions):
        judge.judged[recorded] = replace(judge.effect_of(recorded), background=judge.background_of(recorded))
    return judge.judged | dict(_second_factors(demonstration, judge.judged))


class _Judge:
    """Goes from the last action to the first, since what a write was for shows in the steps after it."""

    def __init__(self, demonstration: Demonstration) -> None:
        self._demonstration, self._writes = demonstration, attribute(demonstration)
        self._typed = [value for one in demonstration.actions for value in evidence.entered_by(one)]
        self._on_load = {operation(one) for writes in self._writes.values() for one in writes.on_load}
        self._shared_events = self._events_of_several_targets()
        self.judged: dict[RecordedAction, JudgedEffect] = {}

    @property
    def _commit_follows(self) -> bool:
        return any(one.effect == "commit" for one in self.judged.values())

    def background_of(self, recorded: RecordedAction) -> tuple[Observed, ...]:
        """One that fetches what a page shows, each time that it is opened, is safe to repeat."""
        writes, after = self._writes[recorded], self._demonstration.after(recorded)

        def is_read(one: Exchange) -> bool:
            fetches = evidence.is_query(one) or (one.method in ("POST", SOCKET) and evidence.is_displayed(one, after))
            return operation(one) in self._on_load and fetches and not is_analytics(one)

        return tuple(Observed(one, safe=is_read(one)) for one in (*writes.on_load, *writes.other))

    def effect_of(self, recorded: RecordedAction) -> JudgedEffect:
        writes = self._writes[recorded].own
        if recorded.by_person:
            return JudgedEffect("commit")
        if held := [one for one in writes if one in self._demonstration.held]:
            # What left before it was harmless, or the person allowed it.
            checks = held[-1].is_document
            marked = (self._observed(recorded, one, optional=checks and not one.is_document) for one in writes)
            return JudgedEffect("commit", held[-1], tuple(marked))
        if not writes:
            return JudgedEffect("input") if isinstance(recorded.action, INPUTS) else self._without_writes(recorded)
        if all(map(self._is_opaque, writes)):
            return self._with_events(recorded, writes)
        if isinstance(recorded.action, INPUTS) and (judged := self._as_input(recorded, writes)):
            return judged
        main = max(reversed(writes), key=lambda one: (one.is_document, sum(carries(one, [v]) for v in self._typed)))
        safe = self._is_repeatable(recorded, main)
        observed = tuple(
            # A page may check a field just before its form is sent, and leave before it has the answer.
            self._observed(recorded, one, safe=safe, optional=main.is_document and not one.is_document)
            for one in writes
        )
        return JudgedEffect("session" if safe else "commit", main, observed)

    def _observed(self, recorded: RecordedAction, exchange: Exchange, **marks: bool) -> Observed:
        delay = 0 if recorded.dialogs else exchange.started - max(recorded.at, recorded.chosen_at)
        return Observed(exchange, opaque=self._is_opaque(exchange), delay=delay, **marks)

    def _events_of_several_targets(self) -> set[Operation]:
        """Socket messages that are the same for different kinds of control, apart from ids and what was typed."""
        senders: dict[tuple[Operation, frozenset[str]], set[str]] = {}
        for recorded, writes in self._writes.items():
            for one in (one for one in writes.own if one.message.method == SOCKET):
                named = (value for value in one.message.values if value.isalpha() and value not in self._typed)
                key = (operation(one), frozenset(named) - {"true", "false"})
                senders.setdefault(key, set()).add(recorded.element.role if recorded.element else "")
        return {key[0] for key, roles in senders.items() if len(roles) > 1}

    def _is_opaque(self, exchange: Exchange) -> bool:
        if exchange.message.method != SOCKET:
            return False
        return looks_opaque(exchange) or operation(exchange) in self._shared_events

    def _with_events(self, recorded: RecordedAction, writes: list[Exchange]) -> JudgedEffect:
        """Every action sends such a message, so the page decides."""
        observed = tuple(self._observed(recorded, one) for one in writes)
        effect, later = labels.expected_effect(recorded), (one for one in self.judged.values() if one.writes)
        announced = evidence.reports_success(self._demonstration, recorded)
        if effect != "session" and (announced or not any(later)):
            effect = "commit"
        return JudgedEffect(effect, writes[0] if effect == "commit" else None, observed)

    def _as_input(self, recorded: RecordedAction, writes: list[Exchange]) -> JudgedEffect | None:
        """A field's write is no commit if it only fetches a list, or if a later commit sends the same field again."""
        after, by_script = self._demonstration.after(recorded), not any(one.is_document for one in writes)
        suggests = recorded.option is not None and all(one.started < recorded.chosen_at for one in writes)
        filters = isinstance(recorded.action, Fill) and not evidence.reports_success(self._demonstration, recorded)
        if by_script and (suggests or filters) and all(map(evidence.is_query, writes)):
            lists = suggests or any(evidence.is_displayed(one, after) for one in writes) or labels.searches(recorded)
            if lists:
                return JudgedEffect("input", None, tuple(Observed(one, safe=True, optional=True) for one in writes))
        if not (suggests or self._is_sent_again(recorded)):
            return None
        # The steps after it need the new page, or the file.
        needed = not by_script or isinstance(recorded.action, Upload)
        observed = tuple(self._observed(recorded, one, optional=not needed) for one in writes)
        return JudgedEffect("input", writes[-1] if needed else None, observed)

    def _is_sent_again(self, recorded: RecordedAction) -> bool:
        name = recorded.element.attributes.get("name", "") if recorded.element else ""
        later = (one for one in self.judged.values() if one.effect in ("commit", "session"))
        sent = (one.exchange for judged in later for one in judged.writes)
        return any(name in one.message.fields or carries(one, evidence.entered_by(recorded)) for one in sent)

    def _is_repeatable(self, recorded: RecordedAction, request: Exchange) -> bool:
        label, after = labels.label_of(recorded), self._demonstration.after(recorded)
        if labels.logs_in(recorded, request.path) or (
            recorded.downloads and not concepts(label, "dangerous", "submit")
        ):
            return True
        if labels.logs_out(label):
            return labels.logs_out(code_words(request.path)) or blockers.log_in(after, PageTree(), 0) is not None
        return self._searches(recorded, request)

    def _searches(self, recorded: RecordedAction, request: Exchange) -> bool:
        """A label such as "Find" is not enough: results must come back, and no notice that something was done."""
        element, after = recorded.element, self._demonstration.after(recorded)
        if element is None or request.method not in ("GET", "POST", SOCKET):
            return False
        if evidence.reports_success(self._demonstration, recorded):
            return False
        if is_search_control(element):
            return True
        if not request.is_document:
            # A socket's address is the same for every call, so only a named one can be known.
            is_known_read = operation(request) in self._on_load and (request.method != SOCKET or is_named(request))
            is_known_read &= labels.expected_effect(recorded) != "commit"
            is_known_read &= not evidence.notices_after(self._demonstration, recorded)
            return evidence.is_query(request) and (labels.speaks_of_searching(recorded) or is_known_read)
        shows_form = any((one.role, one.title) == (element.role, element.title) for one in after.elements)
        has_rows = any(one.row for one in after.notes) or any(one.listed and one.content for one in after.elements)
        redirected = bool(request.location) and request.method != "GET"
        return labels.speaks_of_searching(recorded) and (shows_form or (has_rows and not redirected))

    def _without_writes(self, recorded: RecordedAction) -> JudgedEffect:
        """A link, a form or a script can change data with a GET too."""
        element, label, url = recorded.element, labels.label_of(recorded), recorded.snapshot.url
        if not (evidence.activates(recorded) or recorded.downloads):
            return JudgedEffect("read")
        gets = [one for one in recorded.exchanges if one.method == "GET" and related(one.url, url) and not one.blocked]
        gets = [one for one in gets if one.kind != "Ping"]
        fetched = next(iter(gets), None)

        def sending(effect: Effect, request: Exchange | None) -> JudgedEffect:
            writes = (self._observed(recorded, request, safe=effect == "session"),) if request else ()
            return JudgedEffect(effect, request, writes)

        if fetched and self._has_own_token(fetched):
            return sending("session" if self._is_repeatable(recorded, fetched) else "commit", fetched)
        if recorded.downloads or labels.searches(recorded) or labels.logs_out(label):
            return JudgedEffect("session")
        logs_in = recorded.exchanges and labels.expected_effect(recorded) == "session"  # by a header, with no write
        if logs_in or self._filters(recorded, gets):
            return JudgedEffect("session")
        adds = "@add" in ideas(label) and element is not None and element.role == "button"
        # With no other sign, a label counts only on the last such step: an earlier one leads to the form.
        by_label = not self._commit_follows and (adds or labels.is_consequential(label))
        accepted = any(prompt.kind == "confirm" and prompt.accepted for prompt in recorded.dialogs)
        if accepted or (fetched and evidence.reports_action(self._demonstration, recorded, fetched)):
            return sending("commit", fetched)
        if by_label:
            return replace(sending("commit", fetched), guessed=True)
        is_last = recorded is self._demonstration.actions[-1]
        by_script = is_last and fetched is not None and not fetched.is_document and concepts(label, "submit")
        return sending("session", fetched) if by_script else JudgedEffect("read")

    def _filters(self, recorded: RecordedAction, gets: list[Exchange]) -> bool:
        """Whether it has only asked for the records that match what was entered, whatever notice came with them."""
        lists = (one for one in gets if not one.is_document and any(map(is_listing, responses(one))))
        label = labels.label_of(recorded)
        says_more = recorded.dialogs or concepts(label, "dangerous") or says(label, "saving") or "@add" in ideas(label)
        return not says_more and any(carries(one, self._typed) and not _names_an_action(one) for one in lists)

    def _has_own_token(self, request: Exchange) -> bool:
        """Some sites put a token into every request of their scripts, and there it means nothing."""
        opened = (one for recorded in self._demonstration.actions if recorded.url for one in recorded.exchanges)
        everywhere = not request.is_document and any(one.message.has_token and not one.is_write for one in opened)
        return request.message.has_token and not everywhere


def _names_an_action(request: Exchange) -> bool:
    names = code_words(" ".join((request.path, *request.message.fields)))
    return bool(concepts(names, "dangerous", "actions", "submit") - {"@search", "@filter", "@view", "@sort"})


def _second_factors(
    demonstration: Demonstration, judged: dict[RecordedAction, JudgedEffect]
) -> Iterator[tuple[RecordedAction, JudgedEffect]]:
    """Treats a one-time code right after a log-in as part of the log-in. Elsewhere, a code may confirm a payment."""
    after_log_in = coded = False
    for recorded in demonstration.actions:
        coded, request = coded or recorded.enters_code, judged[recorded].request
        if request and after_log_in and coded:
            writes = tuple(replace(one, safe=True) for one in judged[recorded].writes)
            yield recorded, replace(judged[recorded], effect="session", writes=writes)
        if request or not (isinstance(recorded.action, INPUTS) or coded):
            after_log_in, coded = request is not None and labels.logs_in(recorded, request.path), False
