"""Makes one rehearsal for a step that a run cannot find."""

from collections.abc import Awaitable, Callable, Collection, Sequence
from dataclasses import dataclass

from trodden_runner.browser.chromium import Chromium
from trodden_runner.engine.command import ReplayInfo
from trodden_runner.rehearsal.explorer import Explorer
from trodden_runner.rehearsal.navigation import Navigation
from trodden_runner.rehearsal.session import LinkActed, Original, SessionCopy
from trodden_runner.rehearsal.stretch import Pending, Stretch
from trodden_runner.repair.acceptance import contradiction
from trodden_runner.repair.proposals import Route
from trodden_runner.repair.search import Search
from trodden_runner.repair.strategies import model
from trodden_runner.traffic.expected import Objection
from trodden_taskgraph.contract.describe import address_of, without_ids
from trodden_taskgraph.format.site import Site
from trodden_taskgraph.format.version import StepNode, Version
from trodden_taskgraph.snapshot import LiveElement, Snapshot
from trodden_taskgraph.stops import Stop


@dataclass(frozen=True)
class Setting:
    version: Version
    site: Site
    neighbours: Sequence[Version]  # the user's other tasks on the site
    fetched: Collection[str]  # the URLs that the run has read
    replay_info: Callable[[StepNode], ReplayInfo]
    browser: Callable[[], Awaitable[Chromium]]


@dataclass(frozen=True)
class Outcome:
    route: Route | None = None
    why_not: str = ""
    refusal: Stop | None = None  # the taught operation was found, but its request has changed
    failed_hints: Sequence[str] = ()


async def rehearse(stretch: Stretch, search: Search, setting: Setting) -> Outcome:
    is_bare = stretch.url == search.start_url and not any(one.shown for one in search.snapshot.elements)
    if is_bare or _is_contradicted(search):
        return Outcome()
    window, adviser = search.reader.window, search.adviser

    async def advise(step: Pending, page: Snapshot, among: Sequence[LiveElement]) -> LiveElement | None:
        return await model.choose(adviser, step.on(page), among, way=True) if adviser else None

    chromium = await setting.browser()
    original = Original(
        setting.version,
        setting.site,
        await window.state(),
        window.access,
        await search.reader.call(window.page.main_frame, "sessionStorage"),
        window.viewport,
        search.snapshot,
        Navigation(setting.site, setting.version, setting.neighbours, setting.fetched),
        setting.replay_info,
    )
    async with SessionCopy(chromium, original, stretch) as copy:
        explorer = Explorer(stretch, copy, advise if adviser else None)
        try:
            route = await explorer.route(window.timeouts.rehearsal)
        except LinkActed as link:
            said = f"that the site reported a success when a rehearsal followed its link '{link}'. Check what that did"
            raise Stop("meaning-changed", said) from None
    followed = {way.hint.id for _, way in route.ways if way.hint} if route else set()
    # With no route at all, a later step may be what is broken, and a hint that was tried may have been right.
    failed = sorted(explorer.hints_tried - followed if route else explorer.hints_refused)
    return Outcome(route, failed_hints=failed) if route else _failure(stretch, explorer.objection, failed)


def _is_contradicted(search: Search) -> bool:
    """Whether something that says otherwise has taken the target's place. Then a person must look at it."""
    miss = search.miss
    if miss is None or miss.kind != "meaning-changed" or search.page.translated:
        return False
    return any(contradiction(search.page, one) for one in miss.nearest[:1])


def _failure(stretch: Stretch, objection: Objection | None, failed_hints: Sequence[str]) -> Outcome:
    if objection:
        request = address_of(objection.exchange.message)
        stop = Stop(
            "meaning-changed", f"that the page has changed, and in a rehearsal so had {request}: {objection.why}"
        )
        stop.table = objection.table
        return Outcome(refusal=stop, failed_hints=failed_hints)
    goal = "leads to the taught page"
    if stretch.sender:
        goal = f"sends {stretch.write.method} {without_ids(stretch.write.path)} with the taught fields"
    return Outcome(why_not=f"a rehearsal found nothing that {goal}", failed_hints=failed_hints)
