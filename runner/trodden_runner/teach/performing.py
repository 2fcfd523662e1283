"""What the stages of an imported and of a proposed step share: the command for an action, and its record afterwards."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from trodden_anonymizer.redactor import Redactor
from trodden_runner.browser.errors import PageError
from trodden_runner.engine.command import Command
from trodden_runner.engine.executor import Performed
from trodden_runner.engine.lists import Rows
from trodden_runner.engine.observations import Observations
from trodden_runner.engine.widgets import pick_option
from trodden_runner.teach.builder.demonstration import RecordedAction
from trodden_runner.teach.builder.naming import is_secret_field
from trodden_taskgraph.format.actions import Choose, Fill, Press, Upload
from trodden_taskgraph.format.describe import describe_element
from trodden_taskgraph.match.query import TYPED
from trodden_taskgraph.page.lists import records_of
from trodden_taskgraph.text import template


def command_for(step: RecordedAction, values: Mapping[str, str], redactor: Redactor) -> Command:
    """The step's action still has templates in it. What is typed into a password field is made known to `redactor`."""
    action, element = step.action, step.element
    if isinstance(action, Fill) and element:
        if is_secret_field(element):
            redactor.add("secret", template.render(action.value, values))
        if element.role not in TYPED:
            raise PageError(f"it types into {describe_element(element)}, which takes no text")
    if isinstance(action, Upload):
        values = {f"file{number}": path for number, path in enumerate(step.files)}
        action = action.replace(files=tuple(values))
    onto, items = step.onto.element if step.onto else None, step.capture.items if step.capture else ""
    return Command(action, values, element, onto, step.url, items, step.keystrokes)


def as_performed(step: RecordedAction, performed: Performed, earlier: Sequence[RecordedAction] = ()) -> RecordedAction:
    """The step with plain values in place of its templates, as the task's builder expects it."""
    action, element, render = step.action, step.element, performed.command.render
    entered, value, rows = performed.result.entered, performed.result.value, performed.result.rows or Rows()
    step = replace(
        step,
        keystrokes=bool(entered and entered.keystrokes),
        value=value if isinstance(value, str) else None,
        headers=tuple(rows.headers),
        records=records_of(rows.values),
    )
    match action:
        case Press():
            return replace(step, action=action.replace(key=render(action.key)))
        case Choose() if element and element.tag == "select":
            picked = ((pick_option(element.options, text), text) for text in map(render, action.options))
            labels = tuple(option.label if option else text for option, text in picked)
            return replace(step, action=action.replace(options=labels), sources=action.options)
        case Choose():
            chosen = action.replace(options=tuple(map(render, action.options)))
            return replace(step, action=chosen, option=entered.option if entered else None)
        case Fill() if element and entered and (element.value.strip() or entered.pasted):
            # Keys were added to what the field had. The step is its end state, which a password field does not show.
            typed = [
                one.action.value
                for one in earlier
                if one.element and one.element.ref == element.ref and isinstance(one.action, Fill)
            ]
            hidden = element.attributes.get("type") == "password"
            text = "".join(typed[-1:]) + render(action.value) if hidden else entered.field.value
            return replace(step, action=action.replace(value=text), sources=("",))
        case Fill():
            return replace(step, action=action.replace(value=render(action.value)), sources=(action.value,))
    return step


def with_observations(step: RecordedAction, observed: Observations) -> RecordedAction:
    return replace(step, dialogs=observed.dialogs, downloads=observed.downloaded, file_name=observed.file_name)
