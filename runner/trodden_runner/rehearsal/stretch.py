"""The steps that one rehearsal covers, and what they must come to: a taught request, or else a taught page."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal
from urllib.parse import parse_qsl, urlsplit

from trodden_runner.browser.exchange import Exchange
from trodden_runner.ports import Hint
from trodden_runner.repair.view import PageView
from trodden_runner.traffic.expected import is_operation
from trodden_taskgraph.contract.context import Context
from trodden_taskgraph.contract.operations import has_most_fields
from trodden_taskgraph.contract.sources import RECORD_IDS
from trodden_taskgraph.contract.stored import contract_of, contracts_of
from trodden_taskgraph.contract.trail import Trail
from trodden_taskgraph.format.actions import INPUTS
from trodden_taskgraph.format.base import names_in
from trodden_taskgraph.format.contract import Contract, Write, WriteField
from trodden_taskgraph.format.page import Element
from trodden_taskgraph.format.site import Site, ids_in
from trodden_taskgraph.format.version import StepNode, names_needed
from trodden_taskgraph.match.query import bind
from trodden_taskgraph.match.rows import in_row, is_exactly, name_has_values
from trodden_taskgraph.snapshot import LiveElement, Snapshot
from trodden_taskgraph.text import template
from trodden_taskgraph.text.words import code_words

Part = Literal[
    "way",  # it shows something, or leads to another page
    "input",
    "sender",  # it sends the request that the stretch must come to
    "end",  # the stretch only has to reach its page
]


@dataclass(frozen=True, eq=False)
class Pending:
    """A step of the stretch."""

    index: int
    page: PageView
    used: LiveElement | None = None  # the target that the run has already found for it
    hints: Sequence[Hint] = ()
    part: Part = "end"
    keys: tuple[str, ...] = ()  # what it picks a record by

    @property
    def node(self) -> StepNode:
        return self.page.node

    @property
    def taught(self) -> Element:
        return self.page.query.element

    def on(self, snapshot: Snapshot) -> PageView:
        return replace(self.page, snapshot=snapshot)

    def picks(self, element: LiveElement) -> bool:
        """Whether the element belongs to the record that this step picks."""
        query = self.page.query
        if not self.keys or (query.row and not in_row(query, element)):
            return False
        if query.row and not query.named:
            return True
        by_name = name_has_values(query, element) if query.named else is_exactly(element.title, self.keys[0])
        return by_name or (element.listed and in_row(replace(query, row=self.keys, cells=()), element))


@dataclass(frozen=True)
class Stretch:
    url: str  # the page that it begins on
    steps: Sequence[Pending]
    lost: Pending  # the step that the run cannot find
    trail: Trail  # before its first step
    contracts: Sequence[Contract]  # of the sender. With none, the goal is a page

    def parts(self, part: Part) -> list[Pending]:
        return [one for one in self.steps if one.part == part]

    @property
    def sender(self) -> Pending | None:
        return self.steps[-1] if self.contracts else None

    @property
    def write(self) -> Write:
        """The sender's first write. Those after it may depend on its reply, which a rehearsal never gets."""
        return self.contracts[0].required[0]

    @property
    def topic(self) -> str:
        """The words of the page and of the request that it must come to."""
        last, request = self.steps[-1].node.taught, self.write.path if self.sender else ""
        return f"{last.tree.heading} {code_words(last.page.url)} {code_words(request)}"

    @cached_property
    def edits_record(self) -> bool:
        last = self.steps[-1].page
        return last.record_picked or last.node.taught.tree.prefilled or any(one.keys for one in self.parts("way"))

    def is_goal(self, exchange: Exchange, site: Site, page: Snapshot) -> bool:
        """Whether the request is the sender's operation. Its record and its values are not looked at."""
        if not (sender := self.sender):
            return False
        values = sender.page.values
        taught_url = template.render(sender.node.taught.page.url, values)
        context = Context(page, None, Trail(committed=True), values, taught_url=taught_url)
        return any(
            is_operation(write, exchange, site, context)
            and (write.method != "GET" or has_most_fields(write, exchange.message))
            for contract in self.contracts
            for write in contract.required[:1]
        )


def stretch_of(url: str, ahead: Sequence[Pending], lost: int, trail: Trail, secrets: Collection[str]) -> Stretch | None:
    """Cuts the steps from a page on to those that can be rehearsed together. None if nothing could confirm them."""
    steps, contracts = list[Pending](), tuple[Contract, ...]()
    for one, following in zip(ahead, [*ahead[1:], None], strict=True):
        step, is_lost = one.node.step, one.index == lost
        has_led_on = any(earlier.part == "way" and earlier.used is None for earlier in steps)
        if step.action.do in ("read", "assert") and not (is_lost or has_led_on):
            continue  # it changes nothing, and stays on its page
        if step.target is None:
            break
        contracts = _goal(one.node, following.node if following else None, steps)
        part = _part(one, bool(contracts), secrets)
        steps.append(replace(one, part=part))
        if part in ("sender", "end"):
            break
    contracts = contracts if steps and steps[-1].part == "sender" else ()
    steps = [replace(one, keys=_keys(one, steps, contracts)) for one in steps]
    found = next((one for one in steps if one.index == lost), None)
    if found is None or (found is steps[-1] and found.part == "way" and not contracts):
        return None
    return Stretch(url, steps, found, trail, contracts)


def _part(one: Pending, has_goal: bool, secrets: Collection[str]) -> Part:
    step = one.node.step
    unusual = step.by_person or step.refused or step.download or step.opens_tab is not None
    if unusual or not names_needed(one.node) <= {*one.page.values, *secrets}:
        return "end"
    if has_goal:
        return "end" if step.action.do == "drag" else "sender"
    if step.effect == "commit" or contract_of(one.node).required:
        return "end"
    if isinstance(step.action, INPUTS):
        return "input"
    return "way" if step.action.do in ("click", "hover", "press") else "end"


def _goal(node: StepNode, following: StepNode | None, before: Sequence[Pending]) -> tuple[Contract, ...]:
    """A search by GET has no contract, but the address of the next step's page says as much."""
    if contract_of(node).required:
        return tuple(one for one in contracts_of(node) if one.required and not one.required[0].opaque)
    if following is None or not following.step.target or not node.step.action.activates_target:
        return ()
    page, typed = following.taught.page, names_in(tuple(one.node.step.action for one in before))
    address = urlsplit(page.url)
    fields = tuple(
        WriteField(path=f"?{name}", source="parameter" if names_in(value) & typed else "form", value=value)
        for name, value in parse_qsl(address.query, keep_blank_values=True)
    )
    if node.step.effect != "session" or all(one.source != "parameter" for one in fields):
        return ()
    return (Contract(writes=(Write(method="GET", slot=page.slot, path=address.path, fields=fields, safe=True),)),)


def _keys(one: Pending, steps: Sequence[Pending], contracts: Sequence[Contract]) -> tuple[str, ...]:
    """A link in a list picks a record by its own text, if its address or the request shows that it is one."""
    query = one.page.query
    if keys := (*query.row, *query.named):
        return keys
    if not (one.part == "way" and query.element.content and query.element.title):
        return ()
    names_record = any(field.source in RECORD_IDS for each in contracts for field in each.required[0].fields)
    has_id = [bool(ids_in(each.taught.attributes.get("href", ""))) for each in steps if each.part == "way"]
    picked_otherwise = any(has_id) or any(each.page.query.row or each.page.query.named for each in steps)
    is_record = ids_in(query.element.attributes.get("href", "")) or (names_record and not picked_otherwise)
    return (bind(query.element.title, one.page.values),) if is_record else ()
