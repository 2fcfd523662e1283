"""What an importer makes of a file: instructions that teaching carries out once on the live site.

Every string is a template (see `trodden_taskgraph.text.template`): literal text is escaped, and `{name}` stands
for one of the script's `inputs` or for the output of an earlier read.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, is_dataclass, replace
from typing import Any, Literal

from trodden_taskgraph.format.actions import Action
from trodden_taskgraph.format.base import map_text
from trodden_taskgraph.format.locator import Locator, Text
from trodden_taskgraph.format.step import Credentials


@dataclass(frozen=True)
class Goto:
    url: str  # absolute, or a path on the site given with --site


@dataclass(frozen=True)
class Change:
    """Sets the value of a text field, a select, a checkbox or a file input, whichever the element turns out to be."""

    value: str


@dataclass(frozen=True)
class TypeKeys:
    """Types key by key without clearing first, into the element or into whatever has the focus."""

    text: str


@dataclass(frozen=True)
class ChooseIndex:
    indexes: tuple[int, ...]


@dataclass(frozen=True)
class ToggleOption:
    """Selects or deselects one option of a multiple select, and leaves the others as they are."""

    option: str | int  # its label, value or index
    on: bool


@dataclass(frozen=True)
class Focus:
    pass


@dataclass(frozen=True)
class DragTo:
    onto: Locator


@dataclass(frozen=True)
class SetFiles:
    """Uploads files through a file input, or through the control that opens the file chooser."""

    paths: tuple[str, ...]


@dataclass(frozen=True)
class Wait:
    """A wait that applies only while teaching. It is not kept as a step, since replay waits for the page by itself."""

    until: Literal["time", "rest", "url", "visible", "hidden", "attached", "detached"]
    seconds: float = 0
    url: Text | None = None  # a glob, unless it is a regex


@dataclass(frozen=True, kw_only=True)
class Scroll(Wait):
    """Scrolls the element, or the window if that is `html`, and waits for whatever the page then loads."""

    until: Literal["rest"] = "rest"
    x: float
    y: float
    relative: bool = False


@dataclass(frozen=True)
class Answer:
    """How the script answers native dialogs."""

    accept: bool
    text: str | None = None
    message: str | None = None  # if the script asserts it


# Any action of the task format, or one of the operations above, which running the script turns into an action.
Operation = Action | Goto | Change | TypeKeys | ChooseIndex | ToggleOption | Focus | DragTo | SetFiles | Wait


@dataclass(frozen=True)
class Instruction:
    where: str  # "line 12" or "step 3"
    operation: Operation
    locators: tuple[Locator, ...] = ()  # alternatives: the first that finds the element is used
    tab: int = 0  # in the order in which the script first names them
    opens_tab: int | None = None
    download: bool = False
    answers: tuple[Answer, ...] = ()  # for the dialogs it raises, in order; the last one repeats
    optional: bool = False


@dataclass(frozen=True)
class Script:
    instructions: tuple[Instruction, ...]
    # Values that the script takes from outside (arguments, the environment), with their defaults.
    inputs: dict[str, str | None] = field(default_factory=dict)
    secrets: frozenset[str] = frozenset()  # the inputs that the script itself treats as secret
    viewport: tuple[int, int] | None = None
    first_match: bool = False  # a locator that finds several elements means the first, as in Puppeteer
    fresh: dict[str, str] = field(default_factory=dict)  # name and pattern of each value that every run generates
    credentials: Credentials | None = None  # for HTTP authentication on the first site that it opens


def map_templates(instruction: Instruction, change: Callable[[str], str]) -> Instruction:
    """Returns the instruction with `change` applied to all its templates."""

    def changed(part: Any) -> Any:
        if isinstance(part, tuple):
            return tuple(map(changed, part))
        if is_dataclass(part) and not isinstance(part, type):
            return replace(part, **{key: changed(value) for key, value in vars(part).items()})
        return map_text(part, change)

    return replace(changed(instruction), where=instruction.where)  # type: ignore[no-any-return]
