"""Carries out what was approved, under escort, and adds it to the trail."""

import tempfile
from collections.abc import Awaitable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from trodden_runner.browser.errors import PageError, TimedOut
from trodden_runner.browser.hands import Hands
from trodden_runner.browser.recorder import Recorder
from trodden_runner.browser.sight import Sight
from trodden_runner.browser.traffic import Exchange
from trodden_runner.guard.escort import Escort
from trodden_runner.llm.outline import Line, line_of
from trodden_runner.ports import Nobody
from trodden_runner.replay.context import Job
from trodden_runner.replay.filing import Filing
from trodden_runner.replay.loop import Replay
from trodden_runner.replay.widgets import Widgets
from trodden_runner.teach.acts import Act
from trodden_runner.teach.agent.deed import Deed
from trodden_runner.teach.agent.desk import Desk
from trodden_runner.teach.effects import foresee
from trodden_runner.teach.performing import Performer
from trodden_runner.teach.recording import Recording, follow, opening
from trodden_taskgraph import compose, limits, template
from trodden_taskgraph.describe import describe_step
from trodden_taskgraph.format import actions
from trodden_taskgraph.format.step import Effect
from trodden_taskgraph.format.version import Parameter, Version
from trodden_taskgraph.match.rows import folded
from trodden_taskgraph.site import Site, origin_of
from trodden_taskgraph.snapshot import Capture, Seen, Snapshot
from trodden_taskgraph.stops import Stop

T = TypeVar("T")
QUIET_SECONDS = 0.3


class Failed(Exception):
    """The step was not done, or not wholly. The message is for the person."""


class InDoubt(Failed):
    """It sent a commit, and the site did not show how that ended."""


@dataclass(frozen=True)
class Replayed:
    done: Version | None  # the steps that were, with their repairs
    problem: str = ""
    in_doubt: bool = False


def _action(deed: Deed) -> Any:
    """With its texts as templates."""
    value = template.reference(deed.secret) if deed.secret else template.escape(deed.value)
    match deed.do:
        case "fill":
            return actions.Fill(do="fill", value=value)
        case "choose":
            return actions.Choose(do="choose", options=(value,))
        case "tick" | "untick":
            return actions.Tick(do="tick", on=deed.do == "tick")
        case "press":
            return actions.Press(do="press", key=value)
        case "read":
            return actions.Read(do="read", output="value")
        case "back":
            return actions.Navigate(do="back")
    return actions.Hover(do="hover") if deed.do == "hover" else actions.Click(do="click")


def effect_of(deed: Deed, page: Snapshot) -> Effect:
    capture = Capture(ref=deed.element.ref, selector="", snapshot=page) if deed.element else None
    return foresee(Act(_action(deed), capture))


def _meaning(element: Seen) -> object:
    return element.role, element.title, element.sends, element.attributes.get("href"), element.nearby[:1]


