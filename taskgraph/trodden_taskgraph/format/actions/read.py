"""Reads a value, list, table or count from the target into an output."""

from collections.abc import Callable
from typing import Literal, Self

from trodden_taskgraph.format.actions.base import ExportContext, PassiveAction
from trodden_taskgraph.format.base import Name
from trodden_taskgraph.format.python_code import string

RESOLVED = {"style": "style.cssText", "href": "href", "src": "src"}


class Read(PassiveAction):
    changes_page = False
    impersonal_fields = ("output", "shape", "attribute")

    do: Literal["read"]
    output: Name
    shape: Literal["value", "list", "table", "count"] = "value"
    attribute: str | None = None
    resolved: bool = False  # read as WebDriver does: `href` and `src` as absolute URLs, and `style` normalized
    every_page: bool = False

    def describe(self, target: str) -> str:
        if self.shape == "count":
            return f"Count the items of {target} into {{{self.output}}}"
        return f"Read {target}{' on every page' * self.every_page} into {{{self.output}}}"

    def export(self, context: ExportContext) -> list[str]:
        waiting = [f"{context.target}.wait_for()"] if self.shape in ("list", "count") else []
        return [*waiting, f"outputs[{string(self.output)}] = {self._expression(context)}"]

    def _expression(self, context: ExportContext) -> str:
        assert context.element
        target = context.target
        items = f"{target}.locator({context.code.value(context.items)})"
        if self.shape == "count":
            return f"str({items}.filter(visible=True).count())"
        if self.shape != "value":
            rows = f"read_table({target})" if self.shape == "table" else f"{items}.all_inner_texts()"
            return f"every_page({target}.page, lambda: {rows})" if self.every_page else rows
        if self.resolved and self.attribute in RESOLVED:
            return f'{target}.evaluate("element => element.{RESOLVED[self.attribute]}")'
        if self.attribute:
            return f"{target}.get_attribute({context.code.value(self.attribute)})"
        is_field = context.element.tag in ("input", "textarea", "select")
        return f"{target}.input_value()" if is_field else f"{target}.inner_text().strip()"

    def output_names(self) -> list[str]:
        return [self.output]

    def rename(self, new_name: Callable[[str], str]) -> Self:
        return self.replace(output=new_name(self.output))
