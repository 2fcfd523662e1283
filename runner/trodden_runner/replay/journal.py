"""A run's record of its attempts. Whatever concerns a commit is stored at once; the rest, when the run ends."""

from collections.abc import Callable, Sequence
from typing import Any

from trodden_runner.replay.state import QueuedStep
from trodden_taskgraph.store.history.runs import ROUND_DONE, Attempt


class Journal:
    def __init__(self, store: Callable[[Sequence[Attempt]], None]) -> None:
        self._store = store
        self._sent: dict[QueuedStep, None] = {}
        self.unstored: list[Attempt] = []

    @property
    def sent(self) -> list[QueuedStep]:
        """The commits that may have left, in order."""
        return list(self._sent)

    def is_sent(self, step: QueuedStep) -> bool:
        return step in self._sent

    def sending(self, step: QueuedStep, variant_id: str | None, evidence: dict[str, Any]) -> None:
        self._store([Attempt(step.number, "sending", variant_id, evidence)])
        self._sent[step] = None

    def not_sent(self, step: QueuedStep) -> None:
        self._store([Attempt(step.number, "not-sent")])
        del self._sent[step]

    def add(self, step: QueuedStep, attempt: Attempt) -> None:
        if self.is_sent(step):
            self._store([attempt])
        else:
            self.unstored.append(attempt)

    def round_done(self, key: str, outputs: Any) -> None:
        """A later run of the same job will skip this round of a loop, or this call."""
        self._store([Attempt(0, ROUND_DONE, None, {"round": key, "outputs": outputs})])
