"""Changes that a person makes to a version. Each returns a valid version, or says why it cannot."""

import re
from collections.abc import Callable, Mapping
from typing import Any

from pydantic import ValidationError

from trodden_taskgraph.contract.describe import field_name
from trodden_taskgraph.contract.stored import contracts_of
from trodden_taskgraph.errors import BadInput
from trodden_taskgraph.format.actions import INPUTS, Open, Tick
from trodden_taskgraph.format.base import map_text
from trodden_taskgraph.format.blocks import Each
from trodden_taskgraph.format.contract import Contract, WriteField
from trodden_taskgraph.format.page import Element
from trodden_taskgraph.format.step import Effect
from trodden_taskgraph.format.taskfile import explain
from trodden_taskgraph.format.version import Outcome, Parameter, StepNode, Version, names_needed
from trodden_taskgraph.text import fresh, template
from trodden_taskgraph.values import typed


def checked(version: Version) -> Version:
    try:
        return Version.model_validate(version.data())
    except ValidationError as error:
        raise BadInput(f"That would leave the task unusable:\n{explain(error)}") from None


def node_at(version: Version, number: int) -> StepNode:
    if not 1 <= number <= len(version.body):
        raise BadInput(f"There is no step {number}. The steps are 1 to {len(version.body)}.")
    return version.body[number - 1]


def change_step(version: Version, number: int, **changes: Any) -> Version:
    node = node_at(version, number)
    body = list(version.body)
    body[number - 1] = node.replace(step=node.step.replace(**changes))
    return drop_stale_outcome(version, version.replace(body=tuple(body)))


def drop_stale_outcome(before: Version, after: Version) -> Version:
    """Drops a learned sign of success if the edit changed which step it would be checked after."""
    moved = after.body and before.body[before.outcome_index].variants != after.body[after.outcome_index].variants
    return checked(after.replace(outcome=Outcome()) if moved and not before.outcome.exact else after)


def drop(version: Version, *numbers: int) -> Version:
    for number in numbers:
        node_at(version, number)
    body = tuple(node for number, node in enumerate(version.body, 1) if number not in numbers)
    if not body:
        raise BadInput("A task needs at least one step. To remove the task, use `trodden delete`.")
    used = set().union(*map(names_needed, body))
    kept = tuple(parameter for parameter in version.parameters if parameter.name in used)
    return drop_stale_outcome(version, version.replace(body=body, parameters=kept))


def move(version: Version, number: int, place: int) -> Version:
    """Moves a step so that it gets the number `place`."""
    node, body = node_at(version, number), list(version.body)
    node_at(version, place)
    for other_number in set(range(min(number, place), max(number, place) + 1)) - {number}:
        other = body[other_number - 1]
        if other.within != node.within:
            raise BadInput(f"Step {number} cannot pass step {other_number}: they are not in the same loop or branch.")
        if _fills_for(node, other) or _fills_for(other, node):
            raise BadInput(
                f"Step {number} cannot pass step {other_number}: one fills in a form and the other sends a form, "
                "so a value would be left out. Delete the step, and insert it where it belongs."
            )
    body.insert(place - 1, body.pop(number - 1))
    if isinstance(version.body[0].step.action, Open) and not isinstance(body[0].step.action, Open):
        raise BadInput("The first step must open a page. Leave it where it is.")
    return drop_stale_outcome(version, version.replace(body=tuple(body)))


def _fills_for(field: StepNode, sender: StepNode) -> bool:
    return isinstance(field.step.action, INPUTS) and sends_form(sender)


def sends_form(node: StepNode) -> bool:
    target = node.taught.target
    return bool(node.step.request or node.step.effect == "commit" or (target and target.element.submits))


