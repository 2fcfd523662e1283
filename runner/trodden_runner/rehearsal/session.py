"""The disposable copy of a run's session. It has a browser of its own, and holds back every write."""

import time
from collections.abc import Callable
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass, replace
from typing import Self

from trodden_runner.browser.access import Access
from trodden_runner.browser.chromium import Chromium
from trodden_runner.browser.errors import Closed, PageError, Stale
from trodden_runner.browser.exchange import Exchange
from trodden_runner.browser.reader import PageReader
from trodden_runner.browser.window import Window
from trodden_runner.engine.command import Command, ReplayInfo
from trodden_runner.engine.executor import Executor
from trodden_runner.engine.observations import Observations
from trodden_runner.engine.widgets import Entered
from trodden_runner.rehearsal.holding import Hold, stays_in_copy
from trodden_runner.rehearsal.navigation import Navigation
from trodden_runner.rehearsal.script import Act, Played, Script, Trial, key_of
from trodden_runner.rehearsal.stretch import Pending, Stretch
from trodden_runner.repair.harmless import changes_route
from trodden_runner.repair.search import Search, brought_up_by, with_opener
from trodden_runner.repair.strategies import overlay
from trodden_runner.traffic.expected import ExpectedWrites
from trodden_runner.traffic.guard import Guard, Permit
from trodden_runner.traffic.secrets import Secrets
from trodden_runner.traffic.taught import TaughtRules
from trodden_taskgraph.contract.context import Context
from trodden_taskgraph.contract.stored import contracts_of
from trodden_taskgraph.format.actions import Fill
from trodden_taskgraph.format.site import Site, origin_of
from trodden_taskgraph.format.version import StepNode, Version
from trodden_taskgraph.page.outcome import fresh_notes
from trodden_taskgraph.snapshot import LiveElement, Snapshot
from trodden_taskgraph.stops import Stop
from trodden_taskgraph.store.profiles import State
from trodden_taskgraph.text import template


class LinkActed(Exception):
    """The site has reported success after a link that was only explored."""


@dataclass(frozen=True)
class Original:
    """What is copied from the run. Its secrets are not."""

    version: Version
    site: Site
    state: State
    access: Access
    session_storage: str
    viewport: tuple[int, int] | None
    page: Snapshot  # as the run sees it now
    navigation: Navigation
    replay_info: Callable[[StepNode], ReplayInfo]


