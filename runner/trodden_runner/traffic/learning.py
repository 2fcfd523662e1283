"""Turns a request that a step has sent, and its reply, into a write of a contract."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from trodden_runner.browser.exchange import SOCKET, Exchange
from trodden_runner.traffic.requests import responses
from trodden_taskgraph import limits
from trodden_taskgraph.contract import conventions
from trodden_taskgraph.contract.context import Context
from trodden_taskgraph.contract.learn import learn_write, operation_of
from trodden_taskgraph.contract.replies import Response, learn_reply
from trodden_taskgraph.format.contract import Contract, Reply, Write
from trodden_taskgraph.format.site import Site
from trodden_taskgraph.page.form_changes import numbered_lines
from trodden_taskgraph.page.marker import Marker
from trodden_taskgraph.snapshot import Snapshot

NOTICEABLE_DELAY = 0.5  # seconds


@dataclass(frozen=True)
class Observed:
    """A write of a step, and what is known of its part in the step."""

    exchange: Exchange
    safe: bool = False
    optional: bool = False
    opaque: bool = False
    delay: float = 0


def looks_opaque(exchange: Exchange) -> bool:
    """Whether it cannot be read, or is a socket event that is only called "event" or the like."""
    message = exchange.message
    return message.opaque or (message.method == SOCKET and conventions.names_call(message.call))


def own_responses(exchange: Exchange, traffic: Sequence[Exchange]) -> list[Response]:
    """What came over a socket after its next write is taken to answer that one."""
    if exchange.method != SOCKET or exchange.message.id:
        return responses(exchange)
    later = (one for one in traffic if one.url == exchange.url and one.started > exchange.started and one.is_write)
    theirs = len(next(later, replace(exchange, received=[])).received)
    return responses(replace(exchange, received=exchange.received[: len(exchange.received) - theirs]))


@dataclass(frozen=True)
class ContractLearner:
    site: Site
    marker: Marker
    traffic: Sequence[Exchange]
    after: Snapshot  # the page that followed the step

    def contract(self, observed: Sequence[tuple[Observed, Context]]) -> Contract:
        writes = list[Write]()
        for write in (self._write(*one) for one in observed):
            repeats = any(one.replace(delay=0, reply=None) == write.replace(delay=0, reply=None) for one in writes)
            # How often these are sent depends on timing.
            writes += [] if repeats and (write.optional or write.opaque or write.safe) else [write]
        checked = (context for one, context in observed if not (one.safe or one.optional or one.opaque))
        context = next(checked, Context())
        numbered = len(numbered_lines(context.page, context.target)) if context.target else 0
        return Contract(writes=tuple(writes[: limits.WRITES_PER_STEP]), prose=tuple(context.prose), numbered=numbered)

    def operation(self, exchange: Exchange) -> Write:
        return operation_of(exchange.message, self.site.admit(exchange.url), self.marker)

    def _write(self, observed: Observed, context: Context) -> Write:
        exchange, message = observed.exchange, observed.exchange.message
        delay = min(round(observed.delay, 1), limits.WRITE_DELAY_SECONDS) if observed.delay > NOTICEABLE_DELAY else 0
        base = self.operation(exchange).replace(
            safe=observed.safe, optional=observed.optional, opaque=observed.opaque or message.opaque, delay=delay
        )
        write = learn_write(message, base, context, self.after, self.marker)
        if write.optional or not (response := next(iter(own_responses(exchange, self.traffic)), None)):
            return write
        if write.opaque and message.method == SOCKET:
            return write.replace(reply=Reply())
        return write.replace(reply=learn_reply(response, message, write, self.marker))
