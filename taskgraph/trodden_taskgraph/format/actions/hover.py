"""Moves the mouse over the target."""

from typing import Literal

from trodden_taskgraph.format.actions.base import ExportContext, PassiveAction


class Hover(PassiveAction):
    do: Literal["hover"]

    def describe(self, target: str) -> str:
        return f"Hover over {target}"

    def export(self, context: ExportContext) -> list[str]:
        return [f"{context.target}.hover()"]
