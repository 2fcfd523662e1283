"""Does one deed to an element while a task is taught, and notes what it amounted to."""

from pathlib import Path
from typing import Any

from trodden_anonymizer.redactor import Redactor
from trodden_runner.browser.actor import PageActor
from trodden_runner.browser.errors import PageError
from trodden_runner.browser.reader import PageReader
from trodden_runner.engine import codes
from trodden_runner.engine.widgets import Widgets, pick_option
from trodden_runner.importers import script as operations
from trodden_runner.teach.builder.demonstration import RecordedAction
from trodden_runner.teach.builder.naming import is_secret_field
from trodden_taskgraph.format import actions
from trodden_taskgraph.format.describe import describe_element
from trodden_taskgraph.match.query import TICKED, TYPED
from trodden_taskgraph.snapshot import LiveElement
from trodden_taskgraph.text import template


def as_action(operation: Any, element: LiveElement) -> Any:
    """What the script's deed amounts to on this kind of element."""
    if isinstance(operation, operations.Change):
        if element.role in TICKED:
            return actions.Tick(do="tick", on=operation.value.lower() not in ("", "false", "off"))
        if element.tag == "select":
            return actions.Choose(do="choose", options=(operation.value,))
        return actions.Fill(do="fill", value=operation.value)
    if isinstance(operation, operations.ChooseIndex):
        if any(index >= len(element.options) for index in operation.indexes):
            raise PageError("the list has no option at that index")
        return actions.Choose(
            do="choose", options=tuple(template.escape(element.options[index].label) for index in operation.indexes)
        )
    toggles = operation == actions.Click(do="click") or operation == actions.Press(do="press", key="Space")
    if toggles and element.role in TICKED:
        return actions.Tick(do="tick", on=element.role == "radio" or element.state != "on")
    return operation


class Performer:
    def __init__(
        self, reader: PageReader, values: dict[str, str], redactor: Redactor, acts: list[RecordedAction]
    ) -> None:
        """What is read is added to `values`. `acts` are those done so far."""
        self._reader, self._values, self._redactor, self._acts = reader, values, redactor, acts
        self._actor = PageActor(reader)
        self._widgets = Widgets(reader, self._actor)

    def _text(self, source: str) -> str:
        return template.render(source, self._values)

    async def perform(self, act: RecordedAction, operation: Any) -> None:
        """The deed's texts are templates. The act gets the action that it amounted to."""
        assert act.capture
        capture, element, actor = act.capture, act.capture.element, self._actor
        match operation:
            case actions.Click():
                if element.tag != "select":
                    await actor.click(element, operation)
            case actions.Hover():
                await actor.hover(element)
            case actions.Press():
                act.action = operation.replace(key=self._text(operation.key))
                await actor.press(self._text(operation.key), element)
            case actions.Tick():
                await self._widgets.tick(element, operation.on)
            case actions.Fill() | operations.TypeKeys():
                await self._type(act, element, operation)
            case actions.Choose():
                if element.tag != "select":
                    raise PageError("it selects an option, but the element is not a select")
                wanted = [self._text(option) for option in operation.options]
                await self._widgets.select(element, wanted)
                options = [pick_option(element.options or (), one) for one in wanted]
                act.action, act.sources = (
                    operation.replace(
                        options=tuple(one.label if one else text for one, text in zip(options, wanted, strict=True))
                    ),
                    operation.options,
                )
            case operations.SetFiles():
                act.files, act.sources = (
                    tuple(str(Path(self._text(path)).absolute()) for path in operation.paths),
                    operation.paths,
                )
                act.action = actions.Upload(do="upload", files=())
                await actor.upload(element, act.files)
            case operations.DragTo():
                assert act.onto
                act.action = actions.Drag(do="drag", onto=actions.Meaning(role=""))
                await actor.drag(element, act.onto.element)
            case actions.Read():
                value = await self._reader.read(
                    element, operation.shape, operation.attribute, capture.items, resolved=operation.resolved
                )
                if isinstance(value, str):
                    act.value = self._values[operation.output] = value

    async def _type(
        self, act: RecordedAction, element: LiveElement, operation: actions.Fill | operations.TypeKeys
    ) -> None:
        source = operation.value if isinstance(operation, actions.Fill) else operation.text
        text = self._text(source)
        if is_secret_field(element):
            self._redactor.add("secret", text)
        if element.role not in TYPED:
            raise PageError(f"it types into {describe_element(element)}, which takes no text")
        boxes = codes.boxes_from(act.snapshot, element)
        if codes.is_seed(text) and (boxes or codes.is_code_field(element)):
            code = await codes.code_from(text)
            await (
                codes.type_into_boxes(self._actor, boxes, code)
                if len(boxes) == len(code)
                else self._actor.fill(element, code)
            )
        elif isinstance(operation, actions.Fill):
            await self._actor.fill(element, text)
        else:
            await self._actor.type(element, text, replace=False)
            act.keystrokes = True
            earlier = [
                one.action.value
                for one in self._acts
                if one.element and one.element.ref == element.ref and isinstance(one.action, actions.Fill)
            ]
            if element.value.strip():
                # The step is the field's end state, whatever was in it before.
                now = await self._reader.inspect(element)
                text, source = (
                    "".join(earlier[-1:]) + text if element.attributes.get("type") == "password" else now.value,
                    "",
                )
        act.action, act.sources = actions.Fill(do="fill", value=text), (source,)
