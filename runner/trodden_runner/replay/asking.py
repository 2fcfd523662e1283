"""The top rung of the ladder: a person."""

import time
from dataclasses import dataclass

from trodden_runner.browser.chromium import has_display
from trodden_runner.ports import Choice, Progress, Question
from trodden_runner.repair import overlay
from trodden_runner.repair.harmless import is_harmless, leaves_page
from trodden_runner.repair.scene import Found, Scene
from trodden_runner.replay.context import Context, Way
from trodden_runner.traffic.guard import Permit
from trodden_taskgraph.errors import TroddenError
from trodden_taskgraph.format.describe import describe_element, describe_step
from trodden_taskgraph.format.step import Step
from trodden_taskgraph.match.query import PRESSED
from trodden_taskgraph.match.vetoes import SIDELINES
from trodden_taskgraph.snapshot import LiveElement
from trodden_taskgraph.stops import LOST, Stop

POINT_SECONDS = 600
MOST_WAYS = 25
HELD = "Let Trodden send it, or choose to do that step yourself, so that it is on record and never sent twice."


class WindowWanted(TroddenError):
    """The person wants the run started again where they can see it."""

    def __init__(self, values: dict[str, str]) -> None:
        self.values = values


@dataclass(frozen=True)
class Help:
    """With none of these, the step is tried again."""

    target: Found | None = None
    accepted: bool = False  # the terms on the page, or a step that is left to the person
    take_over: bool = False


def by_hand(context: Context, step: Step | None = None) -> Permit:
    """For a person who has the window: to do that step, or else only to put things right."""
    said = Progress(0, 0, "A commit was held back", "stopped", HELD)
    return Permit(step, anything=True, on_hold=lambda: context.job.events(said))


def _choices(
    context: Context, way: Way, stop: Stop, candidates: list[LiveElement], ways: list[LiveElement]
) -> tuple[Choice, ...]:
    visible = context.window.headed
    lost = stop.kind in LOST and way.node.step.target is not None and way.found is None
    committed = any(attempt.result == "sending" for attempt in context.attempts)
    offered: dict[Choice, object] = {
        "accept": stop.kind == "left-to-person" or (stop.kind == "new-input-or-terms" and way.new_terms),
        "pick": lost and candidates,
        "follow": lost and ways and not visible,
        "point": lost and visible,
        "lead": lost and visible,
        "take-over": visible and not context.job.dry_run,
        "retry": visible and stop.kind != "left-to-person",
        "window": not visible and not committed and has_display(),
        "stop": True,
    }
    return tuple(choice for choice, applies in offered.items() if applies)


def _ways(scene: Scene) -> list[LiveElement]:
    """The page's own first, then those of its menus."""
    pressed = (one for one in scene.snapshot.elements if one.shown and one.title and one.role in PRESSED)
    ways = {one.title: one for one in pressed if is_harmless(one) or leaves_page(one, scene.snapshot.url)}
    return sorted(ways.values(), key=lambda one: one.region in SIDELINES)[:MOST_WAYS]


async def ask(context: Context, way: Way, scene: Scene | None, stop: Stop) -> Help:
    """Raises the stop if the person gives up, or there is none."""
    candidates = [one for one in stop.nearest if one.shown]
    ways = _ways(scene) if scene and context.job.person.present else []
    choices = _choices(context, way, stop, candidates, ways)
    if not context.job.person.present or not stop.needs_person or choices == ("stop",):
        raise stop
    scrub = context.secrets.redactor.scrub
    shown = Stop(stop.kind, scrub(stop.found), expected=scrub(stop.expected))
    listing = tuple(scrub(describe_element(one, placed=True)) for one in candidates)
    roads = tuple(scrub(describe_element(one)) for one in ways)
    picture = None if context.window.headed else await context.screenshot()
    question = Question(way.index + 1, describe_step(way.node.step), shown, choices, listing, roads, picture)
    # While they think, the person may use the window: to pass a bot check, say.
    context.guard.permit = by_hand(context) if context.window.headed else Permit()
    began = time.monotonic()
    answer = await context.job.person.decide(question)
    if context.job.foresight:
        context.job.foresight.answered(way, answer, time.monotonic() - began)
    context.guard.permit = Permit(wary=True)
    match answer.choice:
        case "accept":
            return Help(accepted=True)
        case "take-over":
            return Help(take_over=True)
        case "retry":
            return Help()
        case "window":
            raise WindowWanted(context.job.values)
        case "pick" if scene:
            return Help(_chosen(candidates[answer.candidate]))
        case "follow" if scene:
            way.guided = True
            await scene.read_page()
            await overlay.click_through(scene, scene.snapshot.again(ways[answer.candidate]) or ways[answer.candidate])
            return Help()
        case "point" | "lead" if scene:
            way.guided = True
            return await _pointed(context, scene, answer.choice == "lead")
    raise stop


def _chosen(element: LiveElement) -> Found:
    return Found(element, "you chose it", source="person")


async def _pointed(context: Context, scene: Scene, leads: bool) -> Help:
    await context.actor.show()
    capture = await context.reader.point(POINT_SECONDS, "" if leads else getattr(scene.step.action, "shape", ""))
    if capture is None:
        return Help()
    scene.snapshot = capture.snapshot
    if leads:
        await scene.move("click", capture.element)
        return Help()
    return (
        Help(_chosen(capture.element)) if scene.query.fits(capture.element) or scene.query.need == "press" else Help()
    )
