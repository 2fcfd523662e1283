"""Carries out what was approved, under escort, and adds it to the trail."""

import tempfile
from collections.abc import Awaitable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from trodden_runner.agent.context import AgentContext
from trodden_runner.agent.proposed_action import ProposedAction
from trodden_runner.browser.actor import PageActor
from trodden_runner.browser.errors import PageError, TimedOut
from trodden_runner.browser.reader import PageReader
from trodden_runner.browser.recording.recorder import Recorder
from trodden_runner.browser.traffic import Exchange
from trodden_runner.engine.widgets import Widgets
from trodden_runner.llm.outline import Line, line_of
from trodden_runner.ports import Nobody
from trodden_runner.replay.context import Job
from trodden_runner.replay.downloads import DownloadFolder
from trodden_runner.replay.loop import Replay
from trodden_runner.teach.builder.demonstration import RecordedAction
from trodden_runner.teach.builder.effects import expected_effect
from trodden_runner.teach.performing import Performer
from trodden_runner.teach.recording import Recording, follow, opening
from trodden_runner.traffic.approval import Escort
from trodden_taskgraph import limits
from trodden_taskgraph.editing import compose
from trodden_taskgraph.format import actions
from trodden_taskgraph.format.describe import describe_step
from trodden_taskgraph.format.site import Site, origin_of
from trodden_taskgraph.format.step import Effect
from trodden_taskgraph.format.version import Parameter, Version
from trodden_taskgraph.match.rows import folded
from trodden_taskgraph.snapshot import Capture, LiveElement, Snapshot
from trodden_taskgraph.stops import Stop
from trodden_taskgraph.text import template

T = TypeVar("T")
QUIET_SECONDS = 0.3


class StepFailed(Exception):
    """The step was not done, or not wholly. The message is for the person."""


class InDoubt(StepFailed):
    """It sent a commit, and the site did not show how that ended."""


@dataclass(frozen=True)
class Replayed:
    done: Version | None  # the steps that were, with their repairs
    problem: str = ""
    in_doubt: bool = False


def _action(proposed: ProposedAction) -> Any:
    """With its texts as templates."""
    value = template.reference(proposed.secret) if proposed.secret else template.escape(proposed.value)
    match proposed.do:
        case "fill":
            return actions.Fill(do="fill", value=value)
        case "choose":
            return actions.Choose(do="choose", options=(value,))
        case "tick" | "untick":
            return actions.Tick(do="tick", on=proposed.do == "tick")
        case "press":
            return actions.Press(do="press", key=value)
        case "read":
            return actions.Read(do="read", output="value")
        case "back":
            return actions.Navigate(do="back")
    return actions.Hover(do="hover") if proposed.do == "hover" else actions.Click(do="click")


def effect_of(proposed: ProposedAction, page: Snapshot) -> Effect:
    capture = Capture(ref=proposed.element.ref, selector="", snapshot=page) if proposed.element else None
    return expected_effect(RecordedAction(_action(proposed), capture))


def _meaning(element: LiveElement) -> object:
    return element.role, element.title, element.sends, element.attributes.get("href"), element.nearby[:1]


