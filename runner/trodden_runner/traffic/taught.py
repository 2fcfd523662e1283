"""The guard's rules for a stored task: a write leaves only if a contract, or other evidence, allows it."""

from collections import deque
from collections.abc import Mapping
from dataclasses import replace

from trodden_runner.browser.exchange import SOCKET, Exchange
from trodden_runner.traffic.background import Background
from trodden_runner.traffic.expected import NOT_TAUGHT, SENT_ALREADY, ExpectedWrites, Objection, Sent, is_operation
from trodden_runner.traffic.guard import Permit, Rules, other_site
from trodden_runner.traffic.requests import carries, is_analytics, is_single_sign_on
from trodden_taskgraph.contract.context import Context
from trodden_taskgraph.contract.operations import has_most_fields
from trodden_taskgraph.contract.stored import contracts_of
from trodden_taskgraph.contract.trail import Trail
from trodden_taskgraph.format.contract import Write
from trodden_taskgraph.format.site import Site
from trodden_taskgraph.format.version import Version
from trodden_taskgraph.language import concepts
from trodden_taskgraph.text.words import code_words

OTHER_COMMIT = "it is the request of a commit"
NOT_SAFE = "it is not known to be safe to repeat"
REMEMBERED_STEPS = 50  # whose optional writes may still come


