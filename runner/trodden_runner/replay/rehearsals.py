"""A replay's rehearsals: from which page one may begin, and how the run then goes back to that page."""

from collections.abc import Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass, replace
from functools import cached_property
from urllib.parse import urldefrag

from trodden_runner.browser.chromium import Chromium
from trodden_runner.browser.errors import PageError
from trodden_runner.engine.command import ReplayInfo
from trodden_runner.repair.finder import lacks_only_the_value
from trodden_runner.repair.proposals import Route
from trodden_runner.repair.search import Search
from trodden_runner.repair.view import PageView
from trodden_runner.replay.checkpoints import Reopenable
from trodden_runner.replay.queue import StepQueue
from trodden_runner.replay.runtime import Runtime
from trodden_runner.replay.state import QueuedStep, RunState, StepState
from trodden_runner.traffic.guard import Permit
from trodden_taskgraph import limits
from trodden_taskgraph.contract.message import decode
from trodden_taskgraph.contract.stored import background_of, contract_of
from trodden_taskgraph.errors import BrowserError
from trodden_taskgraph.format.base import names_in
from trodden_taskgraph.format.version import StepNode, names_needed, outputs_of
from trodden_taskgraph.snapshot import LiveElement


@dataclass(frozen=True)
class Visit:
    """A step that has been done, and that could be done again without a write."""

    queued: QueuedStep
    run: RunState  # before it
    url: str
    document: str
    target: LiveElement | None = None


