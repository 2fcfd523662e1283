"""Tells the user how each step went."""

from trodden_runner.ports import Progress, StepStatus
from trodden_runner.replay.plugin import Plugin
from trodden_runner.replay.state import QueuedStep, StepState
from trodden_runner.replay.variants import NewVariant
from trodden_taskgraph.format.describe import describe_step

STATUSES: dict[object, StepStatus] = {"skipped": "skipped", "checked": "checked", "passed-over": "checked"}


class ProgressEvents(Plugin):
    def step_omitted(self, step: QueuedStep, reason: str) -> None:
        self._tell(step, "skipped", reason)

    def step_postponed(self, step: QueuedStep) -> None:
        if not step.postponed:
            self._tell(step, "later", "it is not on this page, so the steps that are come first")

    def step_rehearsed(self, step: QueuedStep, back_to: QueuedStep) -> None:
        if back_to != step:
            self._tell(step, "later", f"a rehearsal has found a way, so the run goes back to step {back_to.number}")

    async def step_ended(self, state: StepState, repair: NewVariant | None) -> None:
        if state.stop:
            self._tell(state.queued, "stopped", "")
        elif repair:
            self._tell(state.queued, "repaired", repair.summary + _evidence(repair))
        elif state.learned.request_change:
            self._tell(state.queued, "repaired", state.learned.request_change)
        else:
            self._tell(state.queued, STATUSES.get(state.ending, "done"), state.reason)

    def interrupted(self) -> None:
        for step in self.runtime.journal.sent[-1:]:
            self._tell(step, "in-doubt", "it may have been sent; check the site, and see `trodden settle`")

    def _tell(self, step: QueuedStep, status: StepStatus, detail: str) -> None:
        job, scrub = self.runtime.job, self.runtime.scrub
        text = describe_step(step.node.step) + (f" ({scrub(step.describe_items())})" if step.rounds else "")
        job.events(Progress(step.number, len(job.version.body), text, status, scrub(detail)))


def _evidence(repair: NewVariant) -> str:
    source = repair.state.located.source
    said = [f"from the {source}"] * (source in ("crowd", "model")) + [repair.evidence] * bool(repair.evidence)
    return f" ({'; '.join(said)})" if said and source != "person" else ""