def set_effect(version: Version, number: int, effect: Effect) -> Version:
    """The user's word that a step only reads, or is safe to repeat, lets a dry run send its writes."""
    node = node_at(version, number)
    if effect != "input" and node.step.action.causes_writes and node.step.action.do != "call":
        safe = effect != "commit"

        def marked(contract: Contract) -> Contract:
            # Few of a safe write's fields are known, so as a commit it is learned anew.
            partial = contract.partial or (not safe and any(one.safe for one in contract.required))
            writes = tuple(one if one.optional and not safe else one.replace(safe=safe) for one in contract.writes)
            return contract.replace(writes=writes, partial=partial)

        version = _with_contracts(version, number, marked)
    return change_step(version, number, effect=effect)


def let_vary(version: Version, number: int, name: str) -> Version:
    """Lets a field of the step's request have any value, unless a step enters it or it names the operation."""
    writes = (write for contract in contracts_of(node_at(version, number)) for write in contract.writes)
    fields = (one for write in writes for one in write.fields if one.source not in ("parameter", "operation"))
    if name not in (names := list(dict.fromkeys(field_name(one.path) for one in fields))):
        known = ", ".join(names[:30]) or "none"
        raise BadInput(f"Step {number} sends no field '{name}' that could vary. Those that could: {known}.")

    def loosened(field: WriteField) -> WriteField:
        varies = field_name(field.path) == name and field.source not in ("parameter", "operation")
        return WriteField(path=field.path, source="generated") if varies else field

    return with_fields(version, number, loosened)


def _with_contracts(version: Version, number: int, change: Callable[[Contract], Contract]) -> Version:
    """The first contract becomes the user's own, even if a run had learned it."""
    node, body = node_at(version, number), list(version.body)
    first, *others = map(change, node.contracts or contracts_of(node))
    body[number - 1] = node.replace(contracts=(first.replace(learned=False), *others))
    return version.replace(body=tuple(body))


def with_fields(version: Version, number: int, change: Callable[[WriteField], WriteField]) -> Version:
    def changed(contract: Contract) -> Contract:
        writes = (one.replace(fields=tuple(map(change, one.fields))) for one in contract.writes)
        return contract.replace(writes=tuple(writes))

    return _with_contracts(version, number, changed)


def set_optional(version: Version, number: int, optional: bool) -> Version:
    return change_step(version, number, optional=optional)


def leave_to_person(version: Version, number: int, left: bool) -> Version:
    return change_step(version, number, by_person=left)


def set_refused(version: Version, number: int, refused: bool) -> Version:
    if not node_at(version, number).step.action.activates_target:
        raise BadInput(f"Step {number} sends nothing that a site could refuse. Give the step that sends the form.")
    changed = change_step(version, number, refused=refused)
    # What was learned as success was the refusal, or came after it.
    stale = number - 1 == version.outcome_index and not version.outcome.exact
    return changed.replace(outcome=Outcome()) if stale else changed


def set_fresh(version: Version, name: str, pattern: str) -> Version:
    """Makes each run generate the parameter's value from a pattern. An empty pattern turns that off."""
    check_parameter(version, name)
    pattern = pattern and fresh.check(name, pattern)
    parameters = tuple(one.replace(fresh=pattern) if one.name == name else one for one in version.parameters)
    return checked(version.replace(parameters=parameters))


def other_boxes(node: StepNode) -> list[Element]:
    """The checkboxes that form a group with the step's own."""
    element = node.taught.target and node.taught.target.element
    if not (element and element.role == "checkbox" and (name := element.attributes.get("name"))):
        return []
    return [one for one in node.taught.tree.form if one.role == "checkbox" and one.attributes.get("name") == name]


