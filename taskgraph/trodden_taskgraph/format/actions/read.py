"""Reads a value, list, table or count from the target into an output."""

from collections.abc import Callable
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from trodden_taskgraph import limits
from trodden_taskgraph.format.actions.base import ExportContext, PassiveAction
from trodden_taskgraph.format.base import Name, Template
from trodden_taskgraph.format.python_code import string
from trodden_taskgraph.text import shaping, template

RESOLVED = {"style": "style.cssText", "href": "href", "src": "src"}


class Read(PassiveAction):
    changes_page = False
    impersonal_fields = ("output", "shape", "attribute", "keep")

    do: Literal["read"]
    output: Name
    shape: Literal["value", "list", "table", "count"] = "value"
    attribute: str | None = None
    resolved: bool = False  # read as WebDriver does: `href` and `src` as absolute URLs, and `style` normalized
    every_page: bool = False
    columns: Annotated[tuple[Template, ...], Field(max_length=limits.COLUMNS)] = ()  # of a table; with none, all
    keep: shaping.Keep = ""  # the part of a value, or of each item of a list
    pattern: Template = ""  # a regular expression for "match", or the text to take off the ends for "trimmed"

    @model_validator(mode="after")
    def _can_be_shaped(self) -> Self:
        if (self.keep and self.shape not in ("value", "list")) or (self.columns and self.shape != "table"):
            raise ValueError("only a value or a list can be shaped, and only a table has columns")
        if self.keep == "match":
            shaping.check_pattern(self.plain_pattern)
        return self

    @property
    def plain_pattern(self) -> str:
        return template.render(self.pattern, {})

    def describe(self, target: str) -> str:
        if self.shape == "count":
            return f"Count the items of {target} into {{{self.output}}}"
        columns = f"the columns {', '.join(map(repr, self.columns))} of " * bool(self.columns)
        kept = {
            "trimmed": ", trimmed" + f" of '{self.pattern}'" * bool(self.pattern),
            "number": ", keeping the number",
            "match": f", keeping the match of /{self.pattern}/",
        }
        source = f"{columns}{target}{' on every page' * self.every_page}"
        return f"Read {source} into {{{self.output}}}{kept.get(self.keep, '')}"

    def export(self, context: ExportContext) -> list[str]:
        waiting = [f"{context.target}.wait_for()"] if self.shape in ("list", "count") else []
        value = self._expression(context)
        if self.columns:
            columns = ", ".join(map(context.code.value, self.columns))
            value = f"[{{key: row.get(key, '') for key in [{columns}]}} for row in {value}]"
        elif self.keep:
            value = f"[{self._kept('item')} for item in {value}]" if self.shape == "list" else self._kept(value)
        return [*waiting, f"outputs[{string(self.output)}] = {value}"]

    def _kept(self, text: str) -> str:
        pattern = string(shaping.NUMBER if self.keep == "number" else self.plain_pattern)
        if self.keep == "trimmed":
            return f'" ".join({text}.split()).removeprefix({pattern}).removesuffix({pattern}).strip()'
        return f"only_match({pattern}, {text})"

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
