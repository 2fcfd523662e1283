"""Clicks the target."""

from typing import Annotated, Literal

from pydantic import Field

from trodden_taskgraph.format.actions.base import BaseAction, ExportContext
from trodden_taskgraph.format.page import Element
from trodden_taskgraph.format.python_code import call, string

Modifier = Literal["Alt", "Control", "ControlOrMeta", "Meta", "Shift"]


class Click(BaseAction):
    impersonal_fields = ("button", "modifiers", "half")

    do: Literal["click"]
    button: Literal["left", "middle", "right"] = "left"
    count: Annotated[int, Field(ge=1, le=3)] = 1
    modifiers: tuple[Modifier, ...] = ()
    half: Literal["down", "up"] | None = None  # the mouse button is only pressed, or only released

    def describe(self, target: str) -> str:
        if self.half:
            return f"{'Press' if self.half == 'down' else 'Release'} the mouse button on {target}"
        button, count = self.button if self.button != "left" else None, {2: "double", 3: "triple"}.get(self.count)
        return f"{'-'.join(filter(None, [*self.modifiers, button, count, 'click'])).capitalize()} {target}"

    def export(self, context: ExportContext) -> list[str]:
        if self.half:
            return [f"{context.target}.hover()", f"{context.page}.mouse.{self.half}()"]
        if context.presses_enter:
            return [f'{context.target}.press("Enter")']
        if context.element and activates_option(context.element, self):
            return [f'{context.target}.locator("option:checked").first.dblclick()']
        button = string(self.button) if self.button != "left" else None
        modifiers = f"[{', '.join(map(string, self.modifiers))}]" if self.modifiers else None
        method = f"{context.target}.{'dblclick' if self.count == 2 else 'click'}"
        return [call(method, button=button, modifiers=modifiers, click_count="3" * (self.count == 3))]


def activates_option(element: Element, click: Click) -> bool:
    """A double click on an open list is on its chosen option, and often moves that to another list."""
    return element.tag == "select" and element.role == "listbox" and click.count == 2
