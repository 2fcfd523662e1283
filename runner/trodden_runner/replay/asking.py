"""Asks a person about a step that has stopped."""

import time
from collections.abc import Mapping, Sequence
from contextlib import nullcontext, suppress
from dataclasses import replace

from trodden_runner.browser.chromium import has_display
from trodden_runner.browser.errors import PageError
from trodden_runner.ports import Answer, Choice, Progress, Question
from trodden_runner.repair.harmless import may_show_the_way
from trodden_runner.repair.proposals import Found
from trodden_runner.repair.search import MoveMade, Search
from trodden_runner.repair.strategies import overlay
from trodden_runner.replay.by_hand import Use, watching
from trodden_runner.replay.checkpoints import Reopenable, resembles_get_commit
from trodden_runner.replay.plugin import Plugin
from trodden_runner.replay.runtime import Runtime
from trodden_runner.replay.stages.permits import permit_by_hand
from trodden_runner.replay.state import Help, StepState
from trodden_runner.traffic.guard import Permit
from trodden_taskgraph.errors import TroddenError
from trodden_taskgraph.format.describe import describe_element, describe_step
from trodden_taskgraph.match.query import PRESSED
from trodden_taskgraph.match.vetoes import SIDE_REGIONS
from trodden_taskgraph.snapshot import LiveElement, Snapshot
from trodden_taskgraph.stops import LOST, Stop

POINT_SECONDS = 600
MOST_LINKS = 25


class WindowWanted(TroddenError):
    """The person wants the run started again, with these values, in a window that they can see."""

    def __init__(self, values: Mapping[str, str]) -> None:
        self.values = dict(values)


async def ask_person(
    runtime: Runtime, plugins: Sequence[Plugin], state: StepState, stop: Stop, search: Search | None
) -> Help | None:
    """None if there is nobody to ask, or they choose to stop."""
    person, scrub, headed = runtime.job.person, runtime.scrub, runtime.window.headed
    if not person.present or not stop.needs_person:
        return None
    if search and stop.kind in LOST and not state.located.found:
        await _undo_wandering(runtime, state, search)
    nearest = map(search.snapshot.again, stop.nearest) if search else stop.nearest  # exploring may have hidden one
    candidates, links = [one for one in nearest if one and one.shown], _links(search.snapshot) if search else []
    if (choices := _choices(runtime, state, stop, bool(candidates), bool(links))) == ("stop",):
        return None
    shown = Stop(stop.kind, scrub(stop.found), expected=scrub(stop.expected))
    shown.table = scrub(stop.table)
    question = Question(
        state.queued.number,
        describe_step(state.step),
        shown,
        choices,
        tuple(scrub(describe_element(one, placed=True)) for one in candidates),
        tuple(scrub(describe_element(one)) for one in links),
        None if headed else await runtime.screenshot(),
    )
    # While they think, the person may use the window, to pass a bot check for example.
    runtime.guard.grant(permit_by_hand(runtime) if headed else Permit())
    began = time.monotonic()
    uses: list[Use] = []
    async with watching(runtime.reader, uses) if headed and "point" in choices else nullcontext():
        answer = await person.decide(question)
    runtime.guard.grant(Permit(strict=True))
    for plugin in plugins:
        plugin.person_answered(state, answer, time.monotonic() - began)

    needed = stop.kind != "left-to-person" or state.step.by_person or answer.choice == "take-over"
    help = replace(state.help, target=None, take_over=False, needed=state.help.needed or needed)
    match answer.choice:
        case "accept" if stop.kind == "left-to-person":  # this approves the step, but not a repair of it
            return replace(help, allowed=True)
        case "accept":
            return replace(help, accepted=help.accepted | {stop.table or stop.found})
        case "take-over" | "retry":
            return replace(help, take_over=answer.choice == "take-over")
        case "window":
            raise WindowWanted(runtime.job.values)
        case "pick" if search:
            # The person may have worked the page while they were asked.
            element = (await search.read_page()).again(candidates[answer.candidate])
            _keep_the_persons_way(search, len(search.moves), uses, element)
            return replace(help, target=_chosen(element) if element else None)
        case "follow" | "point" | "lead" if search:
            made = len(search.moves)
            target = await _follow_guidance(runtime, search, answer, links)
            _keep_the_persons_way(search, made, uses, target.element if target else None)
            return replace(help, guided=True, target=target)
    return None


