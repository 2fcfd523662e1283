"""Does one deed to an element while a task is taught, and notes what it amounted to."""

from pathlib import Path
from typing import Any

from trodden_anonymizer.redactor import Redactor
from trodden_runner.browser.errors import PageError
from trodden_runner.browser.hands import Hands
from trodden_runner.browser.sight import Sight
from trodden_runner.replay import codes
from trodden_runner.replay.widgets import Widgets, pick_option
from trodden_runner.teach import script as deeds
from trodden_runner.teach.acts import Act
from trodden_runner.teach.naming import is_secret_field
from trodden_taskgraph import template
from trodden_taskgraph.describe import describe_element
from trodden_taskgraph.format import actions
from trodden_taskgraph.match.query import TICKED, TYPED
from trodden_taskgraph.snapshot import Seen


def as_action(deed: Any, element: Seen) -> Any:
    """What the script's deed amounts to on this kind of element."""
    if isinstance(deed, deeds.Change):
        if element.role in TICKED:
            return actions.Tick(do="tick", on=deed.value.lower() not in ("", "false", "off"))
        if element.tag == "select":
            return actions.Choose(do="choose", options=(deed.value,))
        return actions.Fill(do="fill", value=deed.value)
    if isinstance(deed, deeds.ChooseIndex):
        if any(index >= len(element.options) for index in deed.indexes):
            raise PageError("the list has no option at that index")
        return actions.Choose(
            do="choose", options=tuple(template.escape(element.options[index].label) for index in deed.indexes)
        )
    toggles = deed == actions.Click(do="click") or deed == actions.Press(do="press", key="Space")
    if toggles and element.role in TICKED:
        return actions.Tick(do="tick", on=element.role == "radio" or element.state != "on")
    return deed


class Performer:
    def __init__(self, sight: Sight, values: dict[str, str], redactor: Redactor, acts: list[Act]) -> None:
        """What is read is added to `values`. `acts` are those done so far."""
        self._sight, self._values, self._redactor, self._acts = sight, values, redactor, acts
        self._hands = Hands(sight)
        self._widgets = Widgets(sight, self._hands)

    def _text(self, source: str) -> str:
        return template.render(source, self._values)

    async def perform(self, act: Act, deed: Any) -> None:
        """The deed's texts are templates. The act gets the action that it amounted to."""
        assert act.capture
        capture, element, hands = act.capture, act.capture.element, self._hands
        match deed:
            case actions.Click():
                if element.tag != "select":
                    await hands.click(element, deed)
            case actions.Hover():
                await hands.hover(element)
            case actions.Press():
                act.action = deed.but(key=self._text(deed.key))
                await hands.press(self._text(deed.key), element)
            case actions.Tick():
                await self._widgets.tick(element, deed.on)
            case actions.Fill() | deeds.TypeKeys():
                await self._type(act, element, deed)
            case actions.Choose():
                if element.tag != "select":
                    raise PageError("it selects an option, but the element is not a select")
                wanted = [self._text(option) for option in deed.options]
                await self._widgets.select(element, wanted)
                options = [pick_option(element.options or (), one) for one in wanted]
                act.action, act.sources = (
                    deed.but(
                        options=tuple(one.label if one else text for one, text in zip(options, wanted, strict=True))
                    ),
                    deed.options,
                )
            case deeds.SetFiles():
                act.files, act.sources = (
                    tuple(str(Path(self._text(path)).absolute()) for path in deed.paths),
                    deed.paths,
                )
                act.action = actions.Upload(do="upload", files=())
                await hands.upload(element, act.files)
            case deeds.DragTo():
                assert act.onto
                act.action = actions.Drag(do="drag", onto=actions.Meaning(role=""))
                await hands.drag(element, act.onto.element)
            case actions.Read():
                value = await self._sight.read(
                    element, deed.shape, deed.attribute, capture.items, resolved=deed.resolved
                )
                if isinstance(value, str):
                    act.value = self._values[deed.output] = value

    async def _type(self, act: Act, element: Seen, deed: actions.Fill | deeds.TypeKeys) -> None:
        source = deed.value if isinstance(deed, actions.Fill) else deed.text
        text = self._text(source)
        if is_secret_field(element):
            self._redactor.add("secret", text)
        if element.role not in TYPED:
            raise PageError(f"it types into {describe_element(element)}, which takes no text")
        boxes = codes.boxes_from(act.snapshot, element)
        if codes.is_seed(text) and (boxes or codes.is_code_field(element)):
            code = await codes.code_from(text)
            await (
                codes.type_into_boxes(self._hands, boxes, code)
                if len(boxes) == len(code)
                else self._hands.fill(element, code)
            )
        elif isinstance(deed, actions.Fill):
            await self._hands.fill(element, text)
        else:
            await self._hands.type(element, text, replace=False)
            act.keystrokes = True
            earlier = [
                one.action.value
                for one in self._acts
                if one.element and one.element.ref == element.ref and isinstance(one.action, actions.Fill)
            ]
            if element.value.strip():
                # The step is the field's end state, whatever was in it before.
                now = await self._sight.inspect(element)
                text, source = (
                    "".join(earlier[-1:]) + text if element.attributes.get("type") == "password" else now.value,
                    "",
                )
        act.action, act.sources = actions.Fill(do="fill", value=text), (source,)
