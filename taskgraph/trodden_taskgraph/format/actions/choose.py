"""Selects options in a list. They are named by their label; on a native select, their value works too."""

from typing import Literal

from trodden_taskgraph.format.actions.base import ExportContext, InputAction, export_input
from trodden_taskgraph.format.base import Template


class Choose(InputAction):
    do: Literal["choose"]
    options: tuple[Template, ...]

    def describe(self, target: str) -> str:
        return f"Choose {', '.join(self.options) or 'nothing'} in {target}"

    def export(self, context: ExportContext) -> list[str]:
        return export_input(context, self.options)
