"""What a rehearsal does in one trial, and what comes of it."""

from dataclasses import dataclass, replace
from typing import Self

from trodden_runner.browser.exchange import Exchange
from trodden_runner.engine.widgets import Entered
from trodden_runner.ports import Hint
from trodden_runner.rehearsal.stretch import Pending
from trodden_taskgraph.format.actions import Action, Click, Hover
from trodden_taskgraph.snapshot import LiveElement, Snapshot

CLICK, HOVER = Click(do="click"), Hover(do="hover")


@dataclass(frozen=True, eq=False)
class Act:
    element: LiveElement  # from any earlier load of its page
    action: Action | None  # None for a field that is left alone, but may prove to be a step's
    step: Pending | None = None  # whose action it is
    recognized: bool = False  # the page shows that the element is that step's target
    may_be: tuple[Pending, ...] = ()  # if it is not recognized: the inputs whose field it may be
    reads: bool = False  # it is a link, or opens something, so it may fetch plain addresses
    leads_on: bool = True  # if not, it is of use only as the sender
    hint: Hint | None = None
    advised: bool = False  # by a model

    @property
    def is_press(self) -> bool:
        """Whether it is meant to show something, or to send the request."""
        return self.action is not None and not self.may_be and not (self.step and self.step.part == "input")

    @property
    def is_guessed_press(self) -> bool:
        return self.is_press and not self.recognized

    @property
    def key(self) -> tuple[object, ...]:
        return self.element.likeness, self.element.path, self.action and self.action.digest(), self.step

    def doing(self, action: Action | None, step: Pending | None = None) -> Self:
        return replace(self, action=action, step=step)


Script = tuple[Act, ...]


def key_of(script: Script) -> tuple[object, ...]:
    return tuple(one.key for one in script if one.action)


@dataclass(frozen=True)
class Played:
    act: Act
    page: Snapshot  # just before it
    element: LiveElement
    entered: Entered | None = None


@dataclass(frozen=True)
class Trial:
    script: Script
    played: tuple[Played, ...]  # one for each act
    page: Snapshot  # afterwards
    sent: Exchange | None = None  # the sender's request, which was held back
