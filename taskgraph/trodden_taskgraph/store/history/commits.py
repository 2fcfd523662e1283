"""What the commit journal holds: commits, and the chains of runs that sent them."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

from trodden_taskgraph.store.database import now

CommitResult = Literal["sending", "accepted", "refused", "unknown"]
Remaining = Literal["commits", "steps", "nothing"]  # what a run still had to do after a commit
ChainStatus = Literal["unsent", "unknown", "unfinished", "done"]


@dataclass(frozen=True)
class Commit:
    step: int  # its number; 0 in a teaching
    what: str
    rounds: tuple[str, ...] = ()  # the keys of the loop rounds that it is in, and of the call that it is
    remaining: Remaining = "commits"
    checkpoint: dict[str, Any] | None = None  # what it takes to go on after it
    result: CommitResult = "sending"  # it stays "sending" if its process is killed
    settled: bool = False  # the result is a person's word
    finished_rounds: dict[str, Any] = field(default_factory=dict)  # those that it was the last commit of, with outputs
    at: datetime = field(default_factory=now)
    id: int = 0


@dataclass(frozen=True)
class Sender:
    """The run or teaching that sends commits."""

    run_id: str
    chain: str
    task_id: int | None = None
    job: str = ""
    teaching: str | None = None  # its name, since it has no task yet
    teaching_id: int | None = None  # if a model teaches


@dataclass(frozen=True)
class Chain:
    """A run or a teaching, together with those that have resumed it or sent it again."""

    id: str  # that of its first run
    name: str = ""  # of the task or the teaching
    job: str = ""
    is_teaching: bool = False
    commits: tuple[Commit, ...] = ()  # those that the site has or may have made, oldest first
    finished: bool = False
    running: bool = False

    @property
    def short_id(self) -> str:
        return self.id[-8:]

    @property
    def status(self) -> ChainStatus:
        if self.finished:
            return "done"
        if not self.commits:
            return "unsent"
        return "unfinished" if all(one.result == "accepted" for one in self.repeatable) else "unknown"

    @property
    def finished_rounds(self) -> dict[str, Any]:
        return {key: outputs for one in self.commits for key, outputs in one.finished_rounds.items()}

    @property
    def repeatable(self) -> list[Commit]:
        """The commits that a run from step 1 would send again. It skips finished rounds and calls by itself."""
        skipped = self.finished_rounds.keys()
        return [] if self.finished else [one for one in self.commits if skipped.isdisjoint(one.rounds)]

    @property
    def in_doubt(self) -> Commit | None:
        """The commit that a person's verdict is about: the last of unknown result, or else the last repeatable one."""
        repeatable = self.repeatable
        return next(reversed([one for one in repeatable if one.result != "accepted"] or repeatable), None)

    @property
    def all_made(self) -> bool:
        """Whether a person has confirmed the task's last commit, so that only harmless steps are left."""
        return self.status == "unfinished" and self.commits[-1].settled and self.commits[-1].remaining != "commits"
