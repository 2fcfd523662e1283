"""Inserts steps, or teaches one again, by running the task to that point and recording what the person does."""

import secrets
from collections.abc import Mapping
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import unquote_plus

from trodden_runner.browser.chromium import Chromium
from trodden_runner.browser.reader import PageReader
from trodden_runner.browser.recording.recorder import Recorder
from trodden_runner.browser.window import Window
from trodden_runner.editor.editor import Editor
from trodden_runner.ports import Draft, Progress
from trodden_runner.replay.checkpoints import Checkpoint, Reopenable, resembles_get_commit
from trodden_runner.replay.downloads import DownloadFolder
from trodden_runner.replay.job import Job
from trodden_runner.replay.journal import JournalWriter
from trodden_runner.replay.plugins.session import LogInSession
from trodden_runner.replay.plugins.standard import standard_replay
from trodden_runner.replay.report import Report
from trodden_runner.replay.runtime import Runtime
from trodden_runner.runs.plan import gather_values, set_up
from trodden_runner.runs.request import Request
from trodden_runner.sites import access_for
from trodden_runner.teach.builder.build import Earlier
from trodden_runner.teach.builder.naming import Value
from trodden_runner.teach.commit_gate import CommitGate
from trodden_runner.teach.recording import Session, draft_of
from trodden_runner.teach.transcript import Recording, open_action
from trodden_taskgraph.editing import compose, corrections, edits, splicing
from trodden_taskgraph.errors import BadInput, TroddenError
from trodden_taskgraph.format.describe import describe_node
from trodden_taskgraph.format.site import Site
from trodden_taskgraph.format.version import Outcome, Version, names_needed, outputs_of
from trodden_taskgraph.store.history.commits import Sender
from trodden_taskgraph.text import template

SHORTEST_OUTPUT = 2  # a shorter one is typed by chance


@dataclass(frozen=True)
class Place:
    number: int  # that the first new step gets
    replaces: bool = False  # the step that has that number now

    def check(self, version: Version) -> None:
        edits.node_at(version, self.number - (not self.replaces))
        if any(block.node == "each" for block in splicing.blocks_at(version, self.number, self.replaces)):
            raise BadInput("A step in a loop cannot be taught by itself. Take the loop's steps out of it first.")
        if self.number == 1:
            raise BadInput("Step 1 opens the task's first page. To begin elsewhere, teach the whole task again.")