def _keep_the_persons_way(search: Search, made: int, uses: Sequence[Use], target: LiveElement | None) -> None:
    """Makes the step's moves those that lead to what the person chose, so that another run can follow them.

    The first `made` moves came before the question. `uses` are what the person clicked while they thought.
    """
    clicked = (one.capture for one in uses)
    search.moves[made:made] = [
        MoveMade("click", one) for one in clicked if may_show_the_way(one.element, one.snapshot.url)
    ]
    first = next((one.capture.element for one in search.moves[made:] if one.capture), target)
    own = search.origin[1] if search.origin else made
    before = search.moves[own].capture if own < made else None
    # What the search had clicked in vain is no part of the way, if the person's first click was there without it.
    if first and before and (was := before.snapshot.same_as(first)) and was.shown and was.clear and not was.disabled:
        del search.moves[own:made]


async def _undo_wandering(runtime: Runtime, state: StepState, search: Search) -> None:
    """Returns from the pages that the search has tried. What a person showed there, no later run could follow."""
    if search.origin is None:
        return
    (url, moves), exchanges = search.origin, runtime.window.traffic.exchanges
    keeps_nothing = not state.run.entries and Reopenable(exchanges).allows(url)
    if url != search.snapshot.url and keeps_nothing and not resembles_get_commit(runtime.job.version, url):
        runtime.guard.grant(Permit(strict=True))
        with suppress(PageError):
            await runtime.window.goto(url)
            del search.moves[moves:]
            await search.settle()


def _choices(runtime: Runtime, state: StepState, stop: Stop, candidates: bool, links: bool) -> tuple[Choice, ...]:
    visible = runtime.window.headed
    lost = stop.kind in LOST and state.step.target is not None and (not state.located.found or bool(stop.nearest))
    # A run that starts again skips the calls that it has made, but would repeat any other commit.
    committed = any(one.node.step.action.do != "call" for one in runtime.journal.sent)
    offered: dict[Choice, bool] = {
        "accept": stop.kind == "left-to-person" or stop.acceptable,
        "pick": lost and candidates,
        "follow": lost and links and not visible,
        "point": lost and visible,
        "lead": lost and visible,
        "take-over": visible and not runtime.job.dry_run,
        "retry": visible and stop.kind != "left-to-person",
        "window": not visible and not committed and has_display(),
        "stop": True,
    }
    return tuple(choice for choice, applies in offered.items() if applies)


def _links(snapshot: Snapshot) -> list[LiveElement]:
    """The links and menus that might lead to the target: first the page's own, then those of the site's navigation."""
    pressable = (one for one in snapshot.elements if one.shown and one.title and one.role in PRESSED)
    links = {one.title: one for one in pressable if may_show_the_way(one, snapshot.url)}
    return sorted(links.values(), key=lambda one: one.region in SIDE_REGIONS)[:MOST_LINKS]


def _chosen(element: LiveElement) -> Found:
    return Found(element, "you chose it", evidence="person", source="person")


async def _follow_guidance(runtime: Runtime, search: Search, answer: Answer, links: list[LiveElement]) -> Found | None:
    """Clicks what the person says leads to the target, or returns the target that they point at."""
    if answer.choice == "follow":
        link = links[answer.candidate]
        await overlay.click_through(search, (await search.read_page()).again(link) or link)
        return None
    await search.actor.show()
    shape = "" if answer.choice == "lead" else getattr(search.step.action, "shape", "")
    if (capture := await search.reader.point(POINT_SECONDS, shape)) is None:
        return None
    search.use(capture.snapshot)
    element = capture.element
    runtime.job.events(Progress(0, 0, f"You pointed at {runtime.scrub(describe_element(element))}", "done"))
    if answer.choice == "point" and (search.query.fits(element) or search.query.need == "press"):
        return _chosen(element)
    # A link cannot be a field, so whoever points at one for a field is showing the way to it.
    if answer.choice == "lead" or may_show_the_way(element, capture.snapshot.url):
        await search.move("click", element)
    return None
