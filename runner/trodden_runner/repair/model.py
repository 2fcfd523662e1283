"""The rung that asks a language model. It may be wrong every time, so each answer must be borne out by the site.

Where nothing could bear it out, as with a commit, the answer is only a suggestion to a person.
"""

import logging
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, TypeVar
from urllib.parse import urlsplit

from trodden_runner.repair import vetting
from trodden_runner.repair.harmless import leaves_page
from trodden_runner.repair.scene import Found, Moved, Result, Scene
from trodden_runner.traffic.guard import Permit
from trodden_taskgraph.errors import ModelError
from trodden_taskgraph.format.base import names_in
from trodden_taskgraph.format.describe import describe_element
from trodden_taskgraph.format.page import Element
from trodden_taskgraph.format.site import ids_in
from trodden_taskgraph.match.grounds import SAME_WORDS
from trodden_taskgraph.match.likeness import label_similarity
from trodden_taskgraph.match.query import PRESSED, bind
from trodden_taskgraph.match.rows import in_row
from trodden_taskgraph.match.vetoes import same_link, veto
from trodden_taskgraph.snapshot import LiveElement, Snapshot
from trodden_taskgraph.stops import LOST, Stop
from trodden_taskgraph.text.words import steady

if TYPE_CHECKING:
    from trodden_runner.llm.asking import Asker

T = TypeVar("T")

UNSURE = 0.5  # a match of lower confidence is as likely wrong as right
MOST_QUESTIONS = 4  # for one step: three moves, and the target

log = logging.getLogger("trodden.model")


class Adviser:
    """A run's model. It is loaded when it is first needed, and given up at its first fault."""

    def __init__(self, connect: Callable[[], "Asker"]) -> None:
        self._connect, self._failed = connect, False
        self._asker: Asker | None = None

    async def ask(self, scene: Scene, question: Callable[["Asker"], Awaitable[T]]) -> T | None:
        if self._failed:
            return None
        self._asker = self._asker or self._connect()
        self._asker.veil.learn(scene.values)
        try:
            return await question(self._asker)
        except ModelError as error:
            self._failed = True
            log.warning("The run goes on without the model. %s", error)
            return None


async def second_opinion(scene: Scene, found: Found) -> None:
    """For a match that the rules made without being sure. The model can only stop it."""
    element = found.element
    unsure = (found.on_probation or found.confidence < UNSURE) and not (found.variant or found.source != "local")
    if not (scene.adviser and unsure) or label_similarity(scene.query.element, element) >= SAME_WORDS:
        return
    if not scene.once(f"second opinion {element.ref}"):
        return
    from trodden_runner.llm.advice import judge

    heading = scene.snapshot.heading
    advice = await scene.adviser.ask(scene, lambda asker: judge(asker, scene.node, scene.query, heading, element))
    if advice and advice.verdict != "same":
        doubt = f"{describe_element(element)}, which the model takes for something else ({advice.reason})"
        raise Stop("meaning-changed", doubt, nearest=(element,))


def _can_be_borne_out(scene: Scene, element: LiveElement) -> bool:
    step, query = scene.step, scene.query
    later = [node.step for _, node in scene.upcoming]
    if step.effect == "commit" or query.need == "read" or names_in(step.action) & scene.secrets:
        return False
    if step.request:  # a log-in or a search, which is held to the request that was taught
        return vetting.can_be_held_to(step.request) and vetting.submits_the_same(scene, element)
    if step.effect == "input":  # of a search, which the site knows by its unchanged name
        name, sender = query.element.attributes.get("name"), next((one for one in later if one.effect != "input"), None)
        same_field = bool(name) and name == element.attributes.get("name") and query.need == "type"
        return same_field and sender is not None and sender.effect == "session"
    leads_on = query.need == "press" and not step.download and bool(later) and later[0].target is not None
    own_row = bool(query.row or query.named)
    return leads_on and (own_row or not _one_of_many(scene, element)) and vetting.leads_safely(scene, element, own_row)


