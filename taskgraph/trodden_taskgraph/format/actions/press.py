"""Presses a key on the target or, if the step has none, on whatever has the focus."""

from typing import Annotated, Literal

from pydantic import Field

from trodden_taskgraph.format.actions.base import BaseAction, ExportContext


class Press(BaseAction):
    needs_target = False
    impersonal_fields = ("key",)

    do: Literal["press"]
    key: Annotated[str, Field(min_length=1, max_length=60)]

    def describe(self, target: str) -> str:
        return f"Press {self.key}" + (f" in {target}" if target else "")

    def export(self, context: ExportContext) -> list[str]:
        receiver = context.target if context.element else f"{context.page}.keyboard"
        return [f"{receiver}.press({context.code.value(self.key)})"]
