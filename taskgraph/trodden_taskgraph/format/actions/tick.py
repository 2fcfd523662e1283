"""Sets a checkbox, radio button or switch."""

import json
from typing import Literal

from trodden_taskgraph.format.actions.base import ExportContext, InputAction, export_input
from trodden_taskgraph.format.base import Template
from trodden_taskgraph.format.python_code import string


class Tick(InputAction):
    """An `answer` overrides `on`: it is yes or no for a checkbox, and names the option in a group."""

    do: Literal["tick"]
    on: bool
    answer: Template = ""

    def describe(self, target: str) -> str:
        if self.answer:
            return f"Answer {self.answer} where {target} is offered"
        return f"{'Tick' if self.on else 'Untick'} {target}"

    def export(self, context: ExportContext) -> list[str]:
        if not (self.answer and context.element and context.tickable):
            return export_input(context, (self.answer or context.name,), ticked=self.on)
        group, name = context.target, context.element.attributes.get("name")
        if name and not context.element.frame:
            group = f"{context.page}.locator({string(f'input[name={json.dumps(name, ensure_ascii=False)}]')})"
        return [f"give_answer({group}, {context.code.value(self.answer)})"]
