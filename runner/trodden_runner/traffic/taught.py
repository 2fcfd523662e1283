"""The guard's rules for a stored task: a write leaves only if a contract, or other evidence, allows it."""

from collections import deque
from collections.abc import Mapping
from dataclasses import replace

from trodden_runner.browser.exchange import SOCKET, Exchange
from trodden_runner.traffic.expected import NOT_TAUGHT, SENT_ALREADY, ExpectedWrites, Objection, Sent
from trodden_runner.traffic.guard import Permit, Rules, other_site
from trodden_runner.traffic.requests import RECENT_REPLIES, carries, is_analytics, is_single_sign_on
from trodden_taskgraph.contract import conventions
from trodden_taskgraph.contract.context import Context
from trodden_taskgraph.contract.operations import has_most_fields
from trodden_taskgraph.contract.stored import background_of, contracts_of
from trodden_taskgraph.contract.trail import Trail
from trodden_taskgraph.format.contract import Contract, Write
from trodden_taskgraph.format.site import Site
from trodden_taskgraph.format.version import Version
from trodden_taskgraph.text.words import code_words, concepts

OTHER_COMMIT = "it is the request of a commit"
NOT_SAFE = "it is not known to be safe to repeat"
RENEWAL_SECONDS = 5
REMEMBERED_STEPS = 50  # whose optional writes may still come


