"""Branches and loops. Each step lists its enclosing blocks; adjacent steps with equal blocks share them."""

from typing import Annotated, Literal

from pydantic import Field

from trodden_taskgraph.format.base import Frozen, Name, Template

REMARK = "(remark)"  # the only key of a row that is one cell across a table, such as "No invoices yet"


class If(Frozen):
    node: Literal["if"]
    value: Template
    test: Literal["is", "contains", "above", "below", "during"] = "is"
    others: Annotated[tuple[Template, ...], Field(min_length=1, max_length=50)]  # the test passes if any one does
    negated: bool = False
    first: Literal["day", "month"] | None = None  # how to read an ambiguous date in `value`


class Each(Frozen):
    node: Literal["each"]
    over: Name  # a list or table that was read
    take: Annotated[dict[Name, Template], Field(min_length=1, max_length=50)]  # name to column; "" for a list


Block = Annotated[If | Each, Field(discriminator="node")]
