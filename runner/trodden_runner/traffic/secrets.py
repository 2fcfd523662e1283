"""Where a run's secrets may go."""

from collections.abc import Iterable, Mapping, Set
from typing import Any

from trodden_anonymizer.redactor import SHORT, Redactor
from trodden_runner.browser.exchange import Exchange
from trodden_taskgraph.format.site import Site, origin_of
from trodden_taskgraph.format.version import Parameter
from trodden_taskgraph.snapshot import LiveElement
from trodden_taskgraph.stops import Stop


class Secrets:
    def __init__(self, parameters: Iterable[Parameter], values: Mapping[str, str], site: Site) -> None:
        self._slots = {parameter.name: parameter.slots for parameter in parameters}
        self.values: dict[str, str] = {}  # a log-in's may be missing until it is needed
        self.fields: list[LiveElement] = []  # where they have been typed
        self.redactor = Redactor()
        self._site = site
        for name in self._slots.keys() & values.keys():
            self.add(name, values[name])

    @property
    def names(self) -> Set[str]:
        return self._slots.keys()

    def add(self, name: str, value: str) -> None:
        self.values[name] = value
        self.redactor.add(name, value)

    def bind(self, name: str, value: str, urls: Iterable[str]) -> None:
        """Lets a secret go to these addresses too, while a task is being taught."""
        self._slots[name] = (*self._slots.get(name, ()), *map(self._site.admit, urls))
        self.add(name, value)

    def may_reach(self, name: str, url: str) -> bool:
        return self._site.slot_of(url) in self._slots.get(name, ("main",))

    def check_address(self, names: Iterable[str], url: str) -> None:
        for name in self._slots.keys() & names:
            if not self.may_reach(name, url):
                where = origin_of(url) or "an address that is no site"
                raise Stop("meaning-changed", f"{{{name}}} would go to {where}, which it is not bound to")

    def scrubbed(self, value: Any) -> Any:
        """The text, list or table with every secret taken out."""
        if isinstance(value, dict):
            return {self.scrubbed(key): self.scrubbed(item) for key, item in value.items()}
        if isinstance(value, list):
            return list(map(self.scrubbed, value))
        return self.redactor.scrub(value) if isinstance(value, str) else value

    def check_field(self, names: Iterable[str], field: LiveElement, url: str) -> None:
        """Stops a secret from being typed unless both the field's page and its form's address may have it."""
        if secret := self._slots.keys() & names:
            self.check_address(secret, url)
            self.check_address(secret, field.form_address(url))
            self.fields.append(field)

    def leak(self, exchange: Exchange) -> str | None:
        """Why the request must not leave, if it takes a secret somewhere else."""
        forbidden = [name for name in self.values if not self.may_reach(name, exchange.url)]
        if not forbidden:
            return None
        sent = {value for values in exchange.message.fields.values() for value in values}
        # A short secret is found in any long request by chance, so it must be a field's whole value.
        found = self.redactor.found_in(
            " ".join((exchange.url.split("/", 3)[-1], exchange.body, *_own_headers(exchange)))
        )
        for name in forbidden:
            if self.values[name] in sent or (name in found and len(self.values[name]) >= SHORT):
                return f"it would take {{{name}}} to {origin_of(exchange.url)}"
        return None


def _own_headers(exchange: Exchange) -> list[str]:
    return [value for key, value in exchange.headers.items() if key.lower().startswith(("x-", "auth", "api"))]
