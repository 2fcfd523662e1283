"""Edits that put steps into loops and branches, take them out again, and add calls."""

from collections.abc import Mapping, Sequence

from trodden_taskgraph.editing import edits
from trodden_taskgraph.errors import BadInput
from trodden_taskgraph.format.actions import Call, Read
from trodden_taskgraph.format.base import names_in
from trodden_taskgraph.format.blocks import Block, Each, If
from trodden_taskgraph.format.page import Page
from trodden_taskgraph.format.step import Effect, Step, Variant
from trodden_taskgraph.format.version import Parameter, StepNode, Version, names_needed, outputs_of
from trodden_taskgraph.text import template


def commits(version: Version) -> bool:
    return any(node.step.effect == "commit" for node in version.body)


def _around(nodes: Sequence[StepNode]) -> tuple[Block, ...]:
    """Returns the blocks that enclose all of the steps."""
    depths = zip(*(node.within for node in nodes), strict=False)
    same = next((n for n, blocks in enumerate(depths) if any(one != blocks[0] for one in blocks)), None)
    return min((node.within for node in nodes), key=len)[:same]


def _with_body(version: Version, body: Sequence[StepNode], new: Mapping[str, Parameter]) -> Version:
    """Replaces the steps. A name that nothing provides becomes a parameter: the one in `new`, or else a text."""
    version = version.replace(body=tuple(body))
    wanted = [
        name for node in body for name in sorted(names_needed(node)) if name not in (*node.taken, *version.outputs)
    ]
    known = {**new, **{one.name: one for one in version.parameters}}
    names = [one.name for one in version.parameters if one.name in wanted]
    parameters = (known.get(name) or Parameter(name=name) for name in dict.fromkeys((*names, *wanted)))
    return edits.checked(version.replace(parameters=tuple(parameters)))


def _nodes(version: Version, steps: range) -> list[StepNode]:
    return [edits.node_at(version, number) for number in (steps[0], steps[-1], *steps)][2:]


def enclose(version: Version, steps: range, block: Block) -> Version:
    """Wraps the steps with these numbers in a block. A loop goes outside their branches, and a branch inside."""
    nodes, body = _nodes(version, steps), list(version.body)
    depth = len(_around(nodes))
    outside = [node for number, node in enumerate(body, 1) if number in (steps[0] - 1, steps[-1] + 1)]
    if isinstance(block, Each):
        _check_loop(version, steps, block)
        shared = max((len(_around([*nodes, one])) for one in outside), default=0)
        depth = max([shared, *(n + 1 for n, one in enumerate(nodes[0].within[:depth]) if isinstance(one, Each))])
    for neighbour, edge in ((steps[0] - 1, nodes[0]), (steps[-1] + 1, nodes[-1])):
        if 1 <= neighbour <= len(body) and len(_around([body[neighbour - 1], edge])) > depth:
            raise BadInput(
                f"That would cut a block in two at step {neighbour}. Take in the whole block, or none of it."
            )
    for number, node in zip(steps, nodes, strict=True):
        body[number - 1] = node.replace(within=(*node.within[:depth], block, *node.within[depth:]))
    periods = names_in(block.others) if isinstance(block, If) and block.test == "during" else set()
    return _with_body(version, body, {name: Parameter(name=name, kind="date") for name in periods})


def _check_loop(version: Version, steps: range, loop: Each) -> None:
    before = version.body[: steps[0] - 1]
    source = next((node for node in before if loop.over in outputs_of(node.step)), None)
    action = source and source.step.action
    if source is None or (isinstance(action, Read) and action.shape in ("value", "count") and not source.taken):
        raise BadInput(f"No step before step {steps[0]} reads a list or table into '{loop.over}'. Name one that does.")
    shape = action.shape if isinstance(action, Read) else ""
    if shape in ("list", "table") and any(bool(column) != (shape == "table") for column in loop.take.values()):
        form = "NAME=COLUMN" if shape == "table" else "NAME, with no column"
        raise BadInput(f"'{loop.over}' is a {shape}. Write --take {form}.")
    for number, node in enumerate(version.body, 1):
        if number not in steps and (shared := names_needed(node) & loop.take.keys() - set(node.taken)):
            raise BadInput(f"Step {number} uses {{{min(shared)}}} too. Take it into the loop, or drop it.")


def release(version: Version, steps: range) -> Version:
    """Takes the steps out of the innermost block that encloses them all."""
    nodes, body = _nodes(version, steps), list(version.body)
    if not (depth := len(_around(nodes))):
        raise BadInput("Those steps do not stand in one loop or branch. `trodden show` has the blocks.")
    for number, node in zip(steps, nodes, strict=True):
        body[number - 1] = node.replace(within=(*node.within[: depth - 1], *node.within[depth:]))
    return _with_body(version, body, {})


def add_call(version: Version | None, call: Call, called: Version, before: int | None = None) -> Version:
    """Adds a step that calls another task. With no version, the call is the first step of a new task."""
    theirs = {one.name: one for one in called.parameters}
    for name in call.values:
        if name not in theirs or theirs[name].kind == "secret":
            usable = ", ".join(one.name for one in called.parameters if one.kind != "secret") or "none"
            raise BadInput(f"'{call.task}' cannot be given '{name}'. It finds its own secrets, and takes: {usable}.")
    if unknown := set(call.keep.values()) - set(called.outputs):
        raise BadInput(f"'{call.task}' has no output '{min(unknown)}'. It has: {', '.join(called.outputs) or 'none'}.")
    version = version or Version.model_construct(site={"main": called.site["main"]}, body=())
    at = len(version.body) if before is None else before - 1
    within = edits.node_at(version, before).within if before is not None else ()
    effect: Effect = "commit" if commits(called) else "session"
    node = StepNode(
        node="step", step=Step(action=call, effect=effect), variants=(Variant(page=Page(url="/")),), within=within
    )
    # A date is passed on as it was asked for, and written by the task that types it.
    passed = {
        ours: Parameter(name=ours, kind=theirs[name].kind if theirs[name].kind in ("date", "file") else "text")
        for name, value in call.values.items()
        if (ours := template.sole_name(value))
    }
    body = list(version.body)
    if version.body and effect == "commit" and at > version.outcome_index:
        # The sign of success stays with the step that it was seen after.
        last = body[version.outcome_index]
        body[version.outcome_index] = last.replace(outcome=last.outcome or version.outcome)
    return _with_body(version, [*body[:at], node, *body[at:]], passed)
