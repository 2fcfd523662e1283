"""Runs another of the user's tasks, in a window of its own and under its own consent."""

from collections.abc import Callable
from typing import Annotated, Literal, Self

from pydantic import Field

from trodden_taskgraph.format.actions.base import ExportContext, UntargetedAction
from trodden_taskgraph.format.base import Name, Template
from trodden_taskgraph.format.python_code import string


class Call(UntargetedAction):
    changes_page = False

    do: Literal["call"]
    task: Annotated[str, Field(pattern=r"^(\w[\w.-]{0,79}/)?\w[\w.-]{0,79}$")]
    version: Annotated[str, Field(pattern=r"^([0-9a-f]{32})?$")] = ""  # in a shared task, the id that it is pinned to
    values: dict[Name, Template] = {}
    keep: dict[Name, Name] = {}  # maps each output of this task to the called task's output

    def describe(self, target: str) -> str:
        given = ", ".join(f"{name}={value}" for name, value in self.values.items())
        kept = ", ".join(f"{theirs} as {{{ours}}}" for ours, theirs in self.keep.items())
        return f"Run the task '{self.task}'" + f" with {given}" * bool(given) + f", and keep {kept}" * bool(kept)

    def export(self, context: ExportContext) -> list[str]:
        kept = [f"outputs[{string(ours)}] = _outputs[{string(theirs)}]" for ours, theirs in self.keep.items()]
        return ["_outputs = " * bool(kept) + context.called, *kept]

    def output_names(self) -> list[str]:
        return list(self.keep)

    def rename(self, new_name: Callable[[str], str]) -> Self:
        return self.replace(keep={new_name(ours): theirs for ours, theirs in self.keep.items()})