class TaughtRules(Rules):
    def __init__(self, version: Version, site: Site, dry_run: bool) -> None:
        self._site, self._dry_run, self._background = site, dry_run, Background(version, self._is_operation)
        writes = [(node, one) for node in version.body for contract in contracts_of(node) for one in contract.writes]
        self._opaque = [one for _, one in writes if one.opaque]
        commits = (one for node, one in writes if node.step.effect == "commit")
        self._commits = [one for one in commits if not (one.optional or one.opaque)]
        self._earlier: deque[ExpectedWrites] = deque(maxlen=REMEMBERED_STEPS)
        self.withheld: Exchange | None = None  # by a dry run from this page, which may not work without it
        self.follow({}, Trail())

    def follow(self, values: Mapping[str, str], trail: Trail) -> None:
        """Takes in how far the run has come."""
        self._entered = [one.value for one in trail.entries if not one.chosen]
        self._context = Context(trail=trail, values=values)

    def step_began(self, permit: Permit) -> None:
        if permit.effect:
            has_secret = any(one.secret and not one.sent for one in self._context.entries)
            self._background.step_began(logs_in=permit.repeatable and has_secret)
        if permit.writes and any(one.optional for one in permit.writes.contract.writes):
            self._earlier.appendleft(permit.writes)

    def judge(self, exchange: Exchange, permit: Permit) -> str | None:
        result = self._judge(exchange, permit)
        if isinstance(result, Objection) and permit.writes:
            if result.table in permit.writes.accepted and result.why != SENT_ALREADY:
                result = permit.writes.as_changed(exchange, result.write)
            else:
                permit.writes.objections.append(result)
        if isinstance(result, Sent) and permit.writes:
            permit.writes.sent.append(result)
            exchange.once = not (result.write and (result.write.safe or result.write.optional))
        reason = result.why if isinstance(result, Objection) else result if isinstance(result, str) else None
        self._background.note(exchange, left=not reason)
        if exchange.is_document and not reason:
            self.withheld = None
        return reason

    def judge_by_hand(self, exchange: Exchange, permit: Permit) -> str | None:
        """Holds back only other steps' commits: the journal would not know of them, so they would be sent again."""
        expected = permit.writes
        own = next((write for _, write in expected.candidates(exchange)), None) if expected else None
        if own is None and self.is_background(exchange):
            return None
        if own is None and (commit := self._commit(exchange)) and has_most_fields(commit, exchange.message):
            permit.on_hold()
            return OTHER_COMMIT
        if expected and (own or (exchange.is_write and self._is_for_site(exchange) and not is_analytics(exchange))):
            expected.sent.append(Sent(exchange, own, expected.context))
            exchange.once = True
        return None

    def _judge(self, exchange: Exchange, permit: Permit) -> Sent | Objection | str | None:
        """An objection may stop the step, or be put to a person. A plain reason only drops the request."""
        if exchange.redirected and not (exchange.is_write and not self._site.slot_of(exchange.url)):
            exchange.once = exchange.redirected.once and exchange.is_write
            return None  # the site itself has sent it on
        own = permit.writes.match(exchange) if permit.writes else None
        if isinstance(own, Sent):
            return self._if_safe(exchange, own.write) or own
        if known := self._background.by_fields(exchange):
            return self._in_background(exchange, known)
        if own or self._commit(exchange):
            return own or Objection(exchange, None, OTHER_COMMIT)
        if not exchange.is_write:
            return self._judge_read(exchange, permit)
        if is_single_sign_on(exchange):
            return None
        if self._background.renews_log_in(exchange) and not carries(exchange, self._entered):
            return None
        # A move to find a target is not a step, so what it sends is not known to be harmless.
        opaque = None if permit.strict and not permit.effect else self._among(self._opaque, exchange)
        if known := self._late_optional(exchange) or opaque:
            return self._if_safe(exchange, known)
        if known := self._background.by_address(exchange):
            return self._in_background(exchange, known)
        return self._judge_untaught(exchange, permit)

    def _if_safe(self, exchange: Exchange, write: Write | None) -> str | None:
        """A dry run drops a step's write, unless it is safe."""
        if not self._dry_run or (write and write.safe):
            return None
        self.withheld = self.withheld or exchange
        return NOT_SAFE

    def _in_background(self, exchange: Exchange, write: Write) -> str | None:
        """In a dry run, the page may miss what it sends over a socket, or what nothing is known about."""
        typed = (one.value for one in self._context.entries if not one.sent)
        if not self._dry_run or (write.safe and not carries(exchange, typed)):
            return None
        if (write.safe or write.opaque or write.method == SOCKET) and not is_analytics(exchange):
            self.withheld = self.withheld or exchange
        return NOT_SAFE

    def _judge_read(self, exchange: Exchange, permit: Permit) -> Sent | Objection | None:
        """A GET may be a write too: by its token, or because it comes in place of the step's own."""
        expected, own = permit.writes, self._site.slot_of(exchange.url) and exchange.kind != "Ping"
        if not own or exchange.message.kind == "control":
            return None
        if expected and (pending := expected.pending) and not expected.main:
            replaces = pending[0].method == "GET" or carries(exchange, self._entered) or exchange.message.has_token
            if permit.effect == "commit" and exchange.is_document and replaces:
                return expected.match_moved(exchange)
        if not exchange.message.has_token or self._background.is_on_load(exchange):
            return None
        partial = expected is not None and expected.contract.partial
        if self._dry_run and (exchange.is_document or partial or permit.strict):
            self.withheld = exchange
            return Objection(exchange, None, "it has an anti-forgery token, so it may change something")
        if permit.strict and exchange.is_document:
            return Objection(exchange, None, NOT_TAUGHT)
        return expected.as_changed(exchange, None) if expected and partial and exchange.is_document else None

    def _judge_untaught(self, exchange: Exchange, permit: Permit) -> Sent | Objection | str | None:
        expected, has_value = permit.writes, carries(exchange, self._entered)
        if self._dry_run:
            return Objection(exchange, None, NOT_SAFE) if self._is_for_site(exchange) else NOT_SAFE
        if not self._is_for_site(exchange):
            return "nobody taught it" if permit.strict or has_value else None
        if not self._site.slot_of(exchange.url) and (exchange.is_document or has_value):
            return Objection(exchange, None, other_site(exchange))
        comes_with_page = self._background.is_on_load(exchange) and not permit.strict
        if (comes_with_page or self._background.repeats_load(exchange)) and not has_value:
            return None
        has_form = has_value or expected is None or all(one.sent for one in self._context.entries)
        if permit.repeatable and has_form and not _names_a_consequence(exchange):
            return expected.as_changed(exchange, None) if expected else None
        if expected is None:
            return Objection(exchange, None, NOT_TAUGHT)
        if expected.contract.partial and not permit.strict and self._may_complete(exchange, permit, expected):
            return replace(expected.as_changed(exchange, None), write=None)
        return expected.match_moved(exchange)

    def _may_complete(self, exchange: Exchange, permit: Permit, expected: ExpectedWrites) -> bool:
        """A partial contract has no socket messages, and none of the writes that follow a commit's main one."""
        if exchange.message.method == SOCKET and not expected.contract.held:
            return True
        return permit.effect == "commit" and not expected.pending and not is_analytics(exchange)

    def _is_for_site(self, exchange: Exchange) -> bool:
        return exchange.is_document or self._site.is_related(exchange.url)

    def is_background(self, exchange: Exchange) -> bool:
        known = self._background.by_fields(exchange) or self._background.by_address(exchange)
        return known is not None or is_single_sign_on(exchange)

    def _is_operation(self, write: Write, exchange: Exchange) -> bool:
        return is_operation(write, exchange, self._site, self._context)

    def _among(self, writes: list[Write], exchange: Exchange) -> Write | None:
        return next((one for one in writes if self._is_operation(one, exchange)), None)

    def _commit(self, exchange: Exchange) -> Write | None:
        """The commit whose operation this is. A GET has a page's address, so it needs its token and fields too."""
        commit = self._among(self._commits, exchange)
        if commit is None or commit.method != "GET":
            return commit
        return commit if exchange.message.has_token and has_most_fields(commit, exchange.message) else None

    def _late_optional(self, exchange: Exchange) -> Write | None:
        matches = (one.match(exchange) for one in self._earlier)
        return next((one.write for one in matches if isinstance(one, Sent) and one.write and one.write.optional), None)


def _names_a_consequence(exchange: Exchange) -> bool:
    """Whether its address speaks of something such as deleting. It can only add a stop."""
    return bool(concepts(code_words(f"{exchange.method} {exchange.path}"), "dangerous") - {"@logout"})
