"""Steps and elements in plain words."""

from trodden_taskgraph.format.blocks import Block, Each
from trodden_taskgraph.format.gaps import UNKNOWN
from trodden_taskgraph.format.page import NOUNS, Element
from trodden_taskgraph.format.step import Step
from trodden_taskgraph.format.version import Outcome, Parameter, StepNode, Version


def describe_element(element: Element, placed: bool = False) -> str:
    noun = NOUNS.get(element.role, element.role)
    text = f"{noun} '{element.title}'" if element.title else f"an unlabelled {noun}"
    if element.title == "<TEXT>":
        text = f"a {noun} whose label was not shared"
    if placed and element.listed and element.nearby and element.nearby[0] not in (element.title, UNKNOWN):
        return f"{text} in the row '{element.nearby[0]}'"
    return (
        f"{text} under '{element.section[0]}'"
        if placed and element.section and UNKNOWN not in element.section[0]
        else text
    )


def describe_step(step: Step) -> str:
    text = step.action.describe(step.target.describe() if step.target else "")
    if step.action.do == "read" and step.action.shape == "value" and step.target and step.target.role == "table":
        text += ", as one text"
    if step.credentials:
        text += f", logging in as {step.credentials.username} with {step.credentials.password}"
    for dialog in step.dialogs:
        answer = f"answer {dialog.text} to" if dialog.text else "accept" if dialog.accept else "dismiss"
        text += f", {answer} '{dialog.message}'"
    if step.download:
        text += f", and keep the download as {{{step.download}}}"
    return text + (", which opens a tab" if step.opens_tab is not None else "")


def marks(step: Step) -> list[str]:
    """Returns the tags that are shown beside a step, such as "commit" and "optional"."""
    flags = {
        step.effect: step.effect in ("commit", "session"),
        "optional": step.optional,
        "left to you": step.by_person,
        "must be refused": step.refused,
    }
    return [mark for mark, applies in flags.items() if applies]


def describe_marked(step: Step) -> str:
    return describe_step(step) + (f"  [{', '.join(marks(step))}]" if marks(step) else "")


def describe_block(block: Block) -> str:
    if isinstance(block, Each):
        taken = ", ".join(f"{{{name}}}" + f" from '{column}'" * bool(column) for name, column in block.take.items())
        return f"For each of {{{block.over}}}, with {taken}"
    negation = {"is": "is not", "contains": "lacks"}.get(block.test, f"is not {block.test}")
    test = negation if block.negated else block.test
    test = f"is {test}" if test in ("above", "below", "during") else test
    return f"If {block.value} {test} {' or '.join(one or 'blank' for one in block.others)}"


def opened_blocks(version: Version) -> list[list[tuple[int, str]]]:
    """For each step, the blocks that start at it, each with its depth."""
    withins = [node.within for node in version.body]
    return [
        [(n, describe_block(block)) for n, block in enumerate(within) if before[: n + 1] != within[: n + 1]]
        for before, within in zip([(), *withins], withins, strict=False)
    ]


def describe_writing(parameter: Parameter) -> str:
    return " or ".join(f"0{one}00" if parameter.kind == "number" else one for one in parameter.written)


def describe_node(node: StepNode) -> str:
    """Describes a step and its enclosing blocks on one line, for a list that cannot be indented."""
    return "".join(f"{describe_block(block)}: " for block in node.within) + describe_marked(node.step)


def describe_outcome(outcome: Outcome) -> str:
    if outcome.message:
        return f"the page says '{outcome.message}'" + ("" if outcome.exact else ", or words to that effect")
    if outcome.heading:
        return f"the page '{outcome.heading}' appears, with no error"
    return f"the browser reaches {outcome.url}, with no error" if outcome.url else "every step works, with no error"
