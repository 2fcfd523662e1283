"""What was seen of a task being done, by a person or by a script."""

import re
import time
from dataclasses import dataclass, field

from trodden_runner.browser.traffic import Exchange
from trodden_runner.browser.window import AnsweredDialog
from trodden_runner.engine.codes import boxes_from, is_code_field
from trodden_taskgraph.format.actions import Action
from trodden_taskgraph.page.blockers import second_factor
from trodden_taskgraph.snapshot import Capture, LiveElement, Note, Snapshot


@dataclass(eq=False)
class RecordedAction:
    """One deed. The action's values are plain text here; naming turns them into references."""

    action: Action
    capture: Capture | None = None
    tab: int = 0
    at: float = field(default_factory=time.monotonic)
    sources: tuple[str, ...] = ()  # the script's own templates for the values, where it had any
    url: str = ""  # of a page that was opened
    files: tuple[str, ...] = ()
    option: Capture | None = None
    chosen_at: float = 0  # when that option was clicked
    onto: Capture | None = None
    page: Snapshot | None = None  # just before it, if there is no capture
    value: str | None = None  # that was read
    exchanges: list[Exchange] = field(default_factory=list)
    dialogs: list[AnsweredDialog] = field(default_factory=list)
    asserted: list[str | None] = field(default_factory=list)  # the messages that those must have
    opens_tab: int | None = None
    downloads: bool = False
    file_name: str = ""  # that the site suggests for the download
    keystrokes: bool = False
    settle: bool = False
    optional: bool = False
    by_person: bool = False
    follows_password: bool = False  # the last thing typed before it was one

    @property
    def element(self) -> LiveElement | None:
        return self.capture.element if self.capture else None

    @property
    def snapshot(self) -> Snapshot:
        return self.capture.snapshot if self.capture else self.page or Snapshot()

    @property
    def enters_code(self) -> bool:
        """A one-time code. A row of boxes that hides its digits is a PIN, which lasts."""
        if self.element is None or self.action.do != "fill":
            return False
        boxed = boxes_from(self.snapshot, self.element) and self.element.attributes.get("type") != "password"
        hinted = second_factor(self.snapshot) or re.search(
            "code|verif", f"{self.snapshot.heading} {self.element.title}", re.I
        )
        return is_code_field(self.element) or bool(boxed and (hinted or self.follows_password))

    def absorb(self, other: "RecordedAction") -> None:
        """Takes over the consequences of an act that is folded into this one."""
        self.exchanges = sorted([*self.exchanges, *other.exchanges], key=lambda exchange: exchange.started)
        self.dialogs += other.dialogs
        self.settle |= other.settle


@dataclass
class Demonstration:
    acts: list[RecordedAction]
    end: Snapshot  # the page after the last act
    viewport: tuple[int, int] = (1280, 720)

    def after(self, act: RecordedAction) -> Snapshot:
        """The page as it was next seen."""
        later = (one.snapshot for one in self.acts[self.acts.index(act) + 1 :])
        return next((snapshot for snapshot in later if snapshot.document), self.end)

    def result_of(self, act: RecordedAction) -> Snapshot:
        """The page after the act, with what its alerts said."""
        after = self.after(act)
        alerts = (Note(text=prompt.message, tone="alert") for prompt in act.dialogs if prompt.kind == "alert")
        return after.replace(notes=(*after.notes, *alerts))

    def attribute(self, exchanges: list[Exchange]) -> None:
        """Gives each request to the last act before it."""
        acts = iter(reversed(self.acts))
        act = next(acts, None)
        for exchange in reversed(exchanges):
            while act and act.at > exchange.started:
                act = next(acts, None)
            if act:
                act.exchanges.insert(0, exchange)
