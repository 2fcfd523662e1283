"""A contract: the writes that a step caused when it was taught, and the replies that meant success."""

from typing import Annotated, Literal

from pydantic import Field

from trodden_taskgraph import limits
from trodden_taskgraph.format.base import Frozen, Name, Template

# Where a field's value comes from, and so what it may be in a later run.
Source = Literal[
    "operation",  # it names what is done, as a submit button's value does; it must not change
    "constant",  # it must not change
    "parameter",  # a value that a step entered
    "form",  # what a control of the form holds
    "shown",  # an amount or date that the page shows
    "address",  # the id of the record that the run has picked or made, as in the page's URL
    "row",  # an id that the other links of the target's row have too
    "record",  # other data of that record, as the page shows it or the site sent it
    "picked",  # it may change only together with the picked record or option, and nothing else confirms it
    "generated",  # a token, a time, or something else that the page works out; it is not compared
]
Encoding = Annotated[str, Field(pattern=r"^(|inside|times (0\.01|100|1000)|date [dmy ,./-]{0,20})$")]
Hash = Annotated[str, Field(max_length=8)]
Pairs = tuple[tuple[Template, Template], ...]
UNKNOWN_LINE = "?"  # stands in a shared contract for a line's hash


class WriteField(Frozen):
    path: Template  # `name`, `order.lines[0].sku`, `?name` in the query, `@x-name` a header, `/-1` a URL's end
    source: Source
    value: Template = ""  # a parameter's template, or else the taught value
    encoding: Encoding = ""  # with none, a parameter is sent as typed or as its option's code
    line: Template = ""  # the words beside a shown value


class Reply(Frozen):
    status: int = 0  # 0 for an answer over a socket
    redirect: Template = ""  # the path that it led to
    keys: tuple[Template, ...] = ()  # the names in its JSON
    signs: Pairs = ()  # the paths and values in it that tell success from refusal
    echoes: Pairs = ()  # its paths that repeat a field of the write, each with that field's path


class Write(Frozen):
    method: Annotated[str, Field(pattern=r"^[A-Z-]{1,20}$")]  # WS for a message over a socket
    slot: Name = "main"
    path: Template
    call: Template = ""  # the GraphQL operation, JSON-RPC method or socket event
    fields: Annotated[tuple[WriteField, ...], Field(max_length=limits.WRITE_FIELDS)] = ()
    carries: tuple[Template, ...] = ()  # entered values that must be in it, though their fields are not known
    picks: Hash = ""  # of the values that its `picked` fields went with, if they are known
    reply: Reply | None = None  # None if there was none, or it is not known
    delay: Annotated[float, Field(ge=0, le=limits.WRITE_DELAY_SECONDS)] = 0  # from the action until it left
    safe: bool = False  # it is known to be safe to repeat, so a dry run may send it
    optional: bool = False  # the step has done its job without it
    opaque: bool = False  # its content says nothing, as in "element 12 was clicked"


Writes = Annotated[tuple[Write, ...], Field(max_length=limits.WRITES_PER_STEP)]


class Contract(Frozen):
    writes: Writes = ()
    background: Writes = ()  # what the page sent by itself meanwhile
    prose: tuple[Hash, ...] = ()  # of the lines beside the target, by which a new one is noticed
    numbered: Annotated[int, Field(ge=0)] = 0  # how many of those lines have a number, which shows in any language
    partial: bool = False  # the step may have other writes; its next successful run completes the contract
    learned: bool = False  # by a run, and not while teaching
    held: bool = False  # its writes were held back while teaching, so a person must confirm the first reply to them

    @property
    def required(self) -> tuple[Write, ...]:
        return tuple(one for one in self.writes if not one.optional)
