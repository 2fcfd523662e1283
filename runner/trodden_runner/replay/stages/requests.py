"""What a stored step has sent, and what the guard has held back."""

from dataclasses import dataclass

from trodden_runner.browser.exchange import Exchange
from trodden_runner.engine.executor import Performed
from trodden_runner.replay.runtime import Runtime
from trodden_runner.replay.stages.dialogs import TaughtDialogs
from trodden_runner.traffic.expected import SENT_ALREADY, ExpectedWrites, Objection, Sent
from trodden_runner.traffic.guard import Permit
from trodden_runner.traffic.requests import carries, is_analytics
from trodden_taskgraph.contract.describe import address_of
from trodden_taskgraph.contract.parameters import VALUE_LOST
from trodden_taskgraph.format.actions import INPUTS
from trodden_taskgraph.format.contract import Write
from trodden_taskgraph.format.step import Step
from trodden_taskgraph.stops import Kind, Stop

CHANGING = ("PUT", "PATCH", "DELETE")  # unlike a POST, these are never a mere ping


def is_own_write(permit: Permit, exchange: Exchange) -> bool:
    """Whether it left the browser as one of the step's writes."""
    return permit.writes is not None and any(one.exchange is exchange for one in permit.writes.main)


@dataclass(frozen=True)
class StepRequests:
    """The requests that have been made since a step's action began."""

    runtime: Runtime
    step: Step
    performed: Performed

    @property
    def expected(self) -> ExpectedWrites | None:
        return self.performed.command.permit.writes

    @property
    def sent(self) -> list[Sent]:
        return self.expected.main if self.expected else []

    @property
    def pending(self) -> list[Write]:
        """The taught writes that have not left. A person may have done the step in another way."""
        return self.expected.pending if self.expected and not self.performed.command.by_hand else []

    @property
    def is_partial(self) -> bool:
        return self.expected is None or self.expected.contract.partial

    @property
    def objections(self) -> list[Objection]:
        found = (one for one in self.expected.objections if one.why != SENT_ALREADY) if self.expected else ()
        return [one for one in found if one.final or not is_analytics(one.exchange)]

    def held_back(self, waited: bool = False) -> Stop | None:
        """Why the step did not happen, if a dialog was declined or the guard held its request back.

        `waited` means that its taught writes are no longer expected, so that whatever came in their place counts.
        """
        dialogs = self.performed.command.dialog_handler
        if isinstance(dialogs, TaughtDialogs) and dialogs.declined:
            return Stop("new-input-or-terms", f"a dialog asks '{dialogs.declined}'")
        decisive = [one for one in self.objections if self._is_decisive(one, waited)]
        if objection := max(decisive, key=lambda one: (one.final, bool(one.differences)), default=None):
            # A button that nobody has verified may have changed the value itself.
            is_lost = objection.why.startswith(VALUE_LOST) and not (self.expected and self.expected.exact)
            stop = held_stop(objection.exchange, objection.why, "value-not-accepted" if is_lost else "meaning-changed")
            stop.table, stop.acceptable = objection.table, self._is_acceptable(objection)
            return stop
        for one in self.performed.observed.exchanges:
            leaks_secret = "{" in one.blocked and self.runtime.secrets.leak(one) is not None
            if (
                one.blocked
                and one.blocked != SENT_ALREADY
                and (self._loads_tab(one) or (self.pending and leaks_secret))
            ):
                return held_stop(one, one.blocked)
        return None

    def _is_decisive(self, objection: Objection, waited: bool) -> bool:
        if self._loads_tab(objection.exchange):
            return True
        if self.pending:  # a field may send half of its value before it sends the whole
            return waited or (objection.final and not isinstance(self.step.action, INPUTS))
        if not self.step.action.activates_target:
            return False
        if self.step.effect == "commit" and (not self.sent or objection.exchange.method in CHANGING):
            return True
        typed = (
            (one.value for one in self.expected.context.entries if not (one.sent or one.chosen))
            if self.expected
            else ()
        )
        return carries(objection.exchange, typed) or self._continues(objection.exchange)

    def _continues(self, exchange: Exchange) -> bool:
        """Whether it may be the second half of the commit, by having the first one's address in its own."""
        first = (one.exchange.path.rstrip("/") for one in self.sent if self.step.effect == "commit")
        return any(path and exchange.path.startswith(f"{path}/") for path in first)

    def _is_acceptable(self, objection: Objection) -> bool:
        return not self.runtime.job.dry_run and self.runtime.job.site.slot_of(objection.exchange.url) is not None

    def _loads_tab(self, exchange: Exchange) -> bool:
        return exchange.is_document and self.runtime.window.is_tab_request(exchange)


def held_stop(exchange: Exchange, why: str, kind: Kind = "meaning-changed") -> Stop:
    return Stop(kind, f"a request ({address_of(exchange.message)}) that was held back, because {why}")
