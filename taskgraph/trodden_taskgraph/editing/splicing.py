"""Puts steps that were recorded on their own into a task."""

from collections.abc import Hashable, Mapping, Sequence
from difflib import SequenceMatcher

from trodden_taskgraph.editing import corrections, edits
from trodden_taskgraph.editing.extending import aim_key
from trodden_taskgraph.errors import BadInput
from trodden_taskgraph.format.actions import INPUTS
from trodden_taskgraph.format.blocks import Block
from trodden_taskgraph.format.version import StepNode, Version, names_needed


def blocks_at(version: Version, number: int, replaces: bool) -> tuple[Block, ...]:
    """The loops and branches that new steps at this number belong to."""
    if replaces:
        return edits.node_at(version, number).within
    if number > len(version.body):
        return ()
    pairs = zip(version.body[number - 2].within, version.body[number - 1].within, strict=False)
    return tuple(ours for ours, theirs in pairs if ours == theirs)


def _key(node: StepNode) -> Hashable:
    step, element = node.step, node.taught.target and node.taught.target.element
    own = element and (element.attributes.get("name"), step.target and step.target.row)
    return aim_key(node), own


def _merged(stored: Sequence[StepNode], new: Sequence[StepNode]) -> list[StepNode]:
    """The person may have gone on with the task's own steps, up to its commit. Those stay as they are stored."""
    end = next((n + 1 for n, one in enumerate(stored) if one.step.effect == "commit"), len(stored))
    if not any(isinstance(one.step.action, INPUTS) or one.step.effect == "commit" for one in new):
        return [*new, *stored]  # the same click may be wanted twice
    body: list[StepNode] = []
    matcher = SequenceMatcher(None, list(map(_key, stored[:end])), list(map(_key, new)), autojunk=False)
    for tag, a, b, c, d in matcher.get_opcodes():
        added = [] if tag == "equal" else list(new[c:d])
        # They may have sent the form by Enter, where the task clicks its button.
        repeats = added and added[-1].step.request and _operation(added[-1]) in map(_operation, stored[a:end])
        body += [*added[: -1 if repeats else None], *stored[a:b]]
    return [*body, *stored[end:]]


def _operation(node: StepNode) -> object:
    request = node.step.request
    return request and (
        request.method,
        request.slot,
        request.path,
        node.contracts and [one.call for one in node.contracts[0].required],
    )


def splice(
    version: Version, number: int, replaces: bool, part: Version, values: Mapping[str, str]
) -> tuple[Version, dict[str, str]]:
    """Inserts the steps of `part` so that the first gets this number, perhaps in place of the step that has it.

    `part` begins with a step that opens its page, which is left out. Returns the version and the part's values.
    """
    within, old = blocks_at(version, number, replaces), version.body[number - 1] if replaces else None
    if old:
        part, values = _with_corrections(version, old, part, values)
    new = [one.replace(within=within) for one in part.body[1:]]
    rest = _merged(version.body[number - 1 + replaces :], new)
    body = (*version.body[: number - 1], *rest)
    if body == version.body or not new:
        raise BadInput("You did nothing that the task does not do already, so it was not changed.")
    used = set().union(*map(names_needed, body))
    known = {one.name: one for one in version.parameters}
    known |= {one.name: one for one in part.parameters if one.name not in known}
    edited = version.replace(site=part.site, body=body)
    edited = edited.replace(parameters=tuple(one for name, one in known.items() if name in used - set(edited.outputs)))
    if old and any(one.contracts is old.contracts and one.step.effect == "commit" for one in new):
        return edits.checked(edited), dict(values)  # it is the same commit, so its sign of success holds
    return edits.drop_stale_outcome(version, edited), dict(values)


def _with_corrections(
    version: Version, old: StepNode, part: Version, values: Mapping[str, str]
) -> tuple[Version, dict[str, str]]:
    """The step that takes the old one's place is the one with its request, or else the last of its kind."""
    numbered = list(enumerate(part.body, 1))[1:]
    same_request = [n for n, one in numbered if old.step.request and corrections.same_request(old, one)]
    same_kind = [n for n, one in numbered if _kind(one) == _kind(old)]
    if not (numbers := same_request or same_kind):
        return part, dict(values)
    part, values = corrections.carry_over(version.replace(outcome=part.outcome), part, values, [(old, numbers[-1])])
    if same_request:  # the new step's own was held back, so only the old one knows the reply
        body, node = list(part.body), part.body[numbers[-1] - 1]
        step = node.step.replace(effect=old.step.effect, refused=old.step.refused)
        body[numbers[-1] - 1] = node.replace(step=step, contracts=old.contracts, outcome=old.outcome)
        part = part.replace(body=tuple(body))
    return part, values


def _kind(node: StepNode) -> object:
    action = node.step.action
    return "input" if isinstance(action, INPUTS) else action.do, node.step.effect == "commit"
