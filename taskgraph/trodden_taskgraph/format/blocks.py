"""A step may stand inside blocks. Neighbouring steps that name the same blocks stand in them together."""

from typing import Annotated, Literal

from pydantic import Field

from trodden_taskgraph.format.base import Frozen, Name, Template

REMARK = "(remark)"  # the only key of a row that is one cell across a table, such as "No invoices yet"


class If(Frozen):
    node: Literal["if"]
    value: Template
    test: Literal["is", "contains", "above", "below", "during"] = "is"
    others: Annotated[tuple[Template, ...], Field(min_length=1, max_length=50)]  # it holds if it does for any of them
    negated: bool = False
    first: Literal["day", "month"] | None = None  # in the value, if it is a date that could be read both ways


class Each(Frozen):
    node: Literal["each"]
    over: Name  # a list or table that was read
    take: Annotated[dict[Name, Template], Field(min_length=1, max_length=50)]  # each name's column; "" in a list


Block = Annotated[If | Each, Field(discriminator="node")]
