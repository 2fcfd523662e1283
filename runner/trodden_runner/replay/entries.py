"""Describes a replay's commits for the journal."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from trodden_runner.browser.errors import Closed, PageError
from trodden_runner.replay.checkpoints import Checkpoint, Reopenable, commit_digests
from trodden_runner.replay.queue import StepQueue
from trodden_runner.replay.runtime import Runtime
from trodden_runner.replay.state import QueuedStep, RunState, StepState
from trodden_taskgraph.format.blocks import If
from trodden_taskgraph.format.describe import describe_step
from trodden_taskgraph.store.history.commits import Commit, Remaining


class Entries:
    """Each method is about the step at the front of the queue."""

    def __init__(self, runtime: Runtime, queue: StepQueue, reopenable: Reopenable) -> None:
        self._runtime, self._queue, self._reopenable = runtime, queue, reopenable

    def step_began(self) -> None:
        self._reopenable.step_began()

    def before_sending(self, step: QueuedStep, run: RunState) -> Commit:
        later = [one.node.step.effect for one in self._queue.steps[1:]]
        remaining: Remaining = "commits" if "commit" in later else "steps" if later else "nothing"
        what = describe_step(step.node.step) + (f", with {step.describe_items()}" if step.rounds else "")
        rounds = tuple(one.key for one in step.rounds)
        return Commit(step.number, self._runtime.scrub(what), rounds, remaining, vars(self._checkpoint(step, run)))

    def checkpoint_after(self, state: StepState) -> dict[str, Any]:
        self._reopenable.commit_sent(state.step)
        url = self._url_after(state)
        if url and state.stop and (url == state.before.url or self._runtime.window.status >= 400):
            url = ""  # it is still the form, or an error page, so a person must say where to go on
        return vars(replace(self._checkpoint(state.queued, state.run), url=url))

    def _checkpoint(self, step: QueuedStep, run: RunState) -> Checkpoint:
        runtime, scrubbed = self._runtime, self._runtime.secrets.scrubbed
        return Checkpoint(
            commit_digests(runtime.job.version, step.number),
            [one.key for one in step.rounds],
            dict(runtime.job.site.origins),
            # A value with a secret in it is left out, or a later step would type the mask.
            {name: value for name, value in run.values.items() if runtime.scrub(value) == value},
            scrubbed(dict(run.outputs)),
            scrubbed(dict(self._queue.gathered)),
            scrubbed(self._queue.outputs_of_rounds(step)),
        )

    def _url_after(self, state: StepState) -> str:
        runtime, window = self._runtime, self._runtime.window
        following = next_on_page(self._queue.steps[1:])
        if following is None or not window.has_tab(following.node.step.tab):
            return ""
        window.switch(following.node.step.tab)
        try:
            url = window.page.url
        except (Closed, PageError):
            return ""
        finally:
            window.switch(state.step.tab)
        safe = runtime.job.site.slot_of(url) and not runtime.secrets.redactor.found_in(url)
        return url if safe and self._reopenable.allows(url) else ""


def next_on_page(steps: Sequence[QueuedStep]) -> QueuedStep | None:
    """The first of these steps that works on the page as it is, unless a page is sure to be opened before it."""
    for step in steps:
        action = step.node.step.action.do
        if action not in ("call", "open"):
            return step
        if action == "open" and not any(isinstance(block, If) for block in step.node.within):
            break
    return None
