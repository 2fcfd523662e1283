"""Decides which requests may leave the browser, step by step."""

from collections.abc import Callable, Mapping, Set
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from trodden_runner.browser.traffic import Exchange
from trodden_runner.traffic.requests import carries, fields_of, has_shape, is_single_sign_on, new_field
from trodden_runner.traffic.secrets import Secrets
from trodden_taskgraph.format.site import Site, origin_of
from trodden_taskgraph.format.step import RequestShape, Step
from trodden_taskgraph.format.version import Version
from trodden_taskgraph.text import template
from trodden_taskgraph.text.words import code_words, concepts
from trodden_taskgraph.values.fields import squeezed

VALUE_LOST = "it lacks the value of"


@dataclass(frozen=True)
class Permit:
    """What the step in hand may send."""

    step: Step | None = None
    wary: bool = False  # the page is not as taught, so nothing untaught may be written
    on_probation: bool = False  # only the taught request may leave
    exact: Mapping[str, Set[str]] | None = None  # and with no untaught field, and no other value for these
    stays: bool = False  # no page of another site may be opened
    topic: frozenset[str] = frozenset()  # what the step is about
    typed: Mapping[str, str] = field(default_factory=dict)  # each template typed, and what its field shows
    anything: bool = False  # a person has the wheel. Only other steps' commits are held back
    on_hold: Callable[[], None] = lambda: None  # told of each of those


class NetworkGuard:
    def __init__(
        self, version: Version, site: Site, values: Mapping[str, str], secrets: Secrets, dry_run: bool
    ) -> None:
        self.permit = Permit()
        self.site, self._values, self._secrets, self._dry_run = site, values, secrets, dry_run
        self._commits = [node.step for node in version.body if node.step.effect == "commit"]
        self._safe = list(version.safe_writes)
        self._passed: Permit | None = None

    def fits(self, exchange: Exchange, shape: RequestShape | None) -> bool:
        return shape is not None and has_shape(exchange, shape, self.site, self._values)

    def __call__(self, exchange: Exchange) -> str | None:
        """Why the request is held back, if it is."""
        permit, step = self.permit, self.permit.step
        if permit.anything and not self._dry_run:
            return self._by_hand(exchange, permit)
        if reason := self._secrets.leak(exchange):
            return reason
        if permit.stays and exchange.is_document and not self.site.slot_of(exchange.url):
            return f"it goes to {origin_of(exchange.url)}, which the task does not use"
        if (
            permit.exact is not None
            and step
            and step.request
            and self._passed is not permit
            and (reason := self._inexact(exchange, step.request))
        ):
            return reason
        if step and step.effect == "commit" and not self._dry_run:
            return self._for_commit(exchange, step)
        if not exchange.is_write or (step and self.fits(exchange, step.request)):
            return None
        if any(self.fits(exchange, one.request) for one in self._commits):
            return "it is the request of a commit"
        if self.is_safe(exchange):
            return None
        if step and step.effect == "session" and not permit.on_probation and self.site.slot_of(exchange.url):
            # A log-in may move to another path, and a search may become a POST. A dry run takes no such chance.
            return "it was not taught as safe" if self._dry_run else self._other_purpose(exchange, step)
        return "it was not taught as safe" if self._dry_run or permit.wary or exchange.is_document else None

    def _by_hand(self, exchange: Exchange, permit: Permit) -> str | None:
        """A commit that is not on record as being sent would be sent again."""
        if (permit.step and self.fits(exchange, permit.step.request)) or self.is_safe(exchange):
            return None
        if any(self.fits(exchange, one.request) and _same_fields(exchange, one) for one in self._commits):
            permit.on_hold()
            return "it is the request of a commit"
        return None

    def _inexact(self, exchange: Exchange, shape: RequestShape) -> str | None:
        """For a control that a stranger pointed to. Even a GET may be its deed."""
        if not self.fits(exchange, shape):
            own = exchange.kind != "Ping" and self.site.slot_of(exchange.url) and not exchange.redirected
            return "it is not the request that was taught" if own and not self.is_safe(exchange) else None
        if name := new_field(exchange, shape, self._values):
            return f"it has a field, '{name[:60]}', that the taught request did not"
        shown = self.permit.exact or {}
        for name, value in fields_of(exchange):
            if name in shown and squeezed(value) not in map(squeezed, shown[name]):
                return f"its field '{name[:60]}' is not as the form shows it"
        entered = {*self.permit.typed.values(), *self._values.values(), *self._secrets.values.values()}
        preset = " ".join(
            code_words(value) for _, value in fields_of(exchange) if value not in entered and len(value) < 40
        )
        if deeds := concepts(preset, "grave") - self.permit.topic:
            return f"it speaks of '{min(deeds)[1:]}'"
        if self.permit.step and self.permit.step.effect != "commit":
            self._passed = self.permit
        return None

    def is_safe(self, exchange: Exchange) -> bool:
        return any(self.fits(exchange, shape) for shape in self._safe) or is_single_sign_on(exchange)

    def _other_purpose(self, exchange: Exchange, step: Step) -> str | None:
        taught = code_words(f"{step.request.method} {step.request.path}") if step.request else ""
        purpose = concepts(code_words(f"{exchange.method} {urlsplit(exchange.url).path}"), "grave")
        new = purpose - concepts(taught, "grave") - self.permit.topic
        return f"its address speaks of '{min(new)[1:]}'" if new else None

    def _for_commit(self, exchange: Exchange, step: Step) -> str | None:
        permit, taught = self.permit, self.fits(exchange, step.request)
        if self._passed is permit:
            return None  # what follows from the commit is the site's business
        if not taught:
            by_get = step.request is not None and step.request.method == "GET"
            own = exchange.is_document or self.site.is_related(exchange.url)
            if not (exchange.is_write or by_get) or self.is_safe(exchange) or exchange.kind == "Ping" or not own:
                return None
            if permit.on_probation:
                return "it is not the request that was taught"
            if not self.site.slot_of(exchange.url):
                return f"it goes to {origin_of(exchange.url)}, which the task does not use"
            if reason := self._other_purpose(exchange, step):
                return reason
            if not exchange.is_document:
                return None
        for source in step.request.carries if step.request else ():
            forms = {template.render(source, self._values), permit.typed.get(source, "")} - {""}
            if source in permit.typed and forms and not any(carries(exchange, form) for form in forms):
                # An endpoint that takes every kind of call may be busy with another one.
                if taught and not exchange.is_document and not _same_fields(exchange, step):
                    return None
                return f"{VALUE_LOST} {source}"
        self._passed = permit
        return None


def _same_fields(exchange: Exchange, step: Step) -> bool:
    taught = set(step.request.fields if step.request else ())
    return len(taught & {name for name, _ in fields_of(exchange)}) * 2 >= len(taught)
