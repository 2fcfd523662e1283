"""Decides which action caused each write of a demonstration, and which writes the site sent by itself."""

from collections import defaultdict
from dataclasses import dataclass, field

from trodden_runner.browser.exchange import SOCKET, Exchange
from trodden_runner.teach.builder.demonstration import Demonstration, RecordedAction
from trodden_runner.teach.builder.evidence import activates, entered_by, notices_after
from trodden_runner.teach.builder.labels import expected_effect
from trodden_runner.traffic.learning import looks_opaque
from trodden_runner.traffic.requests import carries, is_analytics, is_named
from trodden_taskgraph import limits
from trodden_taskgraph.contract import conventions
from trodden_taskgraph.format.actions import Fill
from trodden_taskgraph.format.site import origin_of, related
from trodden_taskgraph.page.outcome import path_shape

PROMPT_SECONDS = 2  # an action's own write leaves within this, unless the page keeps it back on purpose
PAUSE_SECONDS = 0.25  # a write that follows another after a longer pause is on a timer of its own

Operation = tuple[str, ...]


@dataclass
class Writes:
    own: list[Exchange] = field(default_factory=list)
    on_load: list[Exchange] = field(default_factory=list)  # sent by a page that had just been opened
    other: list[Exchange] = field(default_factory=list)  # analytics, polls and the like


def operation(exchange: Exchange) -> Operation:
    """A socket message with no name for its call is known by its fields."""
    message = exchange.message
    named = [f"{path}={values[0]}" for path, values in sorted(message.fields.items()) if conventions.names_call(path)]
    named += sorted(message.fields) if message.method == SOCKET and not is_named(exchange) else []
    return (message.method, origin_of(exchange.url), path_shape(message.path), message.call, *named)


def attribute(demonstration: Demonstration) -> dict[RecordedAction, Writes]:
    found = _by_time(demonstration)
    for index, recorded in enumerate(demonstration.actions):
        for exchange in list(found[recorded].own):
            if owner := _earlier_cause(demonstration, found, index, exchange):
                found[recorded].own.remove(exchange)
                found[owner].own.append(exchange)
    typed = [value for recorded in demonstration.actions for value in entered_by(recorded)]
    spontaneous = {operation(one) for writes in found.values() for one in (*writes.on_load, *writes.other)}
    spontaneous |= {
        operation(one)
        for recorded, writes in found.items()
        for one in writes.own
        if _is_late(recorded, writes.own, one) and one.method in ("POST", SOCKET) and not carries(one, typed)
    }
    for recorded, writes in found.items():
        doubted = [one for one in writes.own if _may_be_background(recorded, one, typed, spontaneous)]
        doubted = [one for one in doubted if one not in demonstration.held]
        # An action that claims to have done something needs a write to have done it with.
        if doubted == writes.own and _claims_change(demonstration, recorded):
            candidates = [one for one in doubted if not (one.kind == "Ping" or one.message.is_heartbeat)]
            candidates = [one for one in candidates if related(one.url, recorded.snapshot.url)]
            doubted = [one for one in doubted if one not in sorted(candidates, key=is_analytics)[:1]]
        writes.own, writes.other = [one for one in writes.own if one not in doubted], writes.other + doubted
    return found


def _by_time(demonstration: Demonstration) -> dict[RecordedAction, Writes]:
    """A write belongs to the last action that can cause one, unless its page has been opened since."""
    found: dict[RecordedAction, Writes] = defaultdict(Writes)
    cause, loaded = None, set[str]()
    for recorded in demonstration.actions:
        if recorded.action.causes_writes:
            cause, loaded = recorded, set()
        elif recorded.action.changes_page:
            cause = None
        writes = found[recorded]
        for exchange in (one for one in recorded.exchanges if not one.blocked or one in demonstration.held):
            if exchange in demonstration.held:
                found[cause or recorded].own.append(exchange)
            elif exchange.is_write and not exchange.redirected:
                if exchange.frame in loaded or (loaded and not exchange.frame):  # a socket belongs to no frame
                    writes.on_load.append(exchange)
                elif cause and exchange.started - cause.at < limits.WRITE_DELAY_SECONDS:
                    found[cause].own.append(exchange)
                else:
                    writes.other.append(exchange)
            if exchange.is_document and exchange.status not in (204, 0) and not recorded.downloads:
                loaded.add(exchange.frame)
    return found


def _earlier_cause(
    demonstration: Demonstration, found: dict[RecordedAction, Writes], index: int, exchange: Exchange
) -> RecordedAction | None:
    """The earlier action whose write this is, if the page has kept it back: after a pause in typing, or for an undo."""
    recorded = demonstration.actions[index]
    if exchange.is_document or is_analytics(exchange) or carries(exchange, entered_by(recorded)):
        return None
    own = found[recorded].own
    before = own[: own.index(exchange)]
    on_timer = bool(before) and all(exchange.started - (one.ends or exchange.started) > PAUSE_SECONDS for one in before)
    if not (on_timer or isinstance(recorded.action, Fill) or _is_late(recorded, own, exchange)):
        return None
    is_next_click = True  # a later one comes when any pause in typing is over
    for earlier in reversed(demonstration.actions[:index]):
        if earlier.snapshot.document != recorded.snapshot.document or (activates(earlier) and found[earlier].own):
            break
        if isinstance(earlier.action, Fill) and carries(exchange, values := entered_by(earlier)):
            is_only = not any(carries(one, values) for one in (*found[earlier].own, *before))
            if is_only and is_next_click and (before or not activates(recorded)):
                return earlier
        is_next_click &= not activates(earlier)
        if activates(earlier) and notices_after(demonstration, earlier):
            return earlier if before or not _claims_change(demonstration, recorded) else None
    return None


def _is_late(recorded: RecordedAction, own: list[Exchange], exchange: Exchange) -> bool:
    earlier = (one.ends or one.started for one in own if one.started < exchange.started)
    return exchange.started - max((recorded.at, recorded.chosen_at, *earlier)) > PROMPT_SECONDS


def _may_be_background(
    recorded: RecordedAction, exchange: Exchange, typed: list[str], spontaneous: set[Operation]
) -> bool:
    if exchange.is_document or (looks_opaque(exchange) and exchange.message.method == SOCKET):
        return False
    if not related(exchange.url, recorded.snapshot.url):
        # Another site's API answers with something, and a tracker does not.
        return (exchange.status in (0, 204) and exchange.method != SOCKET) or is_analytics(exchange)
    if exchange.message.is_heartbeat:
        return True
    return not carries(exchange, typed) and (is_analytics(exchange) or operation(exchange) in spontaneous)


def _claims_change(demonstration: Demonstration, recorded: RecordedAction) -> bool:
    confirmed = any(one.kind == "confirm" and one.accepted for one in recorded.dialogs)
    return confirmed or expected_effect(recorded) == "commit" or bool(notices_after(demonstration, recorded))
