"""What differs between two versions, for people to read."""

from difflib import SequenceMatcher

from trodden_taskgraph.contract.describe import describe_contract
from trodden_taskgraph.format.describe import describe_element, describe_node, describe_outcome, describe_writing
from trodden_taskgraph.format.step import Move, Variant
from trodden_taskgraph.format.version import Parameter, StepNode, Version
from trodden_taskgraph.text import template


def _describe_move(move: Move) -> str:
    if not move.target:
        return "pressing Escape"
    return f"{'hovering over' if move.do == 'hover' else 'clicking'} {describe_element(move.target.element)}"


def describe_variant(taught: Variant, variant: Variant) -> str:
    """Describes how a repair differs from what was taught."""
    if variant.route == "skip":
        return "the step is no longer needed"
    said = []
    if variant.target and taught.target:
        before, now = (describe_element(one.element) for one in (taught.target, variant.target))
        if before != now:
            same_kind = taught.target.element.role == variant.target.element.role and now.endswith("'")
            said.append(f"{before} is now " + (f"'{variant.target.element.title}'" if same_kind else now))
        elif bool(variant.target.element.frame) != bool(taught.target.element.frame):
            said.append(f"{before} is now {'inside a' if variant.target.element.frame else 'outside its'} frame")
        elif variant.moves:
            said.append(f"{before} is now")
        elif variant.route == "later":
            said.append(f"{before} now comes later")
        elif not (variant.keystrokes > taught.keystrokes or variant.confirm):
            said.append(f"{before} stands in new surroundings")
    elif variant.page != taught.page:
        said.append(f"{taught.page.url} is now {variant.page.url}")
    if variant.moves:
        way = " and ".join(map(_describe_move, variant.moves))
        said.append(f"reached by {way}")
    if variant.keystrokes and not taught.keystrokes:
        said.append("the field now needs real keystrokes")
    if variant.confirm:
        said.append(f"the site now asks to confirm with {describe_element(variant.confirm.element)}")
    return (
        template.render(", ".join(said), {}).replace(" is now, ", " is now ")
        + " (approved by you)" * variant.approved
        + " (proved only by a check)" * bool(variant.provisional)
    )


def _aim(node: StepNode) -> object:
    target = node.taught.target
    return target and (target.element.path, target.element.box, len(node.taught.tree.form))


def _describe_parameter(one: Parameter) -> str:
    notes = (one.kind, describe_writing(one), "required" * one.required, one.fresh and f"made afresh as {one.fresh}")
    return f"{one.name} ({', '.join(filter(None, notes))})"


def _variants(number: int, before: StepNode, after: StepNode) -> list[str]:
    gone = [describe_variant(before.taught, one) for one in before.variants[1:] if one not in after.variants]
    added = [describe_variant(after.taught, one) for one in after.variants[1:] if one not in before.variants]
    if _aim(before) != _aim(after):
        added.append("taught again")
    was, now = describe_contract(before), describe_contract(after)
    if was != now or len(before.contracts) != len(after.contracts):
        lines = [line for line in now if line not in was] or now
        added += [line[0].lower() + line[1:] for line in lines] or ["sends nothing"]
    return [f"~ step {number}: no longer: {text}" for text in gone] + [f"~ step {number}: {text}" for text in added]


def changes(before: Version, after: Version) -> list[str]:
    old, new = (list(map(describe_node, version.body)) for version in (before, after))
    lines = []
    for tag, start, end, start2, end2 in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        if tag == "equal":
            for index, index2 in zip(range(start, end), range(start2, end2), strict=True):
                lines += _variants(index2 + 1, before.body[index], after.body[index2])
        else:
            lines += [f"- step {index + 1}: {old[index]}" for index in range(start, end)]
            lines += [f"+ step {index + 1}: {new[index]}" for index in range(start2, end2)]
    for sign, ours, theirs in (("-", before, after), ("+", after, before)):
        lines += [
            f"{sign} parameter {_describe_parameter(one)}" for one in ours.parameters if one not in theirs.parameters
        ]
        lines += [
            f"{sign} site {slot}: {origin}" for slot, origin in ours.site.items() if theirs.site.get(slot) != origin
        ]
        if describe_outcome(ours.outcome) != describe_outcome(theirs.outcome):
            lines.append(f"{sign} success: {describe_outcome(ours.outcome)}")
    return lines