class Rehearsals:
    def __init__(self, runtime: Runtime, queue: StepQueue, reopenable: Reopenable) -> None:
        self._runtime, self._queue, self._reopenable = runtime, queue, reopenable
        self._visits: list[Visit] = []
        self._start: Visit | None = None  # of the last rehearsal
        self._rehearsed: set[QueuedStep] = set()
        self._exits = AsyncExitStack()
        self._chromium: Chromium | None = None

    async def close(self) -> None:
        await self._exits.aclose()

    def step_ended(self, state: StepState, before: RunState) -> None:
        step, queued, found = state.step, state.queued, state.located.found
        has_written = (state.learned.contract or contract_of(state.node)).required
        is_final = step.effect == "commit" or has_written or step.download or step.opens_tab
        in_other_round = any(one.queued.rounds != queued.rounds for one in self._visits)
        if is_final or not step.target or state.ending == "by-person" or (queued.rounds and outputs_of(step)):
            self._visits.clear()
        elif state.page:
            visit = Visit(
                queued, before, state.located.url, state.page.snapshot.document, found.element if found else None
            )
            self._visits = [visit] if in_other_round else [*self._visits, visit]

    async def rehearse(self, state: StepState, search: Search) -> Route | None:
        """Looks for a way to do the step and those after it. If there is none, `search.rehearsal` may say why."""
        if state.queued in self._rehearsed or (lacks_only_the_value(search) and not search.page.translated):
            return None
        search.rehearsal = self._obstacle()
        visits = [one for one in self._visits if one.queued.rounds == state.queued.rounds]
        visits.append(Visit(state.queued, state.run, search.start_url, search.snapshot.document))
        if not search.rehearsal and (start := self._first_visit(visits, search)) is not None:
            self._start = visits[start]
            return await self._explore(visits[start:], search)
        search.rehearsal = search.rehearsal or "it cannot be rehearsed, since its page cannot be opened again"
        return None

    def _obstacle(self) -> str:
        if self._runtime.window.chromium.cdp:
            return "nothing is rehearsed in your own browser"
        if self._has_opaque_messages:
            return "it cannot be rehearsed, since this site's messages cannot be read"
        if len(self._rehearsed) >= limits.REHEARSALS:
            return f"this run has had its {limits.REHEARSALS} rehearsals"
        return ""

    @cached_property
    def _has_opaque_messages(self) -> bool:
        """Such a site keeps its state on the server, so a second page would change the first."""
        version = self._runtime.job.version
        writes = (*background_of(version), *(one for node in version.body for one in contract_of(node).writes))
        return any(one.opaque and one.method == "WS" for one in writes)

    def _first_visit(self, visits: Sequence[Visit], search: Search) -> int | None:
        """The first step on the lost step's page or, if that is not the taught page, on the last good one."""
        starts = [
            place
            for place, one in enumerate(visits)
            if (not place or one.url != visits[place - 1].url) and self._can_start(one)
        ]
        is_astray = not (search.page.has_taught_heading or search.page.translated or self._is_at_taught_url(search))
        is_astray |= self._runtime.window.status >= 400
        on_same_page = bool(starts) and visits[starts[-1]].url == visits[-1].url
        if is_astray and on_same_page and len(starts) > 1:
            return starts[-2]
        return starts[-1] if starts else None

    def _is_at_taught_url(self, search: Search) -> bool:
        from trodden_runner.rehearsal.navigation import is_taught_page

        page, site = search.node.taught.page, self._runtime.job.site
        return is_taught_page(search.start_url, page, site, search.page.values, any_record=True)

    def _can_start(self, visit: Visit) -> bool:
        """The copy shares the server's state, so the page must be one that a GET alone brings back."""
        runtime, url = self._runtime, visit.url
        is_half_filled = any(one.entered and one.entered.field.document == visit.document for one in visit.run.entries)
        is_safe = runtime.job.site.slot_of(url) and not runtime.secrets.redactor.found_in(url)
        return (
            bool(is_safe) and not is_half_filled and self._reopenable.allows(url) and not decode("GET", url).has_token
        )

    async def _explore(self, visits: Sequence[Visit], search: Search) -> Route | None:
        from trodden_runner.rehearsal.rehearse import Setting, rehearse  # most runs need none of it
        from trodden_runner.rehearsal.stretch import Pending, stretch_of

        runtime, job, first, lost = self._runtime, self._runtime.job, visits[0], visits[-1]
        used = {one.queued: one.target for one in visits}
        coming = {index for index, _ in search.page.upcoming}
        later = (one for one in self._queue.steps[1:] if one.index in coming and one.rounds == lost.queued.rounds)
        ahead, picked = list[Pending](), first.run.record_picked
        for queued in (*used, *later):
            if queued.node.step.tab != lost.queued.node.step.tab or len(ahead) > limits.REHEARSED_STEPS:
                break
            view = PageView(queued.node, lost.run.values, record_picked=picked)
            ahead.append(Pending(queued.index, view, used.get(queued), await job.hints(queued.index)))
            picked |= bool(names_in(queued.node.step.target))
        stretch = stretch_of(first.url, ahead, lost.queued.index, first.run.trail, runtime.secrets.names)
        if stretch is None:
            return None
        last = stretch.steps[-1].node
        missing = names_needed(last) - lost.run.values.keys() - runtime.secrets.names
        if missing and last.step.effect == "input" and stretch.lost.part != "way":
            search.rehearsal = f"it cannot be rehearsed without a value for {{{min(missing)}}}"
            return None
        self._rehearsed.add(lost.queued)
        reads = (one for one in runtime.window.traffic.exchanges if one.method == "GET" and one.status == 200)
        fetched = {urldefrag(one.url).url for one in reads if not one.once and self._reopenable.allows(one.url)}
        setting = Setting(job.version, job.site, job.neighbours(), fetched, self._replay_info, self._browser)
        try:
            outcome = await rehearse(stretch, search, setting)
        except (PageError, BrowserError) as error:
            search.rehearsal = f"a rehearsal failed ({error})"
            return None
        runtime.failed_hints += outcome.failed_hints
        search.rehearsal, search.refusal = outcome.why_not, outcome.refusal or search.refusal
        return outcome.route

    def _replay_info(self, node: StepNode) -> ReplayInfo:
        return replace(self._runtime.replay_info(node, node.taught), claim_code_period=lambda _, period: period)

    async def _browser(self) -> Chromium:
        """One browser serves all the rehearsals of a run."""
        if self._chromium is None:
            self._chromium = await self._exits.enter_async_context(self._runtime.window.chromium.hidden_sibling())
        return self._chromium

    async def go_back(self, route: Route, run: RunState) -> tuple[RunState, list[QueuedStep]]:
        """Opens the rehearsal's page again, since the copy may have used up its token, and queues the route's steps.

        Returns the run as it was on that page, and the steps that are to be done again.
        """
        assert self._start
        kept = next((n for n, one in enumerate(self._visits) if one is self._start), len(self._visits))
        again = [one.queued for one in self._visits[kept:]]
        del self._visits[kept:]
        planned = self._queue.follow(again, [index for index, _ in route.ways])
        self._runtime.guard.grant(Permit())
        await self._runtime.window.reopen(route.url)
        ways = {queued: way for queued, (_, way) in zip(planned, route.ways, strict=True)}
        return replace(self._start.run, values=run.values, ways=ways, astray=False, translated=run.translated), again
