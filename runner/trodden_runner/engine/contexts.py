"""What can explain a stored step's writes. A run and a rehearsal work it out in the same way."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from trodden_runner.browser.traffic import Traffic
from trodden_runner.engine.widgets import Entered
from trodden_runner.traffic.requests import recent_replies
from trodden_taskgraph.contract.context import Context
from trodden_taskgraph.contract.trail import Entry, Trail, entries_of, option_spellings
from trodden_taskgraph.format.page import Element
from trodden_taskgraph.format.step import Variant
from trodden_taskgraph.format.version import StepNode, Version
from trodden_taskgraph.match.query import TYPED
from trodden_taskgraph.snapshot import LiveElement, Snapshot
from trodden_taskgraph.text import template


def step_context(
    version: Version,
    node: StepNode,
    page: Snapshot,
    target: LiveElement | None,
    trail: Trail,
    values: Mapping[str, str],
    traffic: Traffic,
) -> Context:
    """`trail` is the run's before this step, and `values` include the secrets."""
    step, taught, secrets = node.step, node.taught, {one.name for one in version.secrets}
    plain = {name: value for name, value in values.items() if name not in secrets}
    # A one-time code is made from its secret, so no write holds the secret itself.
    codes = {one.name for one in version.secrets if one.one_time}
    values = {name: value for name, value in values.items() if name not in codes}
    entries = entries_of(step, target, values, secrets)
    link = taught.target.element.attributes.get("href", "") if taught.target else ""
    return Context(
        page,
        target,
        trail.picking(step, page, target, plain).entering(entries, page, step.optional),
        values,
        lambda: recent_replies(traffic.exchanges),
        template.render(link or taught.page.url, plain),
        taught.tree.form,
    )


def in_another_language(context: Context, entered: Iterable[Element], edits_record: bool) -> Context:
    """`entered` are the controls that steps have set."""
    names = {one.attributes["name"] for one in entered if "name" in one.attributes}
    return replace(context, translated=True, entered_names=names, edits_record=edits_record)


def trail_after(node: StepNode, trail: Trail, target: LiveElement | None, entered: Entered | None) -> Trail:
    """The trail of the step's context, once the step is done."""
    entries = (
        _as_entered(one, entered, node.taught) if entered and target and one.control is target else one
        for one in trail.entries
    )
    return replace(trail, entries=tuple(entries)).leaving(node.step, target)


def _as_entered(entry: Entry, entered: Entered, taught: Variant) -> Entry:
    field, spellings = entered.field, entry.spellings
    if entered.option:
        spellings = option_spellings(entered.option.element)
    elif field.role in TYPED and not (taught.consumed or entry.secret):
        spellings = (field.value,)  # it has been read back, and a date may be in the field's own layout
    was_own = taught.target is not None and _marks(taught.target.element) == _marks(field)
    moved = not was_own and any(_marks(field)) and _marks(field) in map(_marks, taught.tree.form)
    return replace(entry, control=field, spellings=spellings, moved=moved, chosen=entry.chosen or bool(entered.option))


def _marks(element: Element) -> tuple[str, str]:
    name = element.attributes.get("name", "")
    return name, "" if name else element.attributes.get("id", "")
