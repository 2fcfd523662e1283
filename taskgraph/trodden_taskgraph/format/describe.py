"""Steps and elements in plain words."""

from trodden_taskgraph.format import actions
from trodden_taskgraph.format.actions import Meaning
from trodden_taskgraph.format.blocks import Block, Each
from trodden_taskgraph.format.gaps import UNKNOWN
from trodden_taskgraph.format.locator import ByRole, BySelector, ByText, Locator
from trodden_taskgraph.format.page import Element
from trodden_taskgraph.format.step import Step
from trodden_taskgraph.format.version import Outcome, Parameter, StepNode, Version

NOUNS = {
    "textbox": "field", "searchbox": "field", "spinbutton": "field", "combobox": "list", "listbox": "list",
    "clickable": "element", "summary": "fold", "menuitem": "menu item", "treeitem": "option",
    "file": "file field", "radio": "radio button",
}  # fmt: skip
NAVIGATION = {
    "back": "Go back",
    "forward": "Go forward",
    "reload": "Reload the page",
    "close-tab": "Close the tab",
}
STATES = {"attached": "on the page", "checked": "ticked"}
PROPERTIES = {"text": "reads", "contains": "contains", "value": "holds", "attribute": "has"}


def describe_element(element: Element, placed: bool = False) -> str:
    noun = NOUNS.get(element.role, element.role)
    text = f"{noun} '{element.title}'" if element.title else f"an unlabelled {noun}"
    if placed and element.listed and element.nearby and element.nearby[0] not in (element.title, UNKNOWN):
        return f"{text} in the row '{element.nearby[0]}'"
    return f"{text} under '{element.section[0]}'" if placed and element.section else text


def describe_meaning(meaning: Meaning) -> str:
    text = (
        f"'{meaning.name.rstrip(' :*') or meaning.name}'"
        if meaning.name
        else f"the {NOUNS.get(meaning.role, meaning.role)}"
    )
    if meaning.under:
        return f"{text} under '{meaning.under}'"
    return f"{text} in the row of '{', '.join(meaning.row)}'" if meaning.row else text


def _describe_locator(locator: Locator) -> str:
    for hop in reversed(locator):
        match hop:
            case ByRole(role=role, name=name):
                return f"{role} '{name.text}'" if name else f"the {role}"
            case ByText(text=text):
                return f"'{text.text}'"
            case BySelector(selector=selector):
                return f"the element {selector}"
    return "the element"


def _describe_assertion(check: actions.Assert) -> str:
    subject, no = _describe_locator(check.locator), "not " * check.negated
    expected = f"'{check.expected.text}'" if check.expected else "any value"
    if check.expected and check.expected.regex:
        expected = f"the pattern /{check.expected.text}/" + "i" * check.expected.ignore_case
    if check.that in ("url", "title"):
        return f"the page's {'address' if check.that == 'url' else 'title'} is {no}{expected}"
    if check.that == "count":
        return f"there are {no}{check.count} of {subject}"
    if check.that in PROPERTIES:
        attribute = f"{check.attribute} = " if check.attribute else ""
        return f"{subject} {'never ' * check.negated}{PROPERTIES[check.that]} {attribute}{expected}"
    return f"{subject} is {no}{STATES.get(check.that, check.that)}"


def _describe_action(action: actions.Action, target: str) -> str:
    match action:
        case actions.Open(page=page):
            return f"Open {page.url}" + ("" if page.slot == "main" else f" on {page.slot}")
        case actions.Navigate(do=do):
            return NAVIGATION[do]
        case actions.Click(half=half) if half:
            return f"{'Press' if half == 'down' else 'Release'} the mouse button on {target}"
        case actions.Click(button=button, count=count, modifiers=modifiers):
            prefixes = [
                *modifiers,
                *[button] * (button != "left"),
                *{2: ["double"], 3: ["triple"]}.get(count, []),
            ]
            return f"{'-'.join([*prefixes, 'click']).capitalize()} {target}"
        case actions.Fill(value=value):
            return f"Type {value} into {target}" if value else f"Clear {target}"
        case actions.Choose(options=options):
            return f"Choose {', '.join(options) or 'nothing'} in {target}"
        case actions.Tick(answer=answer) if answer:
            return f"Answer {answer} where {target} is offered"
        case actions.Tick(on=on):
            return f"{'Tick' if on else 'Untick'} {target}"
        case actions.Press(key=key):
            return f"Press {key}" + (f" in {target}" if target else "")
        case actions.Hover():
            return f"Hover over {target}"
        case actions.Drag(onto=onto):
            return f"Drag {target} onto {describe_meaning(onto)}"
        case actions.Upload(files=files):
            return f"Upload {', '.join(f'{{{name}}}' for name in files) or 'nothing'} to {target}"
        case actions.Read(output=output, shape="count"):
            return f"Count the items of {target} into {{{output}}}"
        case actions.Read(output=output):
            return f"Read {target}{' on every page' * action.every_page} into {{{output}}}"
        case actions.Call(task=task, values=values, keep=keep):
            given = ", ".join(f"{name}={value}" for name, value in values.items())
            kept = ", ".join(f"{theirs} as {{{ours}}}" for ours, theirs in keep.items())
            return f"Run the task '{task}'" + f" with {given}" * bool(given) + f", and keep {kept}" * bool(kept)
        case actions.Assert():
            return f"Check that {_describe_assertion(action)}"


def describe_step(step: Step) -> str:
    text = _describe_action(step.action, describe_meaning(step.target) if step.target else "")
    for dialog in step.dialogs:
        answer = f"answer {dialog.text} to" if dialog.text else "accept" if dialog.accept else "dismiss"
        text += f", {answer} '{dialog.message}'"
    if step.download:
        text += f", and keep the download as {{{step.download}}}"
    return text + (", which opens a tab" if step.opens_tab is not None else "")


def marks(step: Step) -> list[str]:
    """What a reader must notice about a step."""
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
    test = (
        {"is": "is not", "contains": "lacks"}.get(block.test, f"is not {block.test}") if block.negated else block.test
    )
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
    """On one line, for a list that cannot be indented."""
    return "".join(f"{describe_block(block)}: " for block in node.within) + describe_marked(node.step)


def describe_outcome(outcome: Outcome) -> str:
    if outcome.message:
        return f"the page says '{outcome.message}'" + ("" if outcome.exact else ", or words to that effect")
    if outcome.heading:
        return f"the page '{outcome.heading}' appears, with no error"
    return f"the browser reaches {outcome.url}, with no error" if outcome.url else "every step works, with no error"
