"""Finds reusable parts of tasks by rule. A workflow is a range of a task's steps, stored as a task of its own."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

from trodden_taskgraph.editing import compose
from trodden_taskgraph.errors import BadInput
from trodden_taskgraph.format import gaps
from trodden_taskgraph.format.actions import INPUTS, Open, Tick
from trodden_taskgraph.format.base import names_in
from trodden_taskgraph.format.page import Page, PageTree
from trodden_taskgraph.format.step import Step, Variant
from trodden_taskgraph.format.version import StepNode, Version, names_needed, outputs_of
from trodden_taskgraph.logins import log_ins
from trodden_taskgraph.page.outcome import path_shape
from trodden_taskgraph.text import template
from trodden_taskgraph.text.words import steady, words

FEWEST_STEPS = 2
MOST_STEPS = 30  # more is not one action that a person can read and approve


@dataclass(frozen=True)
class Routine:
    steps: range  # indexes, in the task that it is cut from
    name: str
    description: str


def _unnamed(source: str) -> str:
    return " ".join(steady(literal) + " *" * bool(name) for literal, name in template.parts(source))


def _step_key(node: StepNode) -> Hashable:
    """Returns a key that is equal for steps that differ only in their values and parameter names."""
    step, target = node.step, node.step.target
    aim = (target.role, _unnamed(target.name), tuple(map(_unnamed, target.row))) if target else None
    page = path_shape(template.render(node.taught.page.url, dict.fromkeys(names_in(node.taught.page), "0")))
    return step.action.do, isinstance(step.action, Tick) and step.action.on, aim, step.effect, page


def signature(workflow: Version) -> Hashable:
    return tuple(map(_step_key, own_steps(workflow).body))


def own_steps(workflow: Version) -> Version:
    """Returns the workflow without the step that opens its first page, for a browser that is there already."""
    opens = isinstance(workflow.body[0].step.action, Open) and len(workflow.body) > 1
    return compose.stretch(workflow, range(opens, len(workflow.body)))


def _can_be_reused(version: Version, node: StepNode) -> bool:
    step = node.step
    alone = not (outputs_of(step) or names_needed(node) & set(version.outputs))
    one_tab = step.tab == 0 and step.opens_tab is None
    plain = not (node.within or step.by_person) and step.action.do not in ("open", "assert", "back", "forward", "call")
    return alone and one_tab and plain


def cut(version: Version, steps: range) -> Version | None:
    """Makes a workflow of the steps, if possible. It opens its first page, so it runs and is shared like any task."""
    nodes = version.body[steps.start : steps.stop]
    if not FEWEST_STEPS <= len(nodes) == len(steps) <= MOST_STEPS or steps.start < 0 or not nodes[0].step.target:
        return None
    if not all(_can_be_reused(version, node) for node in nodes):
        return None
    first = nodes[0].taught
    url = first.page.url.partition("?")[0]
    unknown = gaps.GAP.search(url) or set(template.names(url)) - {one.name for one in version.parameters}
    page = Page(slot=first.page.slot, url="/" if unknown else url)
    opening = StepNode(
        node="step",
        step=Step(action=Open(do="open", page=page), effect="read"),
        variants=(Variant(page=page, tree=PageTree(heading=first.tree.heading, language=first.tree.language)),),
    )
    try:
        return compose.with_body(version, (opening, *nodes), compose.stretch(version, steps).outcome)
    except BadInput:
        return None


def _units(version: Version) -> Iterator[range]:
    """Splits a task into log-ins and forms. A form's range covers reaching, filling and sending it."""
    inside = {index for one in log_ins(version) for index in one.steps[:-1]}
    start = 0
    for index, node in enumerate(version.body):
        if not _can_be_reused(version, node):
            yield range(start, index)
            start = index + 1
        elif node.step.effect in ("session", "commit") and index not in inside:
            yield range(start, index + 1)
            start = index + 1
    yield range(start, len(version.body))


def _shared(version: Version, unit: range, others: Sequence[Version]) -> Iterator[range]:
    """Yields the parts of a range of steps that another task has too."""
    ours = [_step_key(version.body[index]) for index in unit]
    for other in others:
        matcher = SequenceMatcher(None, ours, list(map(_step_key, other.body)), autojunk=False)
        for block in matcher.get_matching_blocks():
            yield unit[block.a : block.a + block.size]


def _named(version: Version, steps: range) -> Routine:
    nodes = [version.body[index] for index in steps]
    if any(one.sends in steps for one in log_ins(version)):
        return Routine(steps, "log-in", "Log in")
    aims = [(node.step.action, node.step.target) for node in nodes if node.step.target]
    clicks = [target for action, target in aims if action.do == "click"]
    fields = dict.fromkeys(target.describe() for action, target in aims if isinstance(action, INPUTS))
    filling = f"fill in {', '.join(fields)}"
    said = (filling if isinstance(do, INPUTS) else f"{do.do} {target.describe()}" for do, target in aims)
    texts = (text for target in clicks[-2:] for text in (target.name, *target.row))
    labels = (literal for text in texts for literal, _ in template.parts(text))
    name = "-".join(dict.fromkeys(word for label in labels for word in words(label)[:3]))
    description = ", ".join(dict.fromkeys(said))
    return Routine(steps, name or "fill-in", description[:1].upper() + description[1:])


def induce(version: Version, others: Sequence[Version]) -> list[Routine]:
    """Returns the task's candidate workflows. `others` are the other tasks that have worked on its site."""
    logging_in = {index for one in log_ins(version) for index in one.steps}
    found = []
    for unit in _units(version):
        found += [unit, *(() if logging_in.intersection(unit) else _shared(version, unit, others))]
    return [_named(version, steps) for steps in dict.fromkeys(found) if len(steps) >= FEWEST_STEPS]
