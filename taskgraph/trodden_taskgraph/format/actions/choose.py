"""Selects options in a list. They are named by their label; on a native select, their value works too."""

from typing import Literal

from trodden_taskgraph.errors import BadInput
from trodden_taskgraph.format.actions.base import ExportContext, InputAction, export_input
from trodden_taskgraph.format.base import Template
from trodden_taskgraph.format.python_code import ONLY_AS_JSON, string


class Choose(InputAction):
    do: Literal["choose"]
    options: tuple[Template, ...]

    def describe(self, target: str) -> str:
        return f"Choose {', '.join(self.options) or 'nothing'} in {target}"

    def export(self, context: ExportContext) -> list[str]:
        if context.calendar is None:
            return export_input(context, self.options)
        if not context.typable:
            raise BadInput(ONLY_AS_JSON.format("pick a date in a calendar that has no field"))
        days = ", ".join(context.code.value(one) for one in self.options)
        return [f"set_dates({context.target}, [{days}], {', '.join(map(string, context.calendar))})"]