class AgentBrowser:
    def __init__(self, context: AgentContext, reader: PageReader, recorder: Recorder) -> None:
        self._context, self.reader, self._window, self._recorder = context, reader, reader.window, recorder
        self._traffic, self._seen = reader.window.traffic, 0
        origins = (context.origin, *context.teaching.origins)
        self.escort = Escort(self._traffic, origins, self._confirm, context.committing)
        self._waiting: list[Exchange] = []
        self.secret_fields: list[LiveElement] = []
        for name in context.secrets:
            self.escort.bind(context.secrets, name, [context.origin])

    async def _confirm(self, question: str) -> bool:
        allowed = await self._context.person.confirm(self._context.redactor.scrub(question))
        self._context.note(question=question, decision="approve" if allowed else "reject")
        return allowed

    async def _answer_dialog(self, kind: str, message: str) -> tuple[bool, str | None]:
        if kind in ("alert", "beforeunload"):
            return True, None
        return kind == "confirm" and await self.escort.ask(f"The page asks: '{message[:300]}'. Say yes?"), None

    def destinations(self, field: LiveElement) -> list[str]:
        """Where what is typed into it goes: its page, and the address that its form submits to."""
        return [url := self.reader.url_of(field), field.form_address(url)]

    async def read_page(self) -> Snapshot:
        page = await self.settle()
        self._context.trail.saw(page, self._news())
        return page

    def _news(self) -> list[Exchange]:
        fresh, self._seen = [*self._waiting, *self._traffic.exchanges[self._seen :]], len(self._traffic.exchanges)
        self._waiting = [one for one in fresh if one.waiting]
        return [one for one in fresh if not one.waiting]

    async def _patiently(self, work: Awaitable[T]) -> T | None:
        """The browser waits for a request that waits for the person, and may give up first."""
        try:
            return await work
        except TimedOut:
            if not self.escort.asked:
                raise
            return None
        finally:
            await self.escort.answered()

    async def settle(self) -> Snapshot:
        """A question may come while the page settles, and its answer sets the page going again."""
        while True:
            self.escort.asked = self.escort.is_asking
            page = await self._patiently(
                self.reader.settle(lambda: self.reader.read_page(notes=True), quiet=QUIET_SECONDS)
            )
            if page and not self.escort.asked:
                return page

    async def hear_late_writes(self) -> bool:
        """True if one was allowed. It then belongs to the last step."""
        if sent := await self.escort.hear_late_writes():
            self._context.checkpoint((await self.read_page()).url)
        return sent

    async def open(self, url: str) -> None:
        """Goes to a page, which is no step of the task."""
        self.escort.begin("quiet")
        try:
            await self._patiently(self._window.goto(url))
            await self.settle()
        finally:
            self.escort.end()
            self._news()

    async def do(self, proposed: ProposedAction, effect: Effect) -> None:
        context, window, escort = self._context, self._window, self.escort
        act = await self._prepare(proposed)
        prompts, tabs, downloads = len(window.dialogs), len(window.opened), len(window.downloads)
        if effect == "commit":
            context.committing(str(proposed))
        self._context.trail.saw(act.snapshot, self._news())
        escort.begin("cleared" if effect in ("commit", "session") else "quiet", typing=effect == "input")
        window.dialog_handler, problem = self._answer_dialog, ""
        try:
            await self._patiently(self._perform(proposed, act))
            end = await self.settle()
        except (PageError, Stop) as error:
            end, problem = Snapshot(), str(error)
        finally:
            escort.end()
        exchanges = self._news()
        act.dialogs, act.downloads = window.dialogs[prompts:], len(window.downloads) > downloads
        act.file_name = window.downloads[-1].suggested_filename if act.downloads else ""
        declined = next((f"you said no to '{one.message}'" for one in act.dialogs if not one.accepted), "")
        # A step that has sent something is part of the task, however it ended.
        sent = any(one.is_write and not one.blocked and one.kind != "Ping" for one in exchanges)
        if not sent and (problem := escort.refusal or problem or declined):
            context.committing("")
            raise StepFailed(problem)
        if len(window.opened) > tabs and not act.downloads and not window.opened[-1].is_closed():
            act.opens_tab = len(window.opened) - 1
            window.name_each_tab()
            window.switch(act.opens_tab)
            end = await self.settle()
        context.trail.add([act], exchanges, end, (proposed.line(),) * bool(context.trail.length))
        context.checkpoint(end.url)

    async def _prepare(self, proposed: ProposedAction) -> RecordedAction:
        reader, window = self.reader, self._window
        tab = window.opened.index(window.page)
        if proposed.do == "open":
            return opening(
                proposed.value, tab, await reader.read_page(notes=True) if self._context.trail.length else None
            )
        if proposed.secret and proposed.element:
            await self._entrust(proposed.secret, proposed.element)
        await reader.thaw()
        page = await reader.read_page(notes=True, content="span" * (proposed.do == "read"), read=proposed.do == "read")
        if proposed.do == "back":
            return RecordedAction(_action(proposed), page=page, tab=tab)
        element = _showing(page, proposed.value) if proposed.element is None else page.again(proposed.element)
        if element is None or (proposed.element and _meaning(element) != _meaning(proposed.element)):
            raise StepFailed(
                "the page has changed since it was proposed" if proposed.element else "the page shows no such text"
            )
        if origin_of(url := reader.url_of(element)):
            self.escort.site.admit(url)
        return RecordedAction(_action(proposed), await reader.capture(page, element), tab)

    async def _entrust(self, name: str, field: LiveElement) -> None:
        context, places = self._context, self.destinations(field)
        if not all(map(origin_of, places)):
            raise StepFailed(f"{{{name}}} would go to an address that is no site")
        if not await context.secret(Parameter(name=name, kind="secret"), origin_of(places[0])):
            raise StepFailed(
                f"there is no value for {{{name}}}. Set TRODDEN_SECRET_{name.upper()}, and add --secret {name}"
            )
        self.escort.bind(context.secrets, name, places)
        self.secret_fields.append(field)

    async def _perform(self, proposed: ProposedAction, act: RecordedAction) -> None:
        element = act.element
        if element is None:
            await (self._window.goto(proposed.value) if proposed.do == "open" else self._window.navigate("back"))
        elif proposed.do == "choose" and element.tag != "select":
            entered = await Widgets(self.reader, PageActor(self.reader)).choose(element, proposed.value, ())
            act.option, act.keystrokes = entered.option, entered.keystrokes
            act.action = actions.Choose(do="choose", options=(proposed.value,))
        else:
            await Performer(self.reader, dict(self._context.secrets), self._context.redactor, []).perform(
                act, act.action
            )

    async def replay(self, version: Version, values: Mapping[str, str], first: int = 0) -> Replayed:
        """Stored steps, from index `first` of their task, go through the one step loop with its repairs and guard."""
        context, given = self._context, dict(values)
        for secret in version.secrets:
            origins = [version.site[slot] for slot in secret.slots or ("main",)]
            if not (value := await context.secret(secret, origins[0], stored=True)):
                return Replayed(
                    None, f"there is no value for {{{secret.name}}}. Set TRODDEN_SECRET_{secret.name.upper()}"
                )
            given[secret.name] = value
            self.escort.bind(context.secrets, secret.name, origins)
        for origin in version.site.values():
            self.escort.site.admit(origin)
        await self.reader.thaw()

        def journal(attempts: Any) -> None:
            for attempt in attempts:
                if attempt.result == "sending":
                    context.committing(describe_step(version.body[attempt.step - 1].step))

        with tempfile.TemporaryDirectory() as folder:
            job = Job(
                version,
                Site(dict(version.site)),
                given,
                Nobody(),
                context.options.events,
                DownloadFolder(Path(folder)),
                shared=lambda step: context.home.tasks.shared_variants(step, context.origin),
                journal=journal,
                excerpt=True,
            )
            replay = Replay(job, self._window)
            try:
                report = await replay.run()
            finally:
                self.escort.begin("quiet")
                self.escort.end()
                self.secret_fields += replay.context.secrets.fields
        self._news()
        body = list(version.body)
        for mend in report.mends:
            body[mend.index] = body[mend.index].replace(
                variants=(*body[mend.index].variants, mend.variant)[: limits.VARIANTS_PER_STEP]
            )
        if report.stop is None:
            return Replayed(version.replace(body=tuple(body)))
        in_doubt = report.stop.kind == "result-unknown"
        steps = range(report.stopped_at + in_doubt)
        done = compose.stretch(version.replace(body=tuple(body)), steps) if steps else None
        return Replayed(done, f"its step {first + report.stopped_at + 1} found {report.stop.found}", in_doubt)

    async def take_over(self) -> int:
        """Records the person until they hand back. Returns how many things they did."""
        context, window, reader = self._context, self._window, self.reader
        context.trail.saw(page := await reader.read_page(notes=True), self._news())
        recording = Recording(
            window, RecordedAction(actions.Hover(do="hover"), at=0)
        )  # for the recording to start from
        recording.page = page
        context.committing("whatever you did when you took over")
        self.escort.begin("person")
        await reader.thaw()
        await self._recorder.start("Hand back")
        await PageActor(reader).show()
        try:
            # What a person types is not known to be a secret until they have typed it.
            async with window.film.paused() if window.film else nullcontext():
                await follow(reader, self._recorder, recording, lambda: context.person.wait("The browser is yours."))
                acts = recording.acts[1:]
                window.name_each_tab()
                window.switch((acts[-1].opens_tab or acts[-1].tab) if acts else window.opened.index(window.page))
                await self._recorder.stop()
                end = await self.settle()
                if acts:
                    context.trail.add(acts, self._news(), end, tuple(map(_line_of, acts[-10:])))
                context.checkpoint(end.url)
                self.escort.bind_new(context.secrets)
        finally:
            self.escort.end()
        return len(acts)


def _line_of(act: RecordedAction) -> Line:
    line = line_of(act.element, placed=False) if act.element else Line("page", "")
    return Line(line.noun, line.name, line.is_data, do=act.action.do)


def _showing(page: Snapshot, text: str) -> LiveElement | None:
    """The smallest element that shows the text."""
    holders = [one for one in page.elements if one.shown and folded(text) in folded(one.name or one.value)]
    return min(holders, key=lambda one: len(one.name or one.value), default=None)
