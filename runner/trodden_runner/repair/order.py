"""Steps that a site has dropped, or has put in another order."""

from itertools import takewhile

from trodden_runner.repair.scene import Later, Result, Scene, Skip
from trodden_taskgraph.format.actions import INPUTS, Fill
from trodden_taskgraph.format.base import names_in
from trodden_taskgraph.format.version import StepNode
from trodden_taskgraph.match.likeness import text_similarity
from trodden_taskgraph.match.query import bind
from trodden_taskgraph.page.diff import namesakes
from trodden_taskgraph.text.words import ideas, means_continue, steady

LOOKAHEAD = 12


async def dropped(scene: Scene) -> Result:
    """A step that only led to the next one is not missed when the next one is already there."""
    step, taught = scene.step, scene.node.taught
    if not scene.upcoming or not step.target or (scene.miss and scene.miss.kind != "target-gone"):
        return None
    if isinstance(step.action, Fill):
        repeats = ideas(step.target.name) & {"@repeat", "@submit"} and step.action.value in scene.typed
        return Skip("the site no longer asks for it twice") if repeats else None
    following = scene.upcoming[0][1]
    turns_page = means_continue(step.target.name) and isinstance(following.step.action, INPUTS)
    leads = step.effect == "read" and step.action.do in ("click", "hover") and taught.reveals
    # Under the page's own heading there is nothing to choose from, even if that is a record's name.
    meaning = step.target.replace(under="") if step.target.under == taught.tree.heading else step.target
    chooses = meaning.row or names_in(meaning) or scene.query.element.role == "option"
    # An unnamed toggle is not looked for: what it showed is, by the next step.
    toggles = leads and not step.target.name and following.step.target is not None
    hidden = toggles and namesakes(scene.query_for(following.taught, following.step), scene.snapshot.elements)
    if chooses or not (leads or turns_page) or not (hidden or scene.offers(following)):
        return None
    # A link or a tab chose what the next step acts on, so the page must be the one that it led to.
    chose = scene.query.element.role == "tab" or following.taught.page != taught.page
    if chose and not turns_page and not _is_page_of(scene, following.taught.tree.heading):
        return None
    return Skip("the next step's target is there without it")


def _is_page_of(scene: Scene, heading: str) -> bool:
    taught, now = bind(heading, scene.values), scene.snapshot.heading
    return steady(taught) == steady(now) or text_similarity(taught, now) >= 0.6


async def reordered(scene: Scene) -> Result:
    """A field may have moved to a later page of its form; the fields that this page does have come first."""
    return next(
        (Later(index) for index, node in _rest_of_form(scene) if node.step.effect == "input" and scene.offers(node)),
        None,
    )


async def turned_earlier(scene: Scene) -> Result:
    """Then comes the task's own step to the form's next page."""
    turns = [(index, node) for index, node in _rest_of_form(scene) if node.step.effect == "read"]
    return next((Later(index) for index, node in turns[:1] if scene.offers(node)), None)


def _rest_of_form(scene: Scene) -> list[tuple[int, StepNode]]:
    def belongs(entry: tuple[int, StepNode]) -> bool:
        step = entry[1].step
        turns_page = step.target is not None and means_continue(step.target.name) and step.effect == "read"
        return turns_page or (isinstance(step.action, INPUTS) and step.effect == "input")

    return list(takewhile(belongs, scene.upcoming[:LOOKAHEAD])) if isinstance(scene.step.action, INPUTS) else []
