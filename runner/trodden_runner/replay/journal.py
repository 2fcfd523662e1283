"""A replay's side of the commit journal, and its record of attempts.

Whatever concerns a commit is stored at once; the attempts, when the run ends.
"""

from collections.abc import Callable, Collection
from dataclasses import replace
from typing import Any

from trodden_runner.replay.state import QueuedStep, StepState
from trodden_taskgraph.store.history.commits import Commit, CommitResult, Sender
from trodden_taskgraph.store.history.journal import CommitJournal
from trodden_taskgraph.store.history.runs import Attempt


class JournalWriter:
    """Stores the commits of one run or teaching."""

    def __init__(self, store: CommitJournal, sender: Sender, replaces: Collection[int] = ()) -> None:
        """`replaces` are earlier commits that the user has said to send again. They stand until one is sent."""
        self._store, self._sender, self._replaces = store, sender, replaces

    def add(self, commit: Commit) -> int:
        return self._store.add(self._sender, commit)

    def withdraw(self, commit_id: int) -> None:
        self._store.withdraw(commit_id)

    def set_result(self, commit_id: int, result: CommitResult, checkpoint: dict[str, Any] | None = None) -> None:
        replaces, self._replaces = self._replaces, ()
        self._store.set_result(commit_id, result, checkpoint, replaces)

    def finish_round(self, key: str, outputs: Any) -> None:
        self._store.finish_round(self._sender.chain, key, outputs)


class Journal:
    def __init__(self, writer: JournalWriter | None) -> None:
        """A replay that sends no commit needs no writer."""
        self._writer = writer
        self._sent: dict[QueuedStep, int] = {}  # with the ids of their entries
        self.describe: Callable[[QueuedStep], Commit] = lambda step: Commit(step.number, "")  # the loop knows more
        self.unstored: list[Attempt] = []

    @property
    def sent(self) -> list[QueuedStep]:
        """The commits that may have left, in order."""
        return list(self._sent)

    def is_sent(self, step: QueuedStep) -> bool:
        return step in self._sent

    def sending(self, step: QueuedStep, call: str = "") -> None:
        """Returns once the entry is on the disk. `call` is the key of a step that calls another task."""
        if self.is_sent(step):
            return
        commit = self.describe(step)
        if call:
            commit = replace(commit, rounds=(*commit.rounds, call))
        self._sent[step] = self._writer.add(commit) if self._writer else 0

    def not_sent(self, step: QueuedStep) -> None:
        if (commit_id := self._sent.pop(step, 0)) and self._writer:
            self._writer.withdraw(commit_id)

    def ended(self, state: StepState, checkpoint: dict[str, Any] | None) -> None:
        """Stores what came of a commit that has left."""
        result: CommitResult = "unknown"
        if state.ending in ("done", "by-person"):
            result = "accepted"
        elif state.stop and state.stop.not_made:
            result, checkpoint = "refused", None
        if self._writer:
            self._writer.set_result(self._sent[state.queued], result, checkpoint)

    def round_done(self, key: str, outputs: Any) -> None:
        """A later run of the same job will skip this round of a loop, or this call."""
        if self._writer:
            self._writer.finish_round(key, outputs)