class Doer:
    def __init__(self, desk: Desk, sight: Sight, recorder: Recorder) -> None:
        self._desk, self.sight, self._window, self._recorder = desk, sight, sight.window, recorder
        self._traffic, self._seen = sight.window.traffic, 0
        origins = (desk.origin, *desk.teaching.origins)
        self.escort = Escort(self._traffic, origins, self._confirm, desk.committing)
        self._waiting: list[Exchange] = []
        self.secret_fields: list[Seen] = []
        for name in desk.secrets:
            self.escort.bind(desk.secrets, name, [desk.origin])

    async def _confirm(self, question: str) -> bool:
        allowed = await self._desk.person.confirm(self._desk.redactor.scrub(question))
        self._desk.note(question=question, decision="approve" if allowed else "reject")
        return allowed

    async def _answer_dialog(self, kind: str, message: str) -> tuple[bool, str | None]:
        if kind in ("alert", "beforeunload"):
            return True, None
        return kind == "confirm" and await self.escort.ask(f"The page asks: '{message[:300]}'. Say yes?"), None

    def destinations(self, field: Seen) -> list[str]:
        """Where what is typed into it goes: its page, and the address that its form submits to."""
        return [url := self.sight.url_of(field), field.form_address(url)]

    async def look(self) -> Snapshot:
        page = await self.rest()
        self._desk.trail.saw(page, self._news())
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

    async def rest(self) -> Snapshot:
        """A question may come while the page settles, and its answer sets the page going again."""
        while True:
            self.escort.asked = self.escort.is_asking
            page = await self._patiently(self.sight.rest(lambda: self.sight.look(notes=True), quiet=QUIET_SECONDS))
            if page and not self.escort.asked:
                return page

    async def hear_late_writes(self) -> bool:
        """True if one was allowed. It then belongs to the last step."""
        if sent := await self.escort.hear_late_writes():
            self._desk.checkpoint((await self.look()).url)
        return sent

    async def open(self, url: str) -> None:
        """Goes to a page, which is no step of the task."""
        self.escort.begin("quiet")
        try:
            await self._patiently(self._window.goto(url))
            await self.rest()
        finally:
            self.escort.end()
            self._news()

    async def do(self, deed: Deed, effect: Effect) -> None:
        desk, window, escort = self._desk, self._window, self.escort
        act = await self._prepare(deed)
        prompts, tabs, downloads = len(window.prompts), len(window.opened), len(window.downloads)
        if effect == "commit":
            desk.committing(str(deed))
        self._desk.trail.saw(act.snapshot, self._news())
        escort.begin("cleared" if effect in ("commit", "session") else "quiet", typing=effect == "input")
        window.answerer, problem = self._answer_dialog, ""
        try:
            await self._patiently(self._perform(deed, act))
            end = await self.rest()
        except (PageError, Stop) as error:
            end, problem = Snapshot(), str(error)
        finally:
            escort.end()
        exchanges = self._news()
        act.prompts, act.downloads = window.prompts[prompts:], len(window.downloads) > downloads
        act.file_name = window.downloads[-1].suggested_filename if act.downloads else ""
        declined = next((f"you said no to '{one.message}'" for one in act.prompts if not one.accepted), "")
        # A step that has sent something is part of the task, however it ended.
        sent = any(one.is_write and not one.blocked and one.kind != "Ping" for one in exchanges)
        if not sent and (problem := escort.refusal or problem or declined):
            desk.committing("")
            raise Failed(problem)
        if len(window.opened) > tabs and not act.downloads and not window.opened[-1].is_closed():
            act.opens_tab = len(window.opened) - 1
            window.name_each_tab()
            window.switch(act.opens_tab)
            end = await self.rest()
        desk.trail.add([act], exchanges, end, (deed.line(),) * bool(desk.trail.length))
        desk.checkpoint(end.url)

    async def _prepare(self, deed: Deed) -> Act:
        sight, window = self.sight, self._window
        tab = window.opened.index(window.page)
        if deed.do == "open":
            return opening(deed.value, tab, await sight.look(notes=True) if self._desk.trail.length else None)
        if deed.secret and deed.element:
            await self._entrust(deed.secret, deed.element)
        await sight.thaw()
        page = await sight.look(notes=True, content="span" * (deed.do == "read"), read=deed.do == "read")
        if deed.do == "back":
            return Act(_action(deed), page=page, tab=tab)
        element = _showing(page, deed.value) if deed.element is None else page.again(deed.element)
        if element is None or (deed.element and _meaning(element) != _meaning(deed.element)):
            raise Failed(
                "the page has changed since it was proposed" if deed.element else "the page shows no such text"
            )
        if origin_of(url := sight.url_of(element)):
            self.escort.site.admit(url)
        return Act(_action(deed), await sight.capture(page, element), tab)

    async def _entrust(self, name: str, field: Seen) -> None:
        desk, places = self._desk, self.destinations(field)
        if not all(map(origin_of, places)):
            raise Failed(f"{{{name}}} would go to an address that is no site")
        if not await desk.secret(Parameter(name=name, kind="secret"), origin_of(places[0])):
            raise Failed(
                f"there is no value for {{{name}}}. Set TRODDEN_SECRET_{name.upper()}, and add --secret {name}"
            )
        self.escort.bind(desk.secrets, name, places)
        self.secret_fields.append(field)

    async def _perform(self, deed: Deed, act: Act) -> None:
        element = act.element
        if element is None:
            await (self._window.goto(deed.value) if deed.do == "open" else self._window.navigate("back"))
        elif deed.do == "choose" and element.tag != "select":
            entered = await Widgets(self.sight, Hands(self.sight)).choose(element, deed.value, ())
            act.option, act.keystrokes = entered.option, entered.keystrokes
            act.action = actions.Choose(do="choose", options=(deed.value,))
        else:
            await Performer(self.sight, dict(self._desk.secrets), self._desk.redactor, []).perform(act, act.action)

    async def replay(self, version: Version, values: Mapping[str, str], first: int = 0) -> Replayed:
        """Stored steps, from index `first` of their task, go through the one step loop with its repairs and guard."""
        desk, given = self._desk, dict(values)
        for secret in version.secrets:
            origins = [version.site[slot] for slot in secret.slots or ("main",)]
            if not (value := await desk.secret(secret, origins[0], stored=True)):
                return Replayed(
                    None, f"there is no value for {{{secret.name}}}. Set TRODDEN_SECRET_{secret.name.upper()}"
                )
            given[secret.name] = value
            self.escort.bind(desk.secrets, secret.name, origins)
        for origin in version.site.values():
            self.escort.site.admit(origin)
        await self.sight.thaw()

        def journal(attempts: Any) -> None:
            for attempt in attempts:
                if attempt.result == "sending":
                    desk.committing(describe_step(version.body[attempt.step - 1].step))

        with tempfile.TemporaryDirectory() as folder:
            job = Job(
                version, Site(dict(version.site)), given, Nobody(), desk.options.events, Filing(Path(folder)),
                shared=lambda step: desk.home.tasks.shared_variants(step, desk.origin), journal=journal, excerpt=True,
            )  # fmt: skip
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
            body[mend.index] = body[mend.index].but(
                variants=(*body[mend.index].variants, mend.variant)[: limits.VARIANTS_PER_STEP]
            )
        if report.stop is None:
            return Replayed(version.but(body=tuple(body)))
        in_doubt = report.stop.kind == "result-unknown"
        steps = range(report.stopped_at + in_doubt)
        done = compose.stretch(version.but(body=tuple(body)), steps) if steps else None
        return Replayed(done, f"its step {first + report.stopped_at + 1} found {report.stop.found}", in_doubt)

    async def take_over(self) -> int:
        """Records the person until they hand back. Returns how many things they did."""
        desk, window, sight = self._desk, self._window, self.sight
        desk.trail.saw(page := await sight.look(notes=True), self._news())
        recording = Recording(window, Act(actions.Hover(do="hover"), at=0))  # for the recording to start from
        recording.page = page
        desk.committing("whatever you did when you took over")
        self.escort.begin("person")
        await sight.thaw()
        await self._recorder.start("Hand back")
        await Hands(sight).show()
        try:
            # What a person types is not known to be a secret until they have typed it.
            async with window.film.paused() if window.film else nullcontext():
                await follow(sight, self._recorder, recording, lambda: desk.person.wait("The browser is yours."))
                acts = recording.acts[1:]
                window.name_each_tab()
                window.switch((acts[-1].opens_tab or acts[-1].tab) if acts else window.opened.index(window.page))
                await self._recorder.stop()
                end = await self.rest()
                if acts:
                    desk.trail.add(acts, self._news(), end, tuple(map(_line_of, acts[-10:])))
                desk.checkpoint(end.url)
                self.escort.bind_new(desk.secrets)
        finally:
            self.escort.end()
        return len(acts)


def _line_of(act: Act) -> Line:
    line = line_of(act.element, placed=False) if act.element else Line("page", "")
    return Line(line.noun, line.name, line.is_data, do=act.action.do)


def _showing(page: Snapshot, text: str) -> Seen | None:
    """The smallest element that shows the text."""
    holders = [one for one in page.elements if one.shown and folded(text) in folded(one.name or one.value)]
    return min(holders, key=lambda one: len(one.name or one.value), default=None)
