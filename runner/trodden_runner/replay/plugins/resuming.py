"""Takes a resumed run to the page that an earlier run's commit led to, in place of sending that commit."""

from collections.abc import Sequence

from trodden_runner.replay.entries import next_on_page
from trodden_runner.replay.plugin import Omission, Plugin
from trodden_runner.replay.state import QueuedStep, RunState
from trodden_runner.traffic.guard import Permit
from trodden_taskgraph.stops import Stop


class Resuming(Plugin):
    async def omit(self, queue: Sequence[QueuedStep], run: RunState) -> Omission | None:
        job = self.runtime.job
        if job.resume is None or queue[0].index != job.resume.index_in(job.version):
            return None
        if [one.key for one in queue[0].rounds] != list(job.resume.rounds):
            return None
        if following := next_on_page(queue[1:]):
            await self._open(job.resume.url, following.node.step.tab)
        return Omission(queue[:1], "an earlier run has made this commit")

    async def _open(self, url: str, tab: int) -> None:
        runtime, window = self.runtime, self.runtime.window
        if not url:
            raise Stop(
                "left-to-person",
                "that the run cannot go on: no URL that is safe to open is known for the page after this commit",
            )
        runtime.guard.grant(Permit(strict=True))
        window.switch(tab)
        await window.ensure_tab()
        await window.goto(url)
        if window.status >= 400:
            found = f"that the run cannot go on: the page after this commit now answers with HTTP {window.status}"
            raise Stop("site-down" if window.status >= 500 else "left-to-person", found)
