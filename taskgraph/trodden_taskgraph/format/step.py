"""A step is what a person meant; a variant is one way to perform it on one release of the site."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from trodden_taskgraph.format.actions import UNTARGETED, Action, Meaning
from trodden_taskgraph.format.base import Frozen, Name, Template
from trodden_taskgraph.format.page import Element, Page, PageTree, Target
from trodden_taskgraph.text.dates import LAYOUT

Effect = Literal["read", "input", "session", "commit"]
Tab = Annotated[int, Field(ge=0, le=1000)]


class RequestShape(Frozen):
    """The method and path of a request, without its values."""

    method: str
    slot: Name = "main"
    path: Template
    # Only a step from format 1 has these two. Now its contract says more.
    fields: tuple[Template, ...] = ()
    carries: tuple[Template, ...] = ()  # the typed values that were seen in it


class Dialog(Frozen):
    """A native dialog that the step raises, and its answer."""

    kind: Literal["alert", "confirm", "prompt", "beforeunload"]
    message: Template = ""
    accept: bool = True
    text: Template | None = None
    exact: bool = False  # the user asserted the message, so the dialog must appear with exactly that text


class Credentials(Frozen):
    """A log-in by HTTP authentication, which the browser gives whenever the site asks."""

    username: Template
    password: Template


class Step(Frozen):
    action: Action
    target: Meaning | None = None
    effect: Effect
    request: RequestShape | None = None  # its main write
    dialogs: tuple[Dialog, ...] = ()
    credentials: Credentials | None = None  # for the site that it opens
    download: Name | None = None  # the output that gets the file's path
    file_type: Annotated[str, Field(pattern=r"^[a-z0-9]{0,8}$")] = ""  # of that download, such as "pdf"
    tab: Tab = 0
    opens_tab: Tab | None = None
    optional: bool = False
    by_person: bool = False
    refused: bool = False  # the site is expected to reject it, as it would a wrong password

    def presses_enter(self, element: Element) -> bool:
        """Whether the clicked button has been replaced by pressing Enter in this text field."""
        return self.target is not None and self.target.role == "button" and element.role in ("textbox", "searchbox")

    @model_validator(mode="after")
    def _target_fits_action(self) -> Self:
        if self.target and isinstance(self.action, UNTARGETED):
            raise ValueError(f"'{self.action.do}' takes no target")
        if self.credentials and self.action.do != "open":
            raise ValueError("only 'open' takes credentials")
        if not self.target and self.action.needs_target:
            raise ValueError(f"'{self.action.do}' needs a target")
        return self


class Move(Frozen):
    """An action that reveals a target, such as opening a menu. It carries no value and runs with writes blocked."""

    do: Literal["click", "hover", "escape"]
    target: Target | None = None
    row: tuple[Template, ...] = ()


class Fetch(Frozen):
    """A request with which the page loaded data after a step. The next step waits for it."""

    path: Template
    delay: Annotated[float, Field(ge=0, le=10)] = 0  # until the page made it, if that was not at once
    long_poll: bool = False  # the site keeps it open on purpose, so nothing waits for it


class Calendar(Frozen):
    """How a field whose dates are picked in a calendar shows them."""

    layout: Annotated[str, Field(pattern=f"^({LAYOUT})?$", max_length=20)] = ""
    between: Annotated[str, Field(max_length=10)] = ""  # the two ends of a period
    button: Template = ""  # the label of the button that is pressed after the last day, such as "Apply"


class Variant(Frozen):
    page: Page
    moves: Annotated[tuple[Move, ...], Field(max_length=20)] = ()
    target: Target | None = None
    tree: PageTree = PageTree.model_construct()
    option: Target | None = None  # of a custom select, once it is open
    onto: Target | None = None  # of a drag
    confirm: Target | None = None  # pressed if the commit only asks "are you sure?"
    choices: tuple[tuple[Template, Template], ...] = ()  # a select's labels and values
    items: Template = ""  # selects a list's items inside the target
    column: Template = ""  # the header of those items, if they are a table's column
    headers: tuple[Template, ...] = ()  # of the table that is read, for when the site leaves an empty one out
    records: Annotated[tuple[str, ...], Field(max_length=20)] = ()  # the hashes of its first rows' names; never shared
    calendar: Calendar | None = None  # if the options are dates that were picked in one
    fetches: Annotated[tuple[Fetch, ...], Field(max_length=20)] = ()
    keystrokes: bool = False  # type key by key; for a custom select, type to bring up the option
    picks_suggestion: bool = False  # its key takes the suggestion that goes with the typed text
    consumed: bool = False  # the page clears or rewrites the typed value, so it is not read back
    settle: bool = False  # wait for the page to settle afterwards
    reveals: bool = False  # the next step's target was not there before this one
    route: Literal["skip", "later"] | None = None  # this release of the site lacks the step, or has it further on
    on_probation: bool = False  # matched mostly by its request, so only that request may be sent
    rehearsed: bool = False  # a rehearsal showed that it sends the taught request, or leads to the taught page
    translated: bool = False  # its page is in another language than the taught one
    approved: bool = False  # a person chose this target, or accepted the page's terms, during a run
    # Proved only by a validation run, which stops before later steps; "led" if a model or another user proposed it.
    provisional: Literal["checked", "led"] | None = None
    parent: str | None = None

    def same_way(self, other: "Variant") -> bool:
        """Whether the two do the same things to the same elements, whatever else was on the page."""
        return self._way() == other._way()

    def _way(self) -> tuple[object, ...]:
        targets = (self.target, self.confirm, *(move.target for move in self.moves))
        elements = [(one.element.role, one.element.title, bool(one.element.frame)) for one in targets if one]
        place = (self.target.element.section, self.target.element.sends) if self.target else self.page
        return elements, place, self.route, self.keystrokes, self.items, (self.approved or self.rehearsed) and self.tree
