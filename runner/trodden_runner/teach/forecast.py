"""Says whether a request may be a commit, before it leaves. When unsure, it may.

builder/effects.py judges the same afterwards, and has the reply and the next page to go by.
"""

import re
from collections.abc import Sequence
from typing import Literal

from trodden_runner.browser.exchange import SOCKET, Exchange
from trodden_runner.teach.builder import labels
from trodden_runner.teach.builder.attribution import PROMPT_SECONDS, Operation, operation
from trodden_runner.teach.builder.demonstration import RecordedAction
from trodden_runner.teach.builder.evidence import activates, entered_by
from trodden_runner.traffic.requests import carries, is_analytics, is_single_sign_on
from trodden_taskgraph import limits
from trodden_taskgraph.contract import conventions
from trodden_taskgraph.contract.stored import is_search_control
from trodden_taskgraph.format.actions import INPUTS, Click, Fill
from trodden_taskgraph.format.site import related
from trodden_taskgraph.language import concepts, ideas
from trodden_taskgraph.text.words import code_words

Forecast = Literal[
    "harmless",  # a read, a log-in, a search, or what a page fetches for itself
    "background",  # no step needs it
    "doubtful",  # it looks like background, but is the commit if its step sends nothing else
    "commit",
]
Shape = tuple[Operation, frozenset[tuple[str, str]]]

SEARCH_FIELDS = frozenset({"q", "query", "search"})


class Forecaster:
    def __init__(self, traffic: Sequence[Exchange]) -> None:
        self._traffic = traffic
        self._spontaneous: dict[Shape, Forecast] = {}  # what the site has sent with no action behind it
        self._explained: set[float] = set()  # the times of the actions whose own request has been seen
        self._logged_in_at = 0.0
        self._tokens_everywhere = False  # some sites put one into every request of their scripts

    def forecast(self, exchange: Exchange, actions: Sequence[RecordedAction]) -> Forecast:
        """`actions` are those that began before the request."""
        if exchange.redirected or is_single_sign_on(exchange) or _renews_log_in(exchange):
            return "harmless"
        cause, typed = cause_among(actions), [value for one in actions for value in entered_by(one)]
        on_load = cause is None or self._has_loaded(exchange, cause)
        if not exchange.is_write:
            self._tokens_everywhere |= on_load and not exchange.is_document and exchange.message.has_token
            if on_load or cause is None or not self._get_may_write(exchange, cause, typed):
                return "harmless"
        elif not (exchange.is_document or carries(exchange, typed) or _is_consequential(exchange)):
            if found := self._in_background(exchange, None if on_load else cause, actions):
                return found
        elif is_analytics(exchange) and not (cause and related(exchange.url, cause.snapshot.url)):
            return "doubtful" if cause and labels.expected_effect(cause) == "commit" else "background"
        if cause is None:
            return "commit"
        self._explained.add(cause.at)
        return "harmless" if not on_load and self._is_repeatable(exchange, cause, actions) else "commit"

    def has_done_more(self, cause: RecordedAction) -> bool:
        """Whether the action has sent a request that is clearly its own, or has opened a page."""
        opened = any(one.is_document and one.started > cause.at for one in self._traffic)
        return cause.at in self._explained or (opened and not _claims_change(cause))

    def _has_loaded(self, exchange: Exchange, cause: RecordedAction) -> bool:
        """Whether its page has been opened since the action. A socket is taken to be the first tab's."""
        frame = exchange.frame or next((one.frame for one in self._traffic if one.is_document), "")
        loads = (one for one in self._traffic if one.is_document and cause.at < one.started < exchange.started)
        return any(one.status not in (0, 204) and one.frame == frame for one in loads)

    def _get_may_write(self, exchange: Exchange, cause: RecordedAction, typed: list[str]) -> bool:
        if exchange.method != "GET" or not activates(cause) or not related(exchange.url, cause.snapshot.url):
            return False
        if cause.at in self._explained or is_analytics(exchange) or exchange.message.kind == "control":
            return False
        if exchange.message.has_token and (exchange.is_document or not self._tokens_everywhere):
            return True
        # A script may well fetch something before it sends its write.
        acts = exchange.is_document or carries(exchange, typed) or _is_consequential(exchange)
        return acts and _claims_change(cause)

    def _in_background(
        self, exchange: Exchange, cause: RecordedAction | None, actions: Sequence[RecordedAction]
    ) -> Forecast | None:
        """For a script's write that holds nothing typed. None if it may be an action's own."""
        shape, tracks = _shape(exchange), is_analytics(exchange) or exchange.kind == "Opaque"
        if cause is None:
            return self._spontaneous.setdefault(shape, "background" if tracks else "harmless")
        prompt = exchange.started - cause.at < PROMPT_SECONDS and cause.at not in self._explained
        if is_analytics(exchange) or shape in self._spontaneous:
            # Only its name says that it is a tracker's, unless the site has sent it by itself too.
            is_new = all(known != shape[0] for known, _ in self._spontaneous)
            by_name = (
                is_new and activates(cause) and exchange.kind != "Ping" and related(exchange.url, cause.snapshot.url)
            )
            may_be_own = prompt and (by_name or _claims_change(cause)) and not exchange.message.is_heartbeat
            return "doubtful" if may_be_own else self._spontaneous.get(shape, "background")
        is_recent = exchange.started - cause.at < PROMPT_SECONDS and not isinstance(cause.action, Fill)
        if is_recent or any(self._may_send_late(one, exchange) for one in actions):
            return None if related(exchange.url, cause.snapshot.url) else "doubtful"
        # A field's value may be too short to be recognized in its write.
        if any(value in exchange.message.values for value in entered_by(cause)) or exchange.message.opaque:
            return None
        return self._spontaneous.setdefault(shape, "background")

    def _may_send_late(self, recorded: RecordedAction, exchange: Exchange) -> bool:
        """A page may keep a click's write back while it offers to undo it."""
        if not activates(recorded) or recorded.at in self._explained or self._has_loaded(exchange, recorded):
            return False
        opens_field = recorded.element is not None and recorded.element.role in ("textbox", "searchbox", "combobox")
        in_time = exchange.started - recorded.at < limits.WRITE_DELAY_SECONDS
        return in_time and not (opens_field and isinstance(recorded.action, Click))

    def _is_repeatable(self, exchange: Exchange, cause: RecordedAction, actions: Sequence[RecordedAction]) -> bool:
        element = cause.element
        if element is None or _is_consequential(exchange):
            return False
        if activates(cause) and (labels.logs_in(cause, exchange.path) or self._sends_second_factor(actions)):
            self._logged_in_at = cause.at
            return True
        if cause.enters_code and self._sends_second_factor(actions):
            return True
        if labels.logs_out(labels.label_of(cause)):
            return labels.logs_out(code_words(exchange.path))
        if activates(cause) and not (element.role == "combobox" and isinstance(cause.action, Click)):
            by_markup = is_search_control(element) and not labels.is_consequential(labels.label_of(cause))
            return by_markup or (labels.speaks_of_searching(cause) and _names_search(exchange))
        # What an earlier field saves after a pause comes while the next one is typed in.
        others = [
            value for one in actions if one.element and one.element.ref != element.ref for value in entered_by(one)
        ]
        suggests = element.role == "combobox" and element.tag != "select"
        if is_search_control(element) and _names_search(exchange):
            return True
        asks = suggests or is_search_control(element) or _names_search(exchange)
        return asks and not (exchange.is_document or carries(exchange, others))

    def _sends_second_factor(self, actions: Sequence[RecordedAction]) -> bool:
        """A one-time code that follows a log-in at once is part of it. Elsewhere, a code may confirm a payment."""
        since = [one for one in actions if one.at > self._logged_in_at]
        only_form = all(isinstance(one.action, INPUTS) or one.at not in self._explained for one in since[:-1])
        return bool(self._logged_in_at) and only_form and any(one.enters_code for one in since[-2:])


