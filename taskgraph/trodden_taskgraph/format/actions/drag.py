"""Drags the target onto another element."""

from typing import Literal

from trodden_taskgraph.format.actions.base import BaseAction, ExportContext
from trodden_taskgraph.format.actions.meaning import Meaning


class Drag(BaseAction):
    activates_target = False

    do: Literal["drag"]
    onto: Meaning

    def describe(self, target: str) -> str:
        return f"Drag {target} onto {self.onto.describe()}"

    def export(self, context: ExportContext) -> list[str]:
        return [f"{context.target}.drag_to({context.onto}, steps=6)"]
