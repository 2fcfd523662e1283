"""What the agent can do in the browser: an approved step, a stretch of stored steps, or letting the person work."""

import asyncio
import tempfile
from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

from trodden_runner.agent.context import AgentContext
from trodden_runner.agent.guarded_page import GuardedPage
from trodden_runner.agent.proposed_action import ProposedAction
from trodden_runner.agent.proposed_step import ProposedStepStages
from trodden_runner.browser.reader import PageReader
from trodden_runner.browser.recording.recorder import Recorder
from trodden_runner.engine.executor import Executor
from trodden_runner.llm.outline import Line, line_of
from trodden_runner.replay.downloads import DownloadFolder
from trodden_runner.replay.job import Job
from trodden_runner.replay.plugins.standard import standard_replay
from trodden_runner.replay.report import Report
from trodden_runner.replay.runtime import Runtime
from trodden_runner.teach.builder.demonstration import RecordedAction
from trodden_runner.teach.recording import follow, wind_up
from trodden_runner.teach.transcript import Recording
from trodden_runner.traffic.guard import Permit
from trodden_runner.traffic.requests import is_analytics
from trodden_taskgraph import limits
from trodden_taskgraph.editing import compose
from trodden_taskgraph.format import actions
from trodden_taskgraph.format.site import Site
from trodden_taskgraph.format.step import Effect
from trodden_taskgraph.format.version import Version
from trodden_taskgraph.snapshot import Snapshot


class StepFailed(Exception):
    """The step was not done, or not wholly. The message is for the person."""


class InDoubt(StepFailed):
    """The step sent a commit, and the site did not show how that ended."""


@dataclass(frozen=True)
class Replayed:
    done: Version | None  # the steps that were done, with their repairs
    problem: str = ""
    in_doubt: bool = False


class AgentBrowser(GuardedPage):
    def __init__(self, context: AgentContext, reader: PageReader, recorder: Recorder) -> None:
        super().__init__(context, reader)
        self._recorder, self._executor = recorder, Executor(reader, self.guard)

    async def read_page(self) -> Snapshot:
        page = await self.settle()
        self._context.approved.extend_last(page, self.new_requests())
        return page

    async def ask_about_late_writes(self) -> bool:
        """True if the person allowed one. It then belongs to the last step."""
        if sent := await self.approval.ask_about_late_writes():
            self._context.checkpoint((await self.read_page()).url)
        return sent

    async def open(self, url: str) -> None:
        """Goes to a page without making that a step of the task."""
        self.guard.grant(Permit())
        try:
            await self.patiently(self.reader.window.goto(url))
            await self.settle()
        finally:
            self.guard.end_step()
            self.new_requests()

    async def do(self, proposed: ProposedAction, effect: Effect) -> None:
        context = self._context
        step, error = await self._executor.execute(ProposedStepStages(context, self, proposed, effect))
        exchanges, context.under_way = self.new_requests() if step else [], None
        if error or not step:
            context.end_pending_commits("unknown")
            raise StepFailed(str(error))
        context.approved.add([step.recorded], exchanges, step.end, (proposed.line(),) * bool(context.approved.length))
        context.checkpoint(step.end.url)

    async def replay(self, version: Version, values: Mapping[str, str], first: int = 0) -> Replayed:
        """Replays stored steps, with their own guard and repairs. `first` is the index of the first in its task."""
        context, given = self._context, dict(values)
        for secret in version.secrets:
            origins = [version.site[slot] for slot in secret.slots or ("main",)]
            if not (value := await context.secret(secret, origins[0], stored=True)):
                return Replayed(
                    None, f"there is no value for {{{secret.name}}}. Set TRODDEN_SECRET_{secret.name.upper()}"
                )
            given[secret.name] = value
            self.guard.secrets.bind(secret.name, value, origins)
        for origin in version.site.values():
            self.guard.site.admit(origin)
        report = await self._run_stored(version, given)
        body = list(version.body)
        for repair in report.repairs:
            variants = (*body[repair.index].variants, repair.variant)[: limits.VARIANTS_PER_STEP]
            body[repair.index] = body[repair.index].replace(variants=variants)
        repaired = version.replace(body=tuple(body))
        if report.stop is None:
            return Replayed(repaired)
        in_doubt = report.stop.kind == "result-unknown"
        steps = range(report.stopped_at + in_doubt)
        problem = f"its step {first + report.stopped_at + 1} found {report.stop.found}"
        return Replayed(compose.stretch(repaired, steps) if steps else None, problem, in_doubt)

    async def _run_stored(self, version: Version, values: Mapping[str, str]) -> Report:
        context = self._context

        await self.reader.thaw()
        with tempfile.TemporaryDirectory() as folder:
            job = Job(
                version,
                Site(dict(version.site)),
                values,
                DownloadFolder(Path(folder)),
                events=context.options.events,
                excerpt=True,
                shared_variants=lambda step: context.home.tasks.shared_variants(step, context.origin),
                journal=context.journal,
            )
            runtime = Runtime(job, self.reader.window)
            try:
                return await standard_replay(runtime).run()
            finally:
                self.guard.grant(Permit())
                self.guard.end_step()
                self.guard.secrets.fields += runtime.secrets.fields
                self.new_requests()

    async def take_over(self) -> int:
        """Records the person until they hand back. Returns how many things they did."""
        context, reader, window = self._context, self.reader, self.reader.window
        context.approved.extend_last(page := await reader.read_page(notes=True), self.new_requests())
        recording = Recording(window, RecordedAction(actions.Hover(do="hover"), at=0))  # a placeholder to start from
        recording.page = page
        context.note_pending_commit("whatever you did when you took over")
        self.guard.grant(Permit(by_hand=True))
        await reader.thaw()
        await self._recorder.start("Hand back")
        await self._executor.tools.actor.show()
        try:
            # What a person types is not known to be a secret until they have typed it.
            async with window.video_recorder.paused() if window.video_recorder else nullcontext():
                await follow(reader, self._recorder, recording, lambda: context.person.wait("The browser is yours."))
                done = recording.actions[1:]
                window.name_each_tab()
                window.switch((done[-1].opens_tab or done[-1].tab) if done else window.opened.index(window.page))
                await self._recorder.stop()
                self._keep_by_hand(recording, await self.settle())
                # The secrets that they typed may go to the sites that they have been to.
                for name in context.secrets.keys() - self.guard.secrets.names:
                    self.guard.secrets.bind(name, context.secrets[name], list(self.guard.site.origins.values()))
        except asyncio.CancelledError:  # or a resumed teaching would propose again what the person has done
            await wind_up(reader, self._recorder, recording)
            self._keep_by_hand(recording, recording.page)
            raise
        finally:
            self.guard.end_step()
            window.dialog_handler = self.answer_dialog  # the recorder had left dialogs to the person
        return len(done)

    def _keep_by_hand(self, recording: Recording, end: Snapshot) -> None:
        context, done, exchanges = self._context, recording.actions[1:], self.new_requests()
        if done:
            context.approved.add(done, exchanges, end, tuple(map(_line_of, done[-10:])))
        if any(one.is_write and one.pending and not is_analytics(one) for one in exchanges):
            context.end_pending_commits("unknown")
        context.checkpoint(end.url)


def _line_of(recorded: RecordedAction) -> Line:
    line = line_of(recorded.element, placed=False) if recorded.element else Line("page", "")
    return Line(line.noun, line.name, line.is_data, do=recorded.action.do)
