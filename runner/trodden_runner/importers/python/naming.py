"""Names the script's inputs and the values that it reads from the page, so that templates can refer to them."""

import re
from typing import Literal

from trodden_runner.importers.problems import Refusal
from trodden_runner.importers.python.draft import Draft, TooBig
from trodden_runner.importers.python.values import PageRead, Prompt, Unknown, Value, unusable
from trodden_taskgraph import limits
from trodden_taskgraph.format.actions import Read
from trodden_taskgraph.format.locator import ByRole, BySelector, ByText, Locator, Text
from trodden_taskgraph.text import template

_PARAMETER_PREFIX = "TRODDEN_PARAM_"
_SECRET_PREFIX = "TRODDEN_SECRET_"
_SHAPES: dict[str, Literal["value", "list", "table"]] = {
    "text": "value",
    "value": "value",
    "attribute": "value",
    "list": "list",
    "table": "table",
}


def keep(draft: Draft, value: Value, label: str = "") -> Value:
    """Handles a value that the script keeps: a read from the page becomes an output, and a prompt an input."""
    match value:
        case Prompt(prompt, secret):
            name = _unused(draft, _name(label or prompt or ("password" if secret else "")))
            return declare(draft, name, secret=secret)
        case PageRead(place=place, of=of, any_case=False) if of in _SHAPES:
            name = _unused(draft, _name(label or _describe(place.hops)))
            draft.add(Read(do="read", output=name, shape=_SHAPES[of], attribute=value.attribute), place)
            draft.outputs[name] = value
            return template.reference(name) if _SHAPES[of] == "value" else Unknown()
    return value


def text(draft: Draft, value: Value) -> str:
    """Returns the template for a value that a step needs as text."""
    match keep(draft, value):
        case str(found):
            return found
        case PageRead(any_case=True):
            raise unusable(Unknown(), "a string")
        case PageRead(of=of):
            raise Refusal(f"a task cannot keep the page's {of} as a value. Read an element's text instead.")
        case other:
            raise unusable(other, "a string")


def declare(draft: Draft, label: str, default: str | None = None, *, secret: bool = False) -> str:
    """Declares an input, and returns a reference to it."""
    name = _name(label)
    if name in draft.outputs:
        name = _unused(draft, name)
    if draft.inputs.get(name) is None:
        draft.inputs[name] = default
    if len(draft.inputs) > limits.PARAMETERS:
        raise TooBig(f"a task has at most {limits.PARAMETERS} parameters. Split it into smaller tasks.")
    if secret:
        draft.secrets.add(name)
    return template.reference(name)


def from_environment(draft: Draft, variable: Value, default: Value = None) -> str:
    """Declares an environment variable as an input. The real environment is never read."""
    name = plain(variable)
    if name is None:
        raise unusable(variable, "the variable's name")
    label = name.removeprefix(_PARAMETER_PREFIX).removeprefix(_SECRET_PREFIX).lower()
    given = str(default) if isinstance(default, int | float) else plain(default)
    return declare(draft, label, given, secret=name.startswith(_SECRET_PREFIX))


def plain(value: Value) -> str | None:
    """Returns the literal text if the value is a string without references, and otherwise None."""
    return template.render(value, {}) if isinstance(value, str) and not template.names(value) else None


def _name(label: str) -> str:
    if label.isupper():
        label = label.lower()
    return label if re.fullmatch(template.NAME, label) else template.slug(label)


def _unused(draft: Draft, name: str) -> str:
    candidate, number = name, 1
    while candidate in draft.inputs or candidate in draft.outputs:
        number += 1
        candidate = f"{name[:58]}_{number}"
    return candidate


def _describe(locator: Locator) -> str:
    for hop in reversed(locator):
        match hop:
            case ByRole(name=Text(text=label)) | ByText(text=Text(text=label)) | ByRole(role=label):
                return label
            case BySelector(selector=label):
                return label
    return ""