def _one_of_many(scene: Scene, element: LiveElement) -> bool:
    """Whether it links into a folder that the taught link or others do too, as /accounts/savings does."""
    taught = scene.query.element

    def folder(one: Element) -> str:
        return urlsplit(one.attributes.get("href", "")).path.rstrip("/").rpartition("/")[0]

    others = (one for one in (taught, *scene.snapshot.elements) if not same_link(one, element))
    return bool(folder(element)) and not same_link(taught, element) and folder(element) in map(folder, others)


def _may_press(scene: Scene, element: LiveElement) -> bool:
    own_row = bool(scene.query.row) and in_row(scene.query, element)
    stays = not (scene.filled and leaves_page(element, scene.snapshot.url))
    return stays and vetting.leads_safely(scene, element, own_row)


def _advised(element: LiveElement) -> str:
    """Its ref would not do: a page that loads again has new ones."""
    return f"advised {element.role} {element.title} {element.attributes.get('href')}"


async def regenerate(scene: Scene, stop: Stop) -> Result:
    """`stop` is how the step would end. A suggestion that cannot be followed is added to it."""
    if not scene.adviser or stop.kind not in LOST or stop.about_values or scene.obstacle:
        return None
    if (asked := scene.questions) >= MOST_QUESTIONS:
        return None
    from trodden_runner.llm import advice as model

    scene.questions, page, query = asked + 1, scene.snapshot, scene.query
    fitting = [one for one in scene.visible() if query.fits(one) and not one.disabled]
    pressable = [one for one in page.elements if one.shown and one.role in PRESSED and one.title]
    ways = [one for one in scene.untried("click", pressable) if _advised(one) not in scene.tried]
    refs, following = {one.ref for one in (*fitting, *ways)}, [node for _, node in scene.upcoming]
    among = [one for one in page.elements if one.ref in refs]
    if not among:
        return None
    advice = await scene.adviser.ask(
        scene, lambda asker: model.regenerate(asker, scene.node, query, following, page, among)
    )
    if advice is None or (element := advice.element) is None:
        stop.found += "; the model finds no such element either" * bool(advice)
        return None
    if advice.verdict == "behind":
        if element not in ways or not _may_press(scene, element):
            return None
        scene.tried.add(_advised(element))
        made = await scene.move("click", element, permit=Permit(wary=True, stays=True), row=None if query.row else ())
        scene.advised = scene.advised or (page if made else None)
        return Moved.ON if made else None
    if element not in fitting or veto(query, element):
        return None
    if stop.kind != "ambiguous" and _can_be_borne_out(scene, element):
        scene.advised = scene.advised or page
        return Found(element, f"the model says: {advice.reason}", None, 0.0, source="model", on_their_word=True)
    stop.found += f"; the model suggests {describe_element(element, placed=True)}, which a person must confirm"
    stop.nearest = (element, *(one for one in stop.nearest if one.ref != element.ref))
    return None


def not_borne_out(scene: Scene, element: LiveElement, before: Snapshot) -> Stop | None:
    """A model has led from the page `before` to this element. A namesake may stand on any page, so more must fit.

    A heading is not enough, and nor is a form: every record's page has the same.
    """
    page, query = scene.snapshot, scene.query
    taught, address = query.element, bind(scene.node.taught.page.url, scene.values)
    url, now = urlsplit(address), urlsplit(page.url)
    moved = page.url != before.url
    signs = (
        bool(taught.sends) and taught.sends == element.sends and steady(page.heading) == steady(query.tree.heading),
        moved and now.path.endswith(url.path) and (now.query, now.fragment) == (url.query, url.fragment),
        same_link(taught, element),
    )
    if any(signs) and (not moved or ids_in(page.url) == ids_in(address)):
        return None
    found = (
        f"{describe_element(element, placed=True)} where a model led, but nothing shows that this is the taught page"
    )
    return Stop("meaning-changed", found, nearest=(element,))
