"""Which addresses a rehearsal may fetch. A GET can write too, so only plain navigation is explored."""

import re
from collections.abc import Collection, Iterable, Mapping
from urllib.parse import parse_qsl, urlsplit

from trodden_runner.traffic.fetches import same_fetch
from trodden_taskgraph.contract import conventions
from trodden_taskgraph.contract.message import decode
from trodden_taskgraph.contract.stored import contract_of
from trodden_taskgraph.contract.trail import parts_of
from trodden_taskgraph.format import gaps
from trodden_taskgraph.format.page import Page
from trodden_taskgraph.format.site import Site, local_part
from trodden_taskgraph.format.version import Version
from trodden_taskgraph.match.vetoes import names_other_action, task_actions
from trodden_taskgraph.text.words import code_words
from trodden_taskgraph.values.fields import squeezed

ANY = "*"
Shape = tuple[str, ...]


def shape_of(address: str) -> Shape:
    """The parts of an address, with its ids, parameters and gaps blanked."""
    local = re.sub(r"\{\w+\}", "0", gaps.GAP.sub("0", local_part(address)))
    return tuple(ANY if conventions.is_id(part) else part for part in parts_of(local))


def is_taught_page(url: str, page: Page, site: Site, values: Mapping[str, str], any_record: bool) -> bool:
    """With `any_record`, its ids may differ from the taught ones."""
    taught = site.url(page, values)
    if site.slot_of(url) != page.slot or shape_of(url) != shape_of(taught):
        return False
    return any_record or parts_of(url) == parts_of(taught)


def read_addresses(version: Version) -> Iterable[str]:
    """The addresses that a task has opened or followed a link to, and that were seen to change nothing."""
    for node, following in zip(version.body, [*version.body[1:], None], strict=True):
        if node.step.effect != "read" or contract_of(node).required or node.step.download:
            continue
        for variant in node.variants:
            href = variant.target.element.attributes.get("href", "") if variant.target else variant.page.url
            yield from [href] if href.startswith("/") else ()
        if following and following.step.target:
            yield following.taught.page.url


class Navigation:
    def __init__(self, site: Site, version: Version, neighbours: Iterable[Version], fetched: Collection[str]) -> None:
        """`neighbours` are the user's other tasks on the site. `fetched` is what the run itself has read."""
        self._site, self._fetched, self._actions = site, fetched, task_actions(version)
        self._known = {shape_of(one) for task in (version, *neighbours) for one in read_addresses(task)}
        inputs = (node for node in version.body if node.step.effect == "input" and not contract_of(node).required)
        self._field_fetches = [one.path for node in inputs for one in node.taught.fetches]

    def checks_a_field(self, url: str) -> bool:
        """Whether filling a field has loaded such an address, as in a form that checks whether a name is free."""
        path = urlsplit(url).path
        is_taught = any(same_fetch(one, path) for one in self._field_fetches)
        return is_taught and self._is_on_site(url) and not self.names_other_action(code_words(path))

    def is_known(self, url: str) -> bool:
        """Whether some task has read an address like it."""
        return self._is_on_site(url) and self._shape(url) in self._known

    def was_fetched(self, url: str) -> bool:
        return url.partition("#")[0] in self._fetched

    def names_other_action(self, text: str) -> bool:
        return names_other_action(text, self._actions)

    def is_plain(self, url: str, record: Iterable[str] = (), named: bool = False) -> bool:
        """Whether fetching the URL can be expected only to show something.

        `record` are the texts by which the link's row is known, and `named` means that the link is its record's name.
        """
        if not self._is_on_site(url):
            return False
        if self.is_known(url):
            return True
        local, query = local_part(url), parse_qsl(urlsplit(url).query)
        has_secret = any(conventions.looks_random(value) for _, value in query)
        calls = any(conventions.names_call(name) and not conventions.names_view(value) for name, value in query)
        if has_secret or calls or self.names_other_action(code_words(local)):
            return False
        parts, keys = parts_of(local), set(map(squeezed, record)) - {""}
        is_record = [conventions.is_id(one) or squeezed(one) in keys for one in parts]
        if not any(is_record):
            return True
        # Anything else that stands beside a record's id may be something that is done to it.
        return named if is_record[-1] and not any(map(conventions.names_view, parts)) else self._ends_in_view(parts)

    @staticmethod
    def _ends_in_view(parts: list[str]) -> bool:
        words = [one for one in parts if not conventions.is_id(one) and not conventions.names_id(one)]
        return bool(words) and conventions.names_view(words[-1].partition(".")[0])

    def _is_on_site(self, url: str) -> bool:
        return self._site.slot_of(url) is not None and not decode("GET", url).has_token

    def _shape(self, url: str) -> Shape:
        prefix = self._site.prefixes.get(self._site.slot_of(url) or "", "")
        return shape_of(local_part(url).removeprefix(prefix))
