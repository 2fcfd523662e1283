"""Gives files to a file input, or to the file chooser that the target opens."""

from collections.abc import Callable
from typing import Literal, Self

from trodden_taskgraph.format.actions.base import ExportContext, InputAction
from trodden_taskgraph.format.base import Name
from trodden_taskgraph.format.python_code import listed
from trodden_taskgraph.text.template import reference


class Upload(InputAction):
    """Files are parameters, never paths: a task must not be able to pick the user's files."""

    impersonal_fields = ("files",)

    do: Literal["upload"]
    files: tuple[Name, ...]

    def describe(self, target: str) -> str:
        return f"Upload {', '.join(map(reference, self.files)) or 'nothing'} to {target}"

    def export(self, context: ExportContext) -> list[str]:
        paths = listed(context.code.value(reference(name)) for name in self.files)
        if context.element and context.element.role == "file":
            return [f"{context.target}.set_input_files({paths})"]
        waiting = f"with {context.page}.expect_file_chooser() as chooser:"
        return [waiting, f"    {context.target}.click()", f"chooser.value.set_files({paths})"]

    def file_parameters(self) -> tuple[str, ...]:
        return self.files

    def rename(self, new_name: Callable[[str], str]) -> Self:
        return self.replace(files=tuple(map(new_name, self.files)))
