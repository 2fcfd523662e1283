"""Steps that a site has dropped, or has put in another order."""

from itertools import takewhile

from trodden_runner.repair.proposals import Later, Proposal, Skip
from trodden_runner.repair.search import Search
from trodden_taskgraph.format.actions import INPUTS, Fill
from trodden_taskgraph.format.base import names_in
from trodden_taskgraph.format.version import StepNode
from trodden_taskgraph.language import ideas, means_continue
from trodden_taskgraph.match.query import bind
from trodden_taskgraph.match.similarity import text_similarity
from trodden_taskgraph.page.diff import diff, same_name_elements
from trodden_taskgraph.text.words import steady

LOOKAHEAD = 12


async def dropped(search: Search) -> Proposal:
    """Skips a step that only led to the next one, if the next step's target is already on the page."""
    step, taught = search.step, search.node.taught
    if not search.page.upcoming or not step.target or (search.miss and search.miss.kind != "target-gone"):
        return None
    if isinstance(step.action, Fill):
        repeats = ideas(step.target.name) & {"@repeat", "@submit"} and step.action.value in search.typed
        return Skip("the site no longer asks for it twice") if repeats else None
    following = search.page.upcoming[0][1]
    turns_page = means_continue(step.target.name) and isinstance(following.step.action, INPUTS)
    leads = step.effect == "read" and step.action.do in ("click", "hover") and taught.reveals
    # Under the page's own heading there is nothing to choose from, even if that is a record's name.
    meaning = step.target.replace(under="") if step.target.under == taught.tree.heading else step.target
    chooses = meaning.row or names_in(meaning) or search.query.element.role == "option"
    # An unnamed toggle is not looked for: what it showed is, by the next step.
    toggles = leads and not step.target.name and following.step.target is not None
    hidden = toggles and same_name_elements(
        search.page.query_for(following.taught, following.step), search.snapshot.elements
    )
    if chooses or not (leads or turns_page) or not (hidden or search.offers(following)):
        return None
    # A link or a tab chose what the next step acts on, so the page must be the one that it led to.
    chose = search.query.element.role == "tab" or following.taught.page != taught.page
    if chose and not turns_page and not _is_page_of(search, following.taught.tree.heading):
        return None
    return Skip("the next step's target is there without it")


async def as_rehearsed(search: Search) -> Proposal:
    """Postpones or skips the step, as an earlier rehearsal did, if a step that came before it then can be begun."""
    routes = {one.route for one in search.node.variants if one.rehearsed}
    if "later" in routes:
        inputs = ((index, node) for index, node in _rest_of_form(search) if node.step.effect == "input")
        return next((Later(index) for index, node in inputs if _is_there(search, node)), None)
    for _, node in search.page.upcoming[:LOOKAHEAD] if "skip" in routes else ():
        moves = (one.moves[0] for one in node.variants if one.rehearsed and one.moves)
        if _is_there(search, node) or any(
            one.target and search.find_other_element(one.target.element, one.row) for one in moves
        ):
            return Skip("the site no longer has this step")
        if all(one.route != "skip" for one in node.variants):
            break
    return None


def _is_there(search: Search, node: StepNode) -> bool:
    queries = (search.page.query_for(one, node.step) for one in node.variants if node.step.target)
    return any(diff(query, search.snapshot).element for query in queries)


def _is_page_of(search: Search, heading: str) -> bool:
    taught, now = bind(heading, search.page.values), search.snapshot.heading
    return steady(taught) == steady(now) or text_similarity(taught, now) >= 0.6


async def reordered(search: Search) -> Proposal:
    """A field may have moved to a later page of its form; the fields that this page does have come first."""
    return next(
        (Later(index) for index, node in _rest_of_form(search) if node.step.effect == "input" and search.offers(node)),
        None,
    )


async def next_page_first(search: Search) -> Proposal:
    """If this page has none of the remaining fields, the task's own step to the form's next page comes first."""
    turns = [(index, node) for index, node in _rest_of_form(search) if node.step.effect == "read"]
    return next((Later(index) for index, node in turns[:1] if search.offers(node)), None)


def _rest_of_form(search: Search) -> list[tuple[int, StepNode]]:
    def belongs(entry: tuple[int, StepNode]) -> bool:
        step = entry[1].step
        turns_page = step.target is not None and means_continue(step.target.name) and step.effect == "read"
        return turns_page or (isinstance(step.action, INPUTS) and step.effect == "input")

    return list(takewhile(belongs, search.page.upcoming[:LOOKAHEAD])) if isinstance(search.step.action, INPUTS) else []