def ask_for(version: Version, number: int, name: str) -> tuple[Version, str]:
    """Turns a tick into a parameter. Returns the new version and the taught answer."""
    node = node_at(version, number)
    if not isinstance(action := node.step.action, Tick) or not node.taught.target:
        raise BadInput(f"Step {number} ticks nothing. `trodden show` has the steps' numbers.")
    element = node.taught.target.element
    taught = "yes" if action.on else "no"
    if element.role == "radio":
        taught = element.title or element.attributes.get("value", "")
    elif others := other_boxes(node):  # the answer names all that are to be ticked
        taught = " | ".join(
            one.title for one in (*others, element) if (action.on if one is element else one.state == "on")
        )
    version = version.replace(parameters=(*version.parameters, Parameter.model_construct(name=name, kind="choice")))
    answered = change_step(version, number, action=action.replace(answer=template.reference(name)))
    # A script may send the answer in any field of the next write, where it was learned as a constant.
    senders = (n for n, one in enumerate(version.body, 1) if n >= number and one.contracts and one.step.request)
    if "name" not in element.attributes and (sender := next(senders, None)):
        answered = with_fields(answered, sender, _as_answer)
    return answered, template.render(taught, {})


def _as_answer(field: WriteField) -> WriteField:
    return field.replace(source="picked") if field.source == "constant" else field


def set_type(version: Version, name: str, said: str) -> Version:
    check_parameter(version, name)
    parameters = tuple(typed.retyped(one, said) if one.name == name else one for one in version.parameters)
    return checked(version.replace(parameters=parameters))


def check_parameter(version: Version, name: str) -> None:
    if name not in (parameter.name for parameter in version.parameters):
        raise BadInput(f"The task has no parameter '{name}'. `trodden show` lists those it has.")


def make_secret(version: Version, name: str) -> Version:
    check_parameter(version, name)
    slots = tuple(sorted({node.taught.page.slot for node in version.body if name in names_needed(node)}))
    parameters = tuple(
        one.replace(kind="secret", written=(), language="", required=False, slots=one.slots or slots)
        if one.name == name
        else one
        for one in version.parameters
    )
    return checked(version.replace(parameters=parameters))


def set_success(version: Version, message: str) -> Version:
    """Sets the exact message that means success. It may refer to parameters as {name}."""
    if unknown := set(template.names(message)) - {one.name for one in version.parameters} - set(version.outputs):
        raise BadInput(f"The task has no parameter '{min(unknown)}'. Write a literal brace twice: '{{{{'.")
    if not message.strip():
        raise BadInput("The sign of success cannot be empty. Give some words that the page shows.")
    return checked(version.replace(outcome=version.outcome.replace(message=message.strip(), exact=True)))


def check_new_name(name: str) -> None:
    if not re.fullmatch(template.NAME, name):
        raise BadInput(f"'{name}' cannot be a name. Use lower-case letters, digits and '_', starting with a letter.")


def rename_all(version: Version, names: Mapping[str, str]) -> Version:
    """Renames by way of unused names, so that two can be swapped."""
    changed = {old: new for old, new in names.items() if old != new}
    taken = {*(one.name for one in version.parameters), *version.outputs, *changed.values()}
    spare = {old: template.fresh_name(f"spare{turn}", taken) for turn, old in enumerate(changed)}
    for old, new in (*spare.items(), *((spare[old], new) for old, new in changed.items())):
        version = rename(version, old, new)
    return version


def rename(version: Version, old: str, new: str) -> Version:
    """Renames a parameter or an output."""
    known = [*(parameter.name for parameter in version.parameters), *version.outputs]
    if old not in known:
        raise BadInput(f"The task has no parameter or output '{old}'. It has: {', '.join(known) or 'none'}.")
    check_new_name(new)
    if new != old and new in known:
        raise BadInput(f"The task has a parameter or output '{new}' already. Choose another name.")

    def swap(name: str) -> str:
        return new if name == old else name

    def renamed(node: StepNode) -> StepNode:
        action, download = node.step.action.rename(swap), node.step.download and swap(node.step.download)
        within = tuple(one.replace(over=swap(one.over)) if isinstance(one, Each) else one for one in node.within)
        return node.replace(step=node.step.replace(action=action, download=download), within=within)

    version = map_text(version, lambda text: template.rename(text, old, new))
    parameters = tuple(parameter.replace(name=swap(parameter.name)) for parameter in version.parameters)
    return checked(version.replace(parameters=parameters, body=tuple(map(renamed, version.body))))