class Amendment:
    def __init__(self, editor: Editor, place: Place, chromium: Chromium, request: Request) -> None:
        """`request` has the person, the events, and values in place of the taught ones."""
        place.check(editor.version)
        self._editor, self._home, self._place, self._chromium = editor, editor.home, place, chromium
        usable = {one.name for one in editor.version.parameters if one.kind not in ("secret", "date") and not one.fresh}
        taught = {name: value for name, value in editor.taught.items() if name in usable and value.strip()}
        self._setup = set_up(self._home, replace(request, params=taught | dict(request.params)))
        self._person, self._run_id = request.person, secrets.token_hex(16)
        self._values: dict[str, str] = {}
        self._checkpoint: Checkpoint | None = None  # of the last commit on the way
        self.problem = ""  # why the dry run of the changed task stopped

    async def make(self) -> bool:
        """Changes the editor's version. False if the person would not send a commit that lies on the way."""
        editor, place = self._editor, self._place
        # A called task has a browser of its own, so it does not bring this one any nearer.
        steps = [one for one in editor.version.body[: place.number - 1] if one.step.action.do != "call"]
        has_outcome = editor.version.outcome_index < place.number - 1
        way = compose.with_body(editor.version, tuple(steps), editor.version.outcome if has_outcome else Outcome())
        later = {one.name for one in editor.version.parameters} - {one.name for one in way.parameters}
        self._values = await gather_values(self._home, self._setup, later | self._setup.profile.optional)
        if not await self._may_commit(way):
            return False
        with self._home.running(self._run_id), TemporaryDirectory(prefix="trodden-edit-") as folder:
            part = await self._record(self._job(way, Path(folder)))
            editor.version, values = splicing.splice(
                editor.version, place.number, place.replaces, part.version, part.values
            )
            known = {one.name for one in editor.task.version.parameters}
            editor.taught |= {
                name: one for name, one in Draft.of(editor.version, values).defaults.items() if name not in known
            }
            self._values |= {one.name: values[one.name] for one in editor.version.parameters if one.name in values}
            try:
                await self._dry_run(self._job(editor.version, Path(folder)))
            except TroddenError as error:
                self.problem = str(error)
        return True

    async def _may_commit(self, way: Version) -> bool:
        plain = {name: value for name, value in self._values.items() if name not in (one.name for one in way.secrets)}
        commits = [template.render(describe_node(one), plain) for one in way.body if one.step.effect == "commit"]
        if not commits:
            return True
        given = ", ".join(f"{one.name} '{plain[one.name][:40]}'" for one in way.parameters if one.name in plain)
        lines = ["To get there, Trodden must do this for real, which changes the site:", *commits]
        doubted = any(one.status == "unknown" for one in self._home.journal.unfinished(self._editor.task.name))
        lines += [f"With {given}."] * bool(given) + ["An earlier commit of this task is of unknown result."] * doubted
        return await self._person.confirm("\n".join([*lines, "Go on?"]))

    def _job(self, version: Version, folder: Path) -> Job:
        home, setup = self._home, self._setup
        origin = setup.site.origins["main"]
        return Job(
            version,
            Site(dict(version.site)),
            dict(self._values),
            DownloadFolder(folder),
            self._person,
            setup.request.events,
            taught_values=self._editor.taught,
            excerpt=True,
            shared_variants=lambda step: home.tasks.shared_variants(step, origin),
            journal=JournalWriter(home.journal, Sender(self._run_id, self._run_id, teaching=setup.task.name)),
            claim_code_period=lambda name, period: home.logins.spend(f"{name}@{origin}", period),
        )

    def _window(self, job: Job, recording: bool) -> AbstractAsyncContextManager[Window]:
        access = access_for(job.version, job.site, job.values)
        return Window.open(self._chromium, job.version.viewport, recording, self._setup.profile.state, access)

    async def _replay(self, job: Job, window: Window) -> Report:
        runtime = Runtime(job, window)
        report = await standard_replay(runtime, LogInSession(runtime, self._setup.profile.saved_session(True))).run()
        self._values |= runtime.secrets.values
        if stop := report.stop:
            raise TroddenError(f"Step {report.stopped_at + 1} stopped. Found: {runtime.scrub(stop.found)}.")
        return report

    async def _record(self, job: Job) -> Draft:
        journal = self._home.journal
        async with self._window(job, recording=True) as window:
            reader = PageReader(window)
            recorder = await Recorder.listen(reader)
            try:
                report = await self._replay(job, window)
                stored = [one.checkpoint for one in journal.sent_by(self._run_id) if one.checkpoint]
                self._checkpoint = _with_url(Checkpoint(**stored[-1]), job, window) if stored else None
            finally:
                if journal.chain_of(self._run_id).status != "unknown":
                    journal.finish(self._run_id)
            page = await reader.settle(lambda: reader.read_page(notes=True))
            recording = Recording(window, open_action(window.page.url, window.opened.index(window.page), page))
            recording.page = page
            await recorder.start()
            session = Session(reader, recorder, recording, CommitGate(None))
            demonstration = await session.follow(lambda: self._person.wait(self._instruction()))
        named, earlier = self._known_values(report)
        hidden = {one.name for one in self._editor.version.secrets}
        return draft_of(
            demonstration,
            named,
            hidden,
            Earlier(earlier, self._editor.version.site, report.trail, has_named_fields=True),
        )

    def _instruction(self) -> str:
        what = "Do that step as it should be." if self._place.replaces else "Do what should be inserted here."
        return f"{what} A commit is held back, and ends the recording."

    def _known_values(self, report: Report) -> tuple[Mapping[str, str], list[Value]]:
        """The values that the new steps may pick by or enter again, and the names that are taken."""
        version, place = self._editor.version, self._place
        read = {
            name: one for name, one in report.outputs.items() if isinstance(one, str) and len(one) >= SHORTEST_OUTPUT
        }
        picking = {name for one in version.body for name in corrections.picked_by(one)}
        replaced = version.body[place.number - 1 :][: place.replaces]
        own = {name for one in replaced for name in (*names_needed(one), *outputs_of(one.step))}
        wanted = {*picking, *own, *(one.name for one in version.secrets)}
        named = {name: value for name, value in self._values.items() if name in wanted} | read
        entered = {name for one in version.body[: place.number - 1] for name in names_needed(one)}
        others = [one for one in version.parameters if one.name not in {*named, *own}]
        earlier = [
            Value(one.name, self._values.get(one.name, "") * (one.name in entered), one.kind, entered=-1)
            for one in others
        ]
        return named, earlier + [
            Value(name, "", "output", entered=-1) for name in version.outputs if name not in {*named, *own}
        ]

    async def _dry_run(self, job: Job) -> None:
        """Replays the changed task up to its next commit, whose request now has the new steps' values."""
        if any(one.step.action.do == "call" for one in job.version.body):
            raise TroddenError("It was not tried, since the task calls another.")
        job.events(Progress(0, 0, "A dry run now tries the changed task", "later"))
        job = replace(job, dry_run=True, relearns=True, resume=self._checkpoint, journal=None, excerpt=False)
        async with self._window(job, recording=False) as window:
            last = (await self._replay(job, window)).steps[-1]
        if last.ending == "checked" and last.learned.contract:
            body = list(job.version.body)
            body[last.queued.index] = last.node.replace(contracts=(last.learned.contract,))
            self._editor.version = job.version.replace(body=tuple(body))
        self.problem = last.cut_short and f"It ended at step {last.queued.number}: {last.cut_short}."


def _with_url(checkpoint: Checkpoint, job: Job, window: Window) -> Checkpoint:
    """A replay notes no page after a commit that is its last step, but the new steps begin there."""
    url = window.page.url
    has_secret = any(job.values.get(one.name, "\0") in unquote_plus(url) for one in job.version.secrets)
    is_safe = Reopenable(window.traffic.exchanges).allows(url) and not resembles_get_commit(job.version, url)
    ends_with_commit = job.version.body[-1].step.effect == "commit"
    return replace(checkpoint, url=url) if ends_with_commit and is_safe and not has_secret else checkpoint