class TaughtRules(Rules):
    def __init__(self, version: Version, site: Site, dry_run: bool) -> None:
        self._site, self._dry_run, self._background = site, dry_run, background_of(version)
        self._unnamed = [one for one in self._background if not one.fields]
        writes = [(node, one) for node in version.body for contract in contracts_of(node) for one in contract.writes]
        self._opaque = [one for _, one in writes if one.opaque]
        self._commits = [
            one for node, one in writes if node.step.effect == "commit" and not (one.optional or one.opaque)
        ]
        self._earlier: deque[ExpectedWrites] = deque(maxlen=REMEMBERED_STEPS)
        self._recent: deque[Exchange] = deque(maxlen=RECENT_REPLIES)
        self._untouched: set[str] = set()  # the frames that no step has acted in since they were loaded
        self.withheld: Exchange | None = None  # by a dry run from this page, which may not work without it
        self.follow({}, Trail())

    def follow(self, values: Mapping[str, str], trail: Trail) -> None:
        """Takes in how far the run has come."""
        self.entered = [one.value for one in trail.entries if not one.chosen]
        self._anywhere = ExpectedWrites([Contract()], Context(trail=trail, values=values), self._site)

    def step_began(self, permit: Permit) -> None:
        if permit.effect:
            self._untouched.clear()
        if permit.writes and any(one.optional for one in permit.writes.contract.writes):
            self._earlier.appendleft(permit.writes)

    def is_background(self, exchange: Exchange) -> bool:
        return self._among(self._background, exchange) is not None or is_single_sign_on(exchange)

    def judge(self, exchange: Exchange, permit: Permit) -> str | None:
        result = self._judge(exchange, permit)
        self._recent.append(exchange)
        if isinstance(result, Objection) and permit.writes:
            if result.table in permit.writes.accepted and result.why != SENT_ALREADY:
                result = permit.writes.as_changed(exchange, result.write)
            else:
                permit.writes.objections.append(result)
        if isinstance(result, Sent) and permit.writes:
            permit.writes.sent.append(result)
            exchange.once = not (result.write and (result.write.safe or result.write.optional))
        reason = result.why if isinstance(result, Objection) else result if isinstance(result, str) else None
        if exchange.is_document and not reason:
            self._untouched.add(exchange.frame)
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
        if named := self._named_background(exchange):
            return self._if_safe(exchange, named)
        if own or self._commit(exchange):
            return own or Objection(exchange, None, OTHER_COMMIT)
        if not exchange.is_write:
            return self._judge_read(exchange, permit)
        if is_single_sign_on(exchange) or self._renews_log_in(exchange):
            return None
        # A move to find a target is not a step, so what it sends is not known to be harmless.
        opaque = None if permit.strict and not permit.effect else self._among(self._opaque, exchange)
        if known := self._among(self._unnamed, exchange) or self._late_optional(exchange) or opaque:
            return self._if_safe(exchange, known)
        return self._judge_untaught(exchange, permit)

    def _if_safe(self, exchange: Exchange, write: Write | None) -> str | None:
        """A dry run drops a taught write, unless it is safe."""
        if not self._dry_run or (write and write.safe):
            return None
        if not is_analytics(exchange):
            self.withheld = self.withheld or exchange
        return NOT_SAFE

    def _judge_read(self, exchange: Exchange, permit: Permit) -> Sent | Objection | None:
        """A GET may be a write too: by its token, or because it comes in place of the step's own."""
        expected, own = permit.writes, self._site.slot_of(exchange.url) and exchange.kind != "Ping"
        if not own or exchange.message.kind == "control":
            return None
        if expected and (pending := expected.pending) and not expected.main:
            replaces = pending[0].method == "GET" or carries(exchange, self.entered) or exchange.message.has_token
            if permit.effect == "commit" and exchange.is_document and replaces:
                return expected.match_moved(exchange)
            if expected.exact and not self.is_background(exchange):
                return Objection(exchange, pending[0], NOT_TAUGHT)
        if not exchange.message.has_token or (exchange.frame in self._untouched and not exchange.is_document):
            return None
        partial = expected is not None and expected.contract.partial
        if self._dry_run and (exchange.is_document or partial or permit.strict):
            self.withheld = exchange
            return Objection(exchange, None, "it has an anti-forgery token, so it may change something")
        if permit.strict and exchange.is_document:
            return Objection(exchange, None, NOT_TAUGHT)
        return expected.as_changed(exchange, None) if expected and partial and exchange.is_document else None

    def _judge_untaught(self, exchange: Exchange, permit: Permit) -> Sent | Objection | str | None:
        expected, has_value = permit.writes, carries(exchange, self.entered)
        if self._dry_run:
            return Objection(exchange, None, NOT_SAFE) if self._is_for_site(exchange) else NOT_SAFE
        if not self._is_for_site(exchange):
            return "nobody taught it" if permit.strict or has_value else None
        if not self._site.slot_of(exchange.url) and (exchange.is_document or has_value):
            return Objection(exchange, None, other_site(exchange))
        # A socket belongs to no frame.
        just_loaded = exchange.frame in self._untouched or (bool(self._untouched) and not exchange.frame)
        if just_loaded and not (permit.strict or has_value or exchange.is_document):
            return None
        if permit.repeatable and (has_value or permit.writes is None) and not _names_a_consequence(exchange):
            return expected.as_changed(exchange, None) if expected else None
        if expected is None:
            return Objection(exchange, None, NOT_TAUGHT)
        if expected.contract.partial and not permit.strict and self._may_complete(exchange, permit, expected):
            return replace(expected.as_changed(exchange, None), write=None)
        return expected.match_moved(exchange)

    def _may_complete(self, exchange: Exchange, permit: Permit, expected: ExpectedWrites) -> bool:
        """A partial contract has no socket messages, and none of the writes that follow a commit's main one."""
        if exchange.message.method == SOCKET:
            return True
        return permit.effect == "commit" and not expected.pending and not is_analytics(exchange)

    def _renews_log_in(self, exchange: Exchange) -> bool:
        """Whether it trades a refresh token for a new log-in, or asks for one just after an HTTP 401."""
        if exchange.method != "POST" or exchange.is_document or carries(exchange, self.entered):
            return False
        has_grant = any(conventions.name_words(one) == "refresh token" for one in exchange.message.fields)
        lapsed = any(one.status == 401 and exchange.started - (one.ends or 0) < RENEWAL_SECONDS for one in self._recent)
        return conventions.names_renewal(exchange.path) and (has_grant or lapsed)

    def _is_for_site(self, exchange: Exchange) -> bool:
        return exchange.is_document or (exchange.kind != "Ping" and self._site.is_related(exchange.url))

    def _among(self, writes: list[Write], exchange: Exchange) -> Write | None:
        return next((one for one in writes if self._anywhere.is_operation(one, exchange)), None)

    def _named_background(self, exchange: Exchange) -> Write | None:
        """One that its fields tell from a commit at the same address."""
        named = (
            one for one in self._background if one.fields and all(exchange.message.get(f.path) for f in one.fields)
        )
        return self._among(list(named), exchange)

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
