"""The guard: every request of a window passes through it, and leaves only if the current step's permit allows."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace

from trodden_runner.browser.exchange import Exchange
from trodden_runner.browser.traffic import Traffic, Verdict
from trodden_runner.traffic.expected import ExpectedWrites
from trodden_runner.traffic.secrets import Secrets
from trodden_taskgraph.format.site import Site, origin_of
from trodden_taskgraph.format.step import Effect

REHEARSED = "it was only rehearsed"


@dataclass(frozen=True)
class Permit:
    """What the current step may send."""

    effect: Effect | None = None  # None between steps, and while a target is searched for
    writes: ExpectedWrites | None = None  # of a stored step: what its contract lets it send
    strict: bool = False  # the page is not as taught, so no untaught write may leave, even in the background
    repeatable: bool = False  # the page shows a log-in or a search, whose values may go to a new address of the site
    same_site: bool = False  # no page of another site may be opened
    only: Callable[[Exchange], bool] | None = None  # in a rehearsal: whatever this rejects is held back
    by_hand: bool = False  # a person is using the window
    on_hold: Callable[[], None] = lambda: None  # called when one of that person's requests is held back


class Rules(ABC):
    """Judges the requests that the guard's own checks let through: by what was taught, or by asking a person."""

    @abstractmethod
    def judge(self, exchange: Exchange, permit: Permit) -> Verdict:
        """Why the request is held back, or None to let it leave."""

    def judge_by_hand(self, exchange: Exchange, permit: Permit) -> Verdict:
        return None

    def step_began(self, permit: Permit) -> None:
        return None

    def step_ended(self) -> None:
        return None

    def refuse(self, reason: str) -> str:
        return reason


class AllowAll(Rules):
    """For a script that is being imported: the user has agreed that it runs for real."""

    def judge(self, exchange: Exchange, permit: Permit) -> None:
        send_once(exchange)


class Guard:
    def __init__(self, traffic: Traffic, site: Site, secrets: Secrets, rules: Rules) -> None:
        self.site, self.secrets = site, secrets
        self._traffic, self._rules = traffic, rules
        self.grant(Permit())

    def grant(self, permit: Permit) -> None:
        """From now on, this guard judges the window's requests by this permit."""
        self._permit, self._traffic.gate = permit, self._judge
        self._rules.step_began(permit)

    def end_step(self) -> None:
        """Withdraws what the step was allowed. Its restrictions stay, for the requests that a page sends late."""
        writes = self._permit.writes and self._permit.writes.closed()
        self._permit = replace(self._permit, effect=None, writes=writes, repeatable=False, by_hand=False)
        self._rules.step_ended()

    def _judge(self, exchange: Exchange) -> Verdict:
        permit, rules = self._permit, self._rules
        if permit.only and not permit.only(exchange):
            return REHEARSED
        if permit.by_hand:
            return rules.judge_by_hand(exchange, permit)
        if reason := self.secrets.leak(exchange):
            return rules.refuse(reason)
        if permit.same_site and exchange.is_document and not self.site.slot_of(exchange.url):
            return rules.refuse(other_site(exchange))
        return rules.judge(exchange, permit)


def send_once(exchange: Exchange) -> None:
    """While a task is taught, any write may be a commit."""
    exchange.once = exchange.is_write and exchange.kind != "Ping"


def other_site(exchange: Exchange) -> str:
    return f"it goes to {origin_of(exchange.url)}, which the task does not use"
