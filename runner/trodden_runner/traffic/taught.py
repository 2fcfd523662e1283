"""The guard's rules for a stored task: requests are compared with those that were taught."""

from collections.abc import Mapping
from urllib.parse import urlsplit

from trodden_runner.browser.exchange import Exchange
from trodden_runner.traffic.guard import Permit, Rules, other_site
from trodden_runner.traffic.requests import carries, fields_of, has_shape, is_single_sign_on, new_field
from trodden_runner.traffic.secrets import Secrets
from trodden_taskgraph.format.site import Site
from trodden_taskgraph.format.step import RequestShape
from trodden_taskgraph.format.version import Version
from trodden_taskgraph.text import template
from trodden_taskgraph.text.words import code_words, concepts
from trodden_taskgraph.values.fields import squeezed

VALUE_LOST = "it lacks the value of"
OTHER_COMMIT = "it is the request of a commit"
NOT_TAUGHT = "it is not the request that was taught"
NOT_SAFE = "it was not taught as safe"


class TaughtRules(Rules):
    def __init__(self, version: Version, site: Site, secrets: Secrets, dry_run: bool) -> None:
        self._site, self._secrets, self._dry_run = site, secrets, dry_run
        self._commits = [node.step.request for node in version.body if node.step.effect == "commit"]
        self._safe = version.safe_writes
        self._values: Mapping[str, str] = {}
        self._used: Permit | None = None  # the permit whose own request has left

    def use_values(self, values: Mapping[str, str]) -> None:
        """Sets the values that fill in the taught addresses."""
        self._values = values

    def fits(self, exchange: Exchange, shape: RequestShape | None) -> bool:
        return shape is not None and has_shape(exchange, shape, self._site, self._values)

    def is_safe(self, exchange: Exchange) -> bool:
        """Whether it is one of the writes that the site sends by itself, or part of a single sign-on."""
        return any(self.fits(exchange, shape) for shape in self._safe) or is_single_sign_on(exchange)

    def judge(self, exchange: Exchange, permit: Permit) -> str | None:
        if reason := self._judge_exactly(exchange, permit):
            return reason
        if permit.effect == "commit" and not self._dry_run:
            return self._judge_commit(exchange, permit)
        if not exchange.is_write or self.fits(exchange, permit.request):
            return None
        if any(self.fits(exchange, shape) for shape in self._commits):
            return OTHER_COMMIT
        if self.is_safe(exchange):
            return None
        if permit.effect == "session" and not permit.taught_only and self._site.slot_of(exchange.url):
            # A log-in may move to another path, and a search may become a POST. A dry run takes no such chance.
            return NOT_SAFE if self._dry_run else _other_purpose(exchange, permit)
        return NOT_SAFE if self._dry_run or permit.strict or exchange.is_document else None

    def judge_by_hand(self, exchange: Exchange, permit: Permit) -> str | None:
        """Holds back only other steps' commits: the journal would not know of them, so they would be sent again."""
        if self.fits(exchange, permit.request) or self.is_safe(exchange):
            return None
        if any(self.fits(exchange, shape) and _same_fields(exchange, shape) for shape in self._commits):
            permit.on_hold()
            return OTHER_COMMIT
        return None

    def _judge_exactly(self, exchange: Exchange, permit: Permit) -> str | None:
        """Checks an unverified repair's request. GETs are checked too, since a link can change data."""
        shape, shown = permit.request, permit.exact_fields
        if shape is None or shown is None or self._used is permit:
            return None
        if not self.fits(exchange, shape):
            own = exchange.kind != "Ping" and self._site.slot_of(exchange.url) and not exchange.redirected
            return NOT_TAUGHT if own and not self.is_safe(exchange) else None
        if name := new_field(exchange, shape, self._values):
            return f"it has a field, '{name[:60]}', that the taught request did not"
        fields = fields_of(exchange)
        for name, value in fields:
            if name in shown and squeezed(value) not in map(squeezed, shown[name]):
                return f"its field '{name[:60]}' is not as the form shows it"
        entered = {*permit.typed.values(), *self._values.values(), *self._secrets.values.values()}
        preset = " ".join(code_words(value) for _, value in fields if value not in entered and len(value) < 40)
        if dangerous := concepts(preset, "dangerous") - permit.topic:
            return f"it speaks of '{min(dangerous)[1:]}'"
        if permit.effect != "commit":
            self._used = permit
        return None

    def _judge_commit(self, exchange: Exchange, permit: Permit) -> str | None:
        shape, taught = permit.request, self.fits(exchange, permit.request)
        if self._used is permit:
            return None  # the commit has left, and the site may follow it up as it likes
        if not taught:
            by_get = shape is not None and shape.method == "GET"
            own = exchange.is_document or self._site.is_related(exchange.url)
            if not (exchange.is_write or by_get) or self.is_safe(exchange) or exchange.kind == "Ping" or not own:
                return None
            if permit.taught_only:
                return NOT_TAUGHT
            if not self._site.slot_of(exchange.url):
                return other_site(exchange)
            if (reason := _other_purpose(exchange, permit)) or not exchange.is_document:
                return reason
        for source in shape.carries if shape else ():
            forms = {template.render(source, self._values), permit.typed.get(source, "")} - {""}
            if source in permit.typed and forms and not any(carries(exchange, form) for form in forms):
                # An endpoint that takes every kind of call may be busy with another one.
                if taught and not exchange.is_document and not _same_fields(exchange, shape):
                    return None
                return f"{VALUE_LOST} {source}"
        self._used = permit
        return None


def _other_purpose(exchange: Exchange, permit: Permit) -> str | None:
    """Objects if the URL names a dangerous action that the step did not, such as /delete in place of /save."""
    taught = code_words(f"{permit.request.method} {permit.request.path}") if permit.request else ""
    purpose = concepts(code_words(f"{exchange.method} {urlsplit(exchange.url).path}"), "dangerous")
    new = purpose - concepts(taught, "dangerous") - permit.topic
    return f"its address speaks of '{min(new)[1:]}'" if new else None


def _same_fields(exchange: Exchange, shape: RequestShape | None) -> bool:
    """Whether the request has at least half of the taught fields."""
    taught = set(shape.fields if shape else ())
    return len(taught & {name for name, _ in fields_of(exchange)}) * 2 >= len(taught)
