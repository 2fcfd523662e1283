"""What a name in the script can stand for while the script is being read.

Numbers, booleans, None, lists and dicts stand for themselves. A `str` is always a template, so that it can
hold text that is not known until the task runs. A compiled pattern is a `Text`.
"""

from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from trodden_runner.importers.problems import Refusal
from trodden_runner.importers.script import Answer
from trodden_taskgraph.format.actions import Assert
from trodden_taskgraph.format.locator import IntoFrame, Locator

Value: TypeAlias = object


@dataclass(frozen=True)
class Unknown:
    """The result of code that is not run. It is harmless until a step depends on it."""

    reported: bool = False  # it comes from a line that was refused, so its uses need no message


@dataclass(frozen=True)
class External:
    """A built-in or imported name, by its dotted path."""

    path: str


@dataclass(frozen=True)
class Place:
    """A page, a frame or a locator."""

    tab: int
    hops: Locator = ()
    size: int = 0  # the hops, with those nested in filters
    handle: bool = False  # from query_selector, and so false when nothing matches

    @property
    def is_frame(self) -> bool:
        return bool(self.hops) and isinstance(self.hops[-1], IntoFrame)

    @property
    def is_element(self) -> bool:
        return bool(self.hops) and not self.is_frame


@dataclass(frozen=True)
class Elements:
    """Every match of a locator."""

    place: Place


@dataclass(frozen=True)
class Part:
    """A Playwright object other than a page, frame or locator."""

    kind: Literal["playwright", "launcher", "selectors", "browser", "context", "keyboard", "mouse"]
    tab: int = 0


@dataclass(frozen=True)
class PageRead:
    """A value read from the page. Its use decides whether it becomes an output or an assertion."""

    place: Place
    of: Literal["text", "value", "attribute", "list", "table", "count", "url", "title", "html"]
    moment: int  # how many actions came before it
    attribute: str | None = None
    any_case: bool = False


@dataclass(frozen=True)
class PageCheck:
    """A condition on the page, which can become an assertion."""

    check: Assert
    tab: int
    moment: int


@dataclass(frozen=True)
class Prompt:
    """The result of `input()` or `getpass()`. It becomes an input once a variable gives it a name."""

    prompt: str
    secret: bool


@dataclass(frozen=True)
class Expect:
    place: Place


@dataclass
class ExpectedEvent:
    """The event that `with page.expect_...()` waits for."""

    event: str
    tab: int
    start: int  # where the block's instructions begin
    value: Value = None  # once the action that causes the event is known


@dataclass(frozen=True)
class FileChooser:
    click: int  # the position of the instruction that opened it


@dataclass(frozen=True)
class Download:
    pass


@dataclass
class Dialog:
    """The object that is passed to a dialog handler, to record how the handler answers."""

    answers: list[Answer] = field(default_factory=list)


@dataclass(frozen=True)
class Suppress:
    pass


def unusable(value: Value, wanted: str) -> Refusal:
    """Returns the refusal for a value that is not of the kind that a step needs."""
    match value:
        case Unknown(reported=True):
            return Refusal()
        case External(path):
            return Refusal(f"`{path}` is not defined in this file. Write {wanted} in its place.")
        case Unknown():
            return Refusal(
                f"a value here is computed by code that Trodden does not run. Write {wanted} in its place; "
                "what a task types becomes a parameter."
            )
    return Refusal(f"this needs {wanted}. Write one in place.")
