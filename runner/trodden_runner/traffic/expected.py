"""The writes that one attempt at a stored step may send, and those that it has sent."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace

from trodden_runner.browser.exchange import Exchange
from trodden_taskgraph.contract.check import check_write
from trodden_taskgraph.contract.comparison import Difference
from trodden_taskgraph.contract.context import Context
from trodden_taskgraph.contract.describe import side_by_side
from trodden_taskgraph.contract.message import READING_METHODS
from trodden_taskgraph.contract.operations import has_most_fields, has_moved, same_address, same_call
from trodden_taskgraph.format.contract import Contract, Write
from trodden_taskgraph.format.site import Site

NOT_TAUGHT = "it is not the request that was taught"
SENT_ALREADY = "it has been sent already"


@dataclass(frozen=True, eq=False)
class Sent:
    exchange: Exchange
    write: Write | None  # the taught write that it is
    context: Context
    changed: bool = False  # it is not as any contract has it, so a new one is learned
    moved: bool = False  # it differs in more than the names of its fields
    new_fields: tuple[str, ...] = ()


@dataclass(frozen=True)
class Objection:
    exchange: Exchange
    write: Write | None  # the taught write that it comes nearest to
    why: str
    differences: Sequence[Difference] = ()
    final: bool = False  # it is the step's own write, so waiting for a better one is pointless

    @property
    def table(self) -> str:
        return side_by_side(self.write, self.exchange.message, self.differences)


@dataclass
class ExpectedWrites:
    contracts: Sequence[Contract]  # newest first
    context: Context
    site: Site
    may_move: bool = False  # the page clearly means what it did, so a write may have a new address
    vouched: bool = False  # somebody has approved the target, so that address may have any name
    exact: bool = False  # nobody has verified the target, so it may send only its taught request, with no new field
    accepted: Collection[str] = ()  # the tables of the objections that a person has overruled

    sent: list[Sent] = field(default_factory=list)
    objections: list[Objection] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.contract = self.contracts[0]  # the one that the site follows

    def closed(self) -> "ExpectedWrites":
        """For the time after the step. It allows nothing, and still notes what is held back."""
        return ExpectedWrites([Contract()], self.context, self.site, objections=self.objections)

    @property
    def main(self) -> list[Sent]:
        """What has been sent, other than optional writes."""
        return [one for one in self.sent if not (one.write and one.write.optional)]

    @property
    def pending(self) -> list[Write]:
        """The required writes that have not left."""
        left = list(self.contract.required)
        for one in self.sent:
            if one.write in left:
                left.remove(one.write)
        return left

    def is_operation(self, write: Write, exchange: Exchange) -> bool:
        return is_operation(write, exchange, self.site, self.context)

    def candidates(self, exchange: Exchange) -> Iterator[tuple[Contract, Write]]:
        """The taught writes with this operation. Once one contract's write has left, the others are out."""
        for contract in [self.contract] if self.main else self.contracts:
            yield from ((contract, one) for one in contract.writes if self.is_operation(one, exchange))

    def match(self, exchange: Exchange) -> Sent | Objection | None:
        """Compares a request with the taught writes of its operation. None if there are none."""
        objection = None
        for contract, write in self.candidates(exchange):
            if self._is_spent(contract, write):
                # A GET's address is also that of the page that follows it.
                is_read = write.method == "GET" and all(one.exchange.url != exchange.url for one in self.sent)
                objection = objection or (None if is_read else Objection(exchange, write, SENT_ALREADY))
            elif isinstance(result := self._check(contract, write, exchange, moved=False), Sent):
                self.contract = contract if self.main or not write.optional else self.contract
                return result
            elif not write.opaque and (objection is None or not objection.final):
                objection = result
        return objection

    def match_moved(self, exchange: Exchange) -> Sent | Objection:
        """Judges a write of an untaught operation by the oldest contract, so that small moves cannot add up."""
        contract = self.contract if self.main else self.contracts[-1]
        write = next(iter(self.pending if self.main else contract.required), None)
        target, heading = self.context.target, self.context.page.heading
        may_move = self.may_move and self.site.slot_of(exchange.url) == (write and write.slot)
        label = target.title if target else ""
        if write and may_move and (self.vouched or has_moved(write, exchange.message, label, heading)):
            result = self._check(contract, write, exchange, moved=True)
            self.contract = contract if isinstance(result, Sent) else self.contract
            return replace(result, final=False) if isinstance(result, Objection) else result
        return Objection(exchange, write, NOT_TAUGHT)

    def as_changed(self, exchange: Exchange, write: Write | None) -> Sent:
        """For a write that leaves on other evidence than its contract, such as a person's word."""
        pending = self.pending
        stands_for = write if write in pending or (write and write.optional) else next(iter(pending), None)
        return Sent(exchange, stands_for, self._context_now(), changed=True, moved=True)

    def _is_spent(self, contract: Contract, write: Write) -> bool:
        """A write that the site turned away may be tried again, as a page does once it has renewed its token."""
        if write.optional or write.safe or write.opaque:
            return False
        made = (one for one in self.sent if one.write == write and not one.exchange.is_client_error)
        return sum(1 for _ in made) >= contract.writes.count(write)

    def _check(self, contract: Contract, write: Write, exchange: Exchange, moved: bool) -> Sent | Objection:
        context = self._context_now()
        found = check_write(contract, write, exchange.message, context, moved=moved, exact=self.exact)
        if found.differences:
            # A partial contract does not know the other calls that its endpoint takes.
            is_own = not write.optional and (not contract.partial or has_most_fields(write, exchange.message))
            return Objection(exchange, write, found.differences[0].why, found.differences, is_own)
        if early := self._must_wait_for(contract, write):
            return Objection(exchange, write, f"it must follow {early.method} {early.path}, which was not sent")
        return Sent(exchange, write, context, moved or found.rearranged, moved, found.new_fields)

    def _must_wait_for(self, contract: Contract, write: Write) -> Write | None:
        """A write with no value of its own, such as "publish", acts on what the writes before it have saved."""
        if write.optional or _has_values(write):
            return None
        earlier = contract.required[: contract.required.index(write)]
        return next((one for one in earlier if _has_values(one) and all(sent.write != one for sent in self.sent)), None)

    def _context_now(self) -> Context:
        """The step's first write may have made the record that its next one names."""
        if not self.main:
            return self.context
        return replace(self.context, trail=replace(self.context.trail, committed=True))


def is_operation(write: Write, exchange: Exchange, site: Site, context: Context) -> bool:
    if site.slot_of(exchange.url) != write.slot or (write.method not in READING_METHODS and not exchange.is_write):
        return False
    message, prefix = exchange.message, site.prefixes.get(write.slot, "")
    return same_address(write, message, context, prefix) and same_call(write, message, context.values)


def _has_values(write: Write) -> bool:
    return bool(write.carries) or any(one.source == "parameter" for one in write.fields)
