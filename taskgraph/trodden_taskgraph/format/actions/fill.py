"""Replaces the text of a field."""

from typing import Literal

from trodden_taskgraph.format.actions.base import ExportContext, InputAction, export_input
from trodden_taskgraph.format.base import Template


class Fill(InputAction):
    may_hold_secrets = True

    do: Literal["fill"]
    value: Template

    def describe(self, target: str) -> str:
        return f"Type {self.value} into {target}" if self.value else f"Clear {target}"

    def export(self, context: ExportContext) -> list[str]:
        return export_input(context, (self.value,))
