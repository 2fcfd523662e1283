"""The guard: every request of a window passes through it, and leaves only if the current step's permit allows."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Set
from dataclasses import dataclass, field, replace

from trodden_runner.browser.exchange import Exchange
from trodden_runner.browser.traffic import Traffic, Verdict
from trodden_runner.traffic.secrets import Secrets
from trodden_taskgraph.format.site import Site, origin_of
from trodden_taskgraph.format.step import Effect, RequestShape


@dataclass(frozen=True)
class Permit:
    """What the current step may send."""

    effect: Effect | None = None  # None between steps, and while a target is searched for
    request: RequestShape | None = None  # the request that the step sent when it was taught
    strict: bool = False  # the page is not as taught, so no untaught write may leave, even in the background
    taught_only: bool = False  # the target is in doubt, so the step may send nothing but its taught request
    exact_fields: Mapping[str, Set[str]] | None = None  # and that with no new field, and only these values in these
    same_site: bool = False  # no page of another site may be opened
    topic: frozenset[str] = frozenset()  # the concepts in the step's label and heading
    typed: Mapping[str, str] = field(default_factory=dict)  # each template that was typed, and what its field shows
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
        return None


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
        self._permit = replace(self._permit, effect=None, request=None, by_hand=False)
        self._rules.step_ended()

    def _judge(self, exchange: Exchange) -> Verdict:
        permit, rules = self._permit, self._rules
        if permit.by_hand:
            return rules.judge_by_hand(exchange, permit)
        if reason := self.secrets.leak(exchange):
            return rules.refuse(reason)
        if permit.same_site and exchange.is_document and not self.site.slot_of(exchange.url):
            return rules.refuse(other_site(exchange))
        return rules.judge(exchange, permit)


def other_site(exchange: Exchange) -> str:
    return f"it goes to {origin_of(exchange.url)}, which the task does not use"
