"""The record of a task being performed once, by a person, a script or the agent."""

import re
import time
from dataclasses import dataclass, field, replace

from trodden_runner.browser.access import HttpLogIn
from trodden_runner.browser.exchange import Exchange
from trodden_runner.browser.window import AnsweredDialog
from trodden_runner.engine.codes import boxes_from, is_code_field
from trodden_runner.engine.observations import with_alerts
from trodden_taskgraph.format.actions import Action
from trodden_taskgraph.format.step import Calendar
from trodden_taskgraph.page.blockers import second_factor
from trodden_taskgraph.snapshot import Capture, LiveElement, Snapshot


@dataclass(eq=False)
class RecordedAction:
    """One action, with its page and what it caused. Values are plain text; `Naming` turns them into references."""

    action: Action
    capture: Capture | None = None
    tab: int = 0
    at: float = field(default_factory=time.monotonic)
    sources: tuple[str, ...] = ()  # the script's own templates for the values, where it had any
    url: str = ""  # the address, if the action opens a page
    log_in: HttpLogIn | None = None  # what the script gives when that site asks
    files: tuple[str, ...] = ()
    option: Capture | None = None
    chosen_at: float = 0  # when `option` was clicked
    onto: Capture | None = None
    page: Snapshot | None = None  # the page just before the action, if there is no capture
    value: str | None = None  # the text that a read returned
    headers: tuple[str, ...] = ()  # of the table that was read
    records: tuple[str, ...] = ()  # by which the list that was read can be recognized
    calendar: Calendar | None = None  # if its options are dates that were clicked in one
    picked_by: tuple[str, ...] = ()  # the texts in the script's locator
    exchanges: list[Exchange] = field(default_factory=list)
    dialogs: list[AnsweredDialog] = field(default_factory=list)
    asserted: list[str | None] = field(default_factory=list)  # the message asserted for each dialog
    opens_tab: int | None = None
    downloads: bool = False
    file_name: str = ""  # the name that the site suggests for the download
    keystrokes: bool = False
    settle: bool = False
    optional: bool = False
    by_person: bool = False
    follows_password: bool = False  # the previous text was typed into a password field

    @property
    def element(self) -> LiveElement | None:
        return self.capture.element if self.capture else None

    @property
    def snapshot(self) -> Snapshot:
        return self.capture.snapshot if self.capture else self.page or Snapshot()

    @property
    def writes(self) -> list[Exchange]:
        return [one for one in self.exchanges if one.is_write]

    @property
    def loads_page(self) -> bool:
        return any(one.is_document for one in self.exchanges)

    @property
    def enters_code(self) -> bool:
        """Whether the action types a one-time code. Boxes that hide their digits hold a PIN, which is permanent."""
        if self.element is None or self.action.do != "fill":
            return False
        boxed = boxes_from(self.snapshot, self.element) and self.element.attributes.get("type") != "password"
        labels = f"{self.snapshot.heading} {self.element.title}"
        hinted = second_factor(self.snapshot) or re.search("code|verif", labels, re.I)
        return is_code_field(self.element) or bool(boxed and (hinted or self.follows_password))

    def absorb(self, other: "RecordedAction") -> None:
        """Takes over the requests and dialogs of an action that is merged into this one."""
        self.exchanges = sorted([*self.exchanges, *other.exchanges], key=lambda exchange: exchange.started)
        self.dialogs += other.dialogs
        self.settle |= other.settle


@dataclass
class Demonstration:
    actions: list[RecordedAction]
    end: Snapshot  # the page after the last action
    viewport: tuple[int, int] = (1280, 720)
    held: list[Exchange] = field(default_factory=list)  # the last action's commit, which did not leave

    def copy(self) -> "Demonstration":
        """Building a draft modifies the actions, so one that is still going on is built from a copy."""
        actions = [replace(one, exchanges=list(one.exchanges), dialogs=list(one.dialogs)) for one in self.actions]
        return replace(self, actions=actions, held=list(self.held))

    def after(self, recorded: RecordedAction) -> Snapshot:
        """Returns the first snapshot that was taken after the action."""
        later = (one.snapshot for one in self.actions[self.actions.index(recorded) + 1 :])
        return next((snapshot for snapshot in later if snapshot.document), self.end)

    def result_of(self, recorded: RecordedAction) -> Snapshot:
        """Returns the page after the action, with the text of the action's alert dialogs added as notes."""
        return with_alerts(self.after(recorded), recorded.dialogs)

    def attribute(self, exchanges: list[Exchange]) -> None:
        """Assigns each request to the last action that began before it."""
        actions = iter(reversed(self.actions))
        recorded = next(actions, None)
        for exchange in reversed(exchanges):
            while recorded and recorded.at > exchange.started:
                recorded = next(actions, None)
            if recorded:
                recorded.exchanges.insert(0, exchange)
