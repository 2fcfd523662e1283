"""The closed set of actions. Each states an end, whatever widget offers it today."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from trodden_taskgraph import limits
from trodden_taskgraph.format.base import Frozen, Name, Template
from trodden_taskgraph.format.locator import Locator, Text
from trodden_taskgraph.format.page import Page

Modifier = Literal["Alt", "Control", "ControlOrMeta", "Meta", "Shift"]


class Meaning(Frozen):
    """An element as the person approved it."""

    role: str
    name: Template = ""
    under: Template = ""  # its section, where its name alone does not say which it is
    row: tuple[Template, ...] = ()  # the texts that pick its row or card among others


class Open(Frozen):
    do: Literal["open"]
    page: Page


class Navigate(Frozen):
    do: Literal["back", "forward", "reload", "close-tab"]


class Click(Frozen):
    do: Literal["click"]
    button: Literal["left", "middle", "right"] = "left"
    count: Annotated[int, Field(ge=1, le=3)] = 1
    modifiers: tuple[Modifier, ...] = ()
    half: Literal["down", "up"] | None = None  # the button is only pressed, or only let go


class Fill(Frozen):
    do: Literal["fill"]
    value: Template


class Choose(Frozen):
    """Options are named by their label; on a native select, their value works too."""

    do: Literal["choose"]
    options: tuple[Template, ...]


class Tick(Frozen):
    """With an `answer`, that decides: yes or no for a checkbox, and which of them for a group."""

    do: Literal["tick"]
    on: bool
    answer: Template = ""


class Press(Frozen):
    """On the step's target, or on whatever has the focus."""

    do: Literal["press"]
    key: Annotated[str, Field(min_length=1, max_length=60)]


class Hover(Frozen):
    do: Literal["hover"]


class Drag(Frozen):
    do: Literal["drag"]
    onto: Meaning


class Upload(Frozen):
    """Files are parameters, never paths: a task must not be able to pick the user's files."""

    do: Literal["upload"]
    files: tuple[Name, ...]


class Read(Frozen):
    do: Literal["read"]
    output: Name
    shape: Literal["value", "list", "table", "count"] = "value"
    attribute: str | None = None
    resolved: bool = False  # as WebDriver gives them: `href` and `src` whole, and `style` tidied
    every_page: bool = False


class Call(Frozen):
    """Runs another of the user's tasks, in a window of its own and under its own consent."""

    do: Literal["call"]
    task: Annotated[str, Field(pattern=r"^(\w[\w.-]{0,79}/)?\w[\w.-]{0,79}$")]
    values: dict[Name, Template] = {}
    keep: dict[Name, Name] = {}  # our outputs, each with its name there


class Assert(Frozen):
    """The user's own check. It is exact, and is never repaired."""

    do: Literal["assert"]
    that: Literal[
        "visible", "attached", "enabled", "editable", "checked", "focused", "empty",
        "text", "contains", "value", "attribute", "count", "url", "title",
    ]  # fmt: skip
    locator: Locator = ()  # empty for url and title
    expected: Text | None = None  # a url that starts with "/" is on the main site
    attribute: str | None = None
    count: int | None = None
    negated: bool = False
    rendered: bool = False  # of a text: as the page draws it, without its hidden parts
    seconds: Annotated[int, Field(ge=1, le=limits.ASSERT_SECONDS)] = 5  # for it to come true

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        needs = {
            "locator": self.that not in ("url", "title"),
            "expected": self.that in ("text", "contains", "value", "url", "title"),
            "attribute": self.that == "attribute",
            "count": self.that == "count",
        }
        for key, needed in needs.items():
            given = getattr(self, key) not in (None, ())
            if given != needed and (key, self.that) != ("expected", "attribute"):
                raise ValueError(f"an assertion on '{self.that}' {'needs' if needed else 'takes no'} '{key}'")
        return self

    @property
    def method(self) -> str:
        """Its name in Playwright's `expect`."""
        having = self.that in ("text", "value", "attribute", "count", "url", "title")
        name = "to_contain_text" if self.that == "contains" else f"to_{'have' if having else 'be'}_{self.that}"
        return f"not_{name}" if self.negated else name


Action = Annotated[
    Open | Navigate | Click | Fill | Choose | Tick | Press | Hover | Drag | Upload | Read | Call | Assert,
    Field(discriminator="do"),
]

INPUTS = (Fill, Choose, Tick, Upload)
UNTARGETED = (Open, Navigate, Call, Assert)