def cause_among(actions: Sequence[RecordedAction]) -> RecordedAction | None:
    """The last action that can cause a write, unless a page has been opened by its address since."""
    last = next((one for one in reversed(actions) if one.action.causes_writes or one.action.changes_page), None)
    return last if last and last.action.causes_writes else None


def _claims_change(recorded: RecordedAction) -> bool:
    confirmed = any(one.kind == "confirm" and one.accepted for one in recorded.dialogs)
    return confirmed or labels.expected_effect(recorded) == "commit"


def _is_consequential(exchange: Exchange) -> bool:
    """By its method or its name. That can only add a commit."""
    named = concepts(_name_of(exchange), "dangerous") - {"@logout"}
    return exchange.method not in ("GET", "POST", SOCKET) or bool(named)


def _names_search(exchange: Exchange) -> bool:
    fields = (conventions.name_words(conventions.key_of(path)) for path in exchange.message.fields)
    return bool(ideas(_name_of(exchange)) & {"@search", "@filter"} or SEARCH_FIELDS.intersection(fields))


def _name_of(exchange: Exchange) -> str:
    """The words that say what it does. Earlier parts of its path are nouns, as "books" is in /books/find."""
    parts = [one for one in exchange.message.segments.values() if not conventions.is_id(one)]
    return code_words(" ".join([*parts[-1:], *operation(exchange)[3:]]))


def _renews_log_in(exchange: Exchange) -> bool:
    has_grant = any(conventions.name_words(one) == "refresh token" for one in exchange.message.fields)
    return exchange.method == "POST" and has_grant and conventions.names_renewal(exchange.path)


def _shape(exchange: Exchange) -> Shape:
    """The same for each of a page's polls. One address may serve many calls, so only ids and times may differ."""
    fields = exchange.message.fields.items()
    return operation(exchange), frozenset((path, re.sub(r"\S*\d\S*", "0", " ".join(one))) for path, one in fields)