class SessionCopy:
    """Plays scripts from the stretch's first page. A script that continues the last one does not start again."""

    window: Window
    reader: PageReader

    def __init__(self, chromium: Chromium, original: Original, stretch: Stretch) -> None:
        self._chromium, self.original, self._stretch = chromium, original, stretch
        secrets = original.version.secrets
        stand_ins = {one.name: f"{n:06}" if one.one_time else f"Tracer-{n}-x9!q" for n, one in enumerate(secrets, 731)}
        self.secrets = Secrets(secrets, stand_ins, original.site)
        self.trials = 0
        self._windows = AsyncExitStack()
        self._storage: str | None = None  # as it was when the first page had loaded
        self._current: Trial | None = None  # what the window has done since then, if it can go on from there
        self._results: dict[tuple[object, ...], Trial | None] = {}
        self._inherited: dict[str, LiveElement] = {}

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._close_window()

    async def _close_window(self) -> None:
        if self._storage is not None:
            self._guard.grant(Permit(only=lambda _: False))
            with suppress(PageError, Closed):
                await self.window.watch(everything=True)
        await self._windows.aclose()

    def search(self, step: Pending, page: Snapshot) -> Search:
        """For matching the step on a page of the copy."""
        played = self._current.played if self._current else ()
        filled = [one.entered.field for one in played if one.entered and one.act.recognized]
        return Search(
            step.on(page), self.reader, self._executor.tools.actor, self._guard, filled, reads_everything=True
        )

    async def result_of(self, script: Script) -> Trial | None:
        """Like `play`, for a script that is not going to be continued. Each is played only once."""
        if (key := key_of(script)) not in self._results:
            return await self.play(script)
        return self._results[key]

    async def play(self, script: Script) -> Trial | None:
        """None if an act could not be done, or tried to send something other than the sender's request."""
        trial = self._current
        if trial is None or [one.key for one in trial.script] != [one.key for one in script[: len(trial.script)]]:
            trial = await self._start()
        self._current = None
        for act in script[len(trial.script) :]:
            if trial.sent or not (following := await self._try(trial, act)):
                return self._results.setdefault(key_of(script), None)
            trial = following
        self._current = None if trial.sent else trial
        self._results[key_of(script)] = trial
        return trial

    async def _start(self) -> Trial:
        self.trials += 1
        self._inherited.clear()
        if self._storage is None or len(self.window.opened) > 1 or await self._storage_mark() != self._storage:
            await self._open_window()
        else:
            await self._unload()
        self._guard.grant(Permit(strict=True, same_site=True, only=stays_in_copy))
        await self.window.watch(everything=False)
        await self.window.goto(self._stretch.url)
        page = await self.reader.settle(self._read, self._is_loaded)
        if not page.elements:  # with an empty cache, an application's scripts may take seconds to draw anything
            await self.reader.settle(self._read, lambda one: one.elements, quiet=self.reader.timeouts.target)
            page = await self.reader.settle(self._read, self._is_loaded)
        self._storage = await self._storage_mark()
        return Trial((), (), page)

    async def _unload(self) -> None:
        """The last trial's page may still have timers, or something to send as it goes."""
        self._guard.grant(Permit(only=lambda _: False))
        await self.window.watch(everything=True)
        await self.window.unload()

    def _is_loaded(self, page: Snapshot) -> bool:
        """Whether it has the controls that it had once it had settled, in an earlier trial or in the run."""
        settled = first.page if (first := self._results.get(())) else self.original.page
        return page.url == settled.url and not page.busy and len(page.elements) == len(settled.elements)

    async def _open_window(self) -> None:
        """A new window drops whatever the last one's pages had stored, such as a request to send later."""
        original = self.original
        await self._close_window()
        opening = Window.open(self._chromium, original.viewport, state=original.state, access=original.access)
        self.window = await self._windows.enter_async_context(opening)
        self.reader = PageReader(self.window)
        rules = TaughtRules(original.version, original.site, dry_run=True)
        self._guard = Guard(self.window.traffic, original.site, self.secrets, rules)
        self._executor = Executor(self.reader, self._guard)
        await self.window.restore_session_storage(origin_of(self._stretch.url), original.session_storage)

    async def _storage_mark(self) -> str:
        with suppress(PageError):
            if origin_of(self.window.page.url) == origin_of(self._stretch.url):
                return str(await self.reader.call(self.window.page.main_frame, "storageMark"))
        return str(time.monotonic())

    async def _read(self) -> Snapshot:
        content = next(filter(None, (one.page.query.wants_content for one in self._stretch.steps)), "")
        reads = self._stretch.steps[-1].page.query.need == "read"
        page = await self.reader.read_page(content=content, notes=True, read=reads)
        return with_opener(page, self._inherited)

    async def _try(self, trial: Trial, act: Act) -> Trial | None:
        if act.action is None:
            return Trial((*trial.script, act), (*trial.played, Played(act, trial.page, act.element)), trial.page)
        try:
            page = await self._page_with(act, trial)
            if (element := page.same_as(act.element)) is None or not await self._uncover(element, page):
                return None
            return await (self._press if act.is_press else self._enter)(trial, Played(act, page, element))
        except (PageError, Stop):
            return None

    async def _page_with(self, act: Act, trial: Trial) -> Snapshot:
        """Fields are filled one after another on one snapshot. A press needs the page as they have left it."""

        def is_ready(page: Snapshot) -> bool:
            element = page.same_as(act.element)
            return element is not None and (element.shown or element.role == "file") and not element.disabled

        has_entered = any(one.action and not one.is_press for one in trial.script)
        if is_ready(trial.page) and not (act.is_press and has_entered):
            return trial.page
        return await self.reader.settle(self._read, is_ready, quiet=2 * self.reader.timeouts.quiet)

    async def _uncover(self, element: LiveElement, page: Snapshot) -> bool:
        if element.role == "file" or (reach := await self.reader.reach(element)).clear:
            return True
        if reach.floats and await overlay.dismiss(self.search(self._stretch.lost, page), reach.layer, element):
            reach = await self.reader.reach(element)
        # The keyboard reaches a field under its own floating label.
        return reach.clear or (not reach.floats and element.tag in ("input", "textarea", "select"))

    async def _perform(self, played: Played, hold: Hold) -> Entered | None:
        act, step = played.act, played.act.step
        assert act.action
        values = step.page.values if step else {}
        # A field's own requests, as for suggestions, may leave if its contract knows them to be safe.
        is_input = step is not None and step.part == "input"
        context = Context(played.page, played.element, values=values)
        writes = ExpectedWrites(contracts_of(step.node), context, self.original.site) if step and is_input else None
        self._guard.grant(Permit("input", writes, strict=True, same_site=True, only=hold.lets_leave))
        self.window.dialog_handler = self._answer
        await self.window.watch(everything=not act.recognized or hold.is_sender)
        stored = self.original.replay_info(step.node) if step else None
        return (await self._executor.perform(Command(act.action, values, played.element, stored=stored))).entered

    def _answer(self, kind: str, message: str) -> tuple[bool, str | None]:
        """Nothing can leave, so every question is answered with yes. The run itself reads what it asks."""
        sender = self._stretch.steps[-1]
        text = next((one.text for one in sender.node.step.dialogs if one.kind == kind and one.text), None)
        return True, text and template.render(text, {**sender.page.values, **self.secrets.values})

    def _hold(self, played: Played) -> Hold:
        def is_goal(exchange: Exchange) -> bool:
            return self._stretch.is_goal(exchange, self.original.site, played.page)

        # Such a link loads no document, but what follows is the new page's own doing all the same.
        routes = played.act.reads and changes_route(played.element, played.page.url)
        return Hold(played, self.original.site, self.original.navigation, is_goal, has_loaded_page=routes)

    async def _enter(self, trial: Trial, played: Played) -> Trial:
        """A value that a guessed field does not take shows only that the guess was wrong."""
        hold = self._hold(played)
        try:
            try:
                entered = await self._perform(played, hold)
            except Stale:  # the last entry has made the page draw its form again
                page = await self._read()
                played = replace(played, page=page, element=page.same_as(played.element) or played.element)
                entered = await self._perform(played, hold)
        except (PageError, Stop):
            if played.act.recognized:
                raise
            entered = None
        return Trial((*trial.script, played.act), (*trial.played, replace(played, entered=entered)), played.page)

    async def refreshed(self) -> Trial | None:
        """The current trial, with the page as its entries have left it."""
        if self._current:
            self._current = replace(self._current, page=await self._read())
        return self._current

    def _send_delay(self) -> float:
        """A form may first repeat the check that one of its fields makes after a pause."""
        checks = (one.delay for step in self._stretch.parts("input") for one in step.node.taught.fetches)
        return self._stretch.write.delay + 2 * max(checks, default=0)

    async def _press(self, trial: Trial, played: Played) -> Trial | None:
        act, hold, observed = played.act, self._hold(played), Observations(self.window)
        await self.reader.each_frame("isolate", any(one.may_be for one in trial.script))
        entered = await self._perform(played, hold)
        if isinstance(act.action, Fill):  # some fields are saved only when they are left
            await self._executor.tools.actor.leave(played.element)

        def sent() -> Exchange | None:
            return next((one for one in observed.exchanges if one.blocked and hold.is_goal(one)), None)

        def decided(_: object = None) -> bool:
            return bool(sent() or any(map(hold.spoils, observed.exchanges)))

        may_send = self._stretch.sender is not None and (hold.is_sender or not act.reads)
        patience = self.reader.timeouts.quiet + (1.5 * self._send_delay() if may_send else 0)
        began, page = time.monotonic(), played.page
        if not await self.window.traffic.until(decided, 0.05):
            page = await self.reader.settle(self._read, decided)
            await self.window.traffic.until(decided, patience - (time.monotonic() - began))
        exchanges = observed.exchanges
        before = exchanges[: exchanges.index(request)] if (request := sent()) else exchanges
        if any(map(hold.spoils, before)) or observed.opened_tab or observed.downloaded:
            return None
        if not (request or act.recognized) and hold.has_loaded_page and _reports_success(played.page, page):
            raise LinkActed(act.element.title)
        if any(one.picks(played.element) for one in self._stretch.steps):
            self._inherited |= brought_up_by(played.element, played.page, page)
            page = with_opener(page, self._inherited)
        return Trial((*trial.script, act), (*trial.played, replace(played, entered=entered)), page, request)


def _reports_success(before: Snapshot, after: Snapshot) -> bool:
    known = {one.text for one in before.notes}
    return any(one.tone == "success" and one.text not in known for one in fresh_notes(before, after))
