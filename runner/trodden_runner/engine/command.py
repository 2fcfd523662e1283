"""What the executor is asked to do to a page, and the interface that every action implements."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import singledispatch
from typing import Any

from trodden_runner.browser.actor import PageActor
from trodden_runner.browser.exchange import Exchange
from trodden_runner.browser.reader import PageReader
from trodden_runner.browser.window import DialogHandler, decline_dialogs
from trodden_runner.engine.lists import Rows
from trodden_runner.engine.waiting import Waiter
from trodden_runner.engine.widgets import Entered, Widgets
from trodden_runner.traffic.guard import Permit
from trodden_runner.traffic.secrets import Secrets
from trodden_taskgraph.format.actions import Action
from trodden_taskgraph.format.site import Site
from trodden_taskgraph.format.step import Variant
from trodden_taskgraph.format.version import Parameter, StepNode
from trodden_taskgraph.snapshot import LiveElement
from trodden_taskgraph.text import template


@dataclass(frozen=True)
class Tools:
    """What an action works with."""

    reader: PageReader
    actor: PageActor
    widgets: Widgets
    waiter: Waiter
    site: Site
    secrets: Secrets


@dataclass(frozen=True)
class ReplayInfo:
    """What is known about a step that is being replayed. An action uses it to cope with a changed widget."""

    node: StepNode
    variant: Variant  # the one that is being followed
    parameters: Sequence[Parameter]
    taught_values: Mapping[str, str]
    claim_code_period: Callable[[str, int], int]  # gives a one-time code's first period that has not been used

    def parameter_of(self, source: str) -> Parameter | None:
        """The parameter that a template refers to, if it is nothing but that reference."""
        return next((one for one in self.parameters if one.name == template.sole_name(source)), None)


@dataclass(frozen=True)
class JournalEntry:
    """A commit's record. It is written before the action, and withdrawn only if no write left the browser."""

    write: Callable[[], None]
    withdraw: Callable[[], None]
    is_write: Callable[[Exchange], bool]  # whether this request could be the commit


@dataclass(frozen=True)
class Command:
    action: Action
    values: Mapping[str, str]  # for the action's templates
    target: LiveElement | None = None
    onto: LiveElement | None = None  # where a drag ends
    url: str = ""  # to open
    items: str = ""  # the selector of a list's items, inside the target
    keystrokes: bool = False  # type key by key
    stored: ReplayInfo | None = None  # None while the step is being taught
    permit: Permit = field(default_factory=Permit)
    dialog_handler: DialogHandler | None = decline_dialogs  # None leaves dialogs to the person
    commit: JournalEntry | None = None
    by_hand: Callable[[], Awaitable[None]] | None = None  # a person does the action; this returns when they have

    @property
    def element(self) -> LiveElement:
        assert self.target, f"'{self.action.do}' needs a target"
        return self.target

    def render(self, text: str) -> str:
        return template.render(text, self.values)


@dataclass(frozen=True)
class ActionResult:
    entered: Entered | None = None  # if the action put a value into a field
    value: Any = None  # if it read one
    rows: Rows | None = None  # if that is a list, a table or their count


@singledispatch
async def perform(action: object, command: Command, tools: Tools) -> ActionResult | None:
    """Does the command's action. Each file in `actions/` registers the function for one kind of action."""
    raise NotImplementedError(f"No file in engine/actions registers a way to perform {type(action).__name__}.")
