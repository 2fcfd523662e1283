"""Dismisses an overlay by its least committing choice."""

from contextlib import suppress

from trodden_runner.browser.errors import Stale
from trodden_runner.repair.harmless import label_of
from trodden_runner.repair.proposals import PageChanged, Proposal
from trodden_runner.repair.search import Search
from trodden_taskgraph.language import concepts, mentions, place_in, says
from trodden_taskgraph.match.query import PRESSED
from trodden_taskgraph.snapshot import LiveElement
from trodden_taskgraph.stops import Stop

CROSSES = frozenset("×✕✖✗╳xX")


def _commitment(control: LiveElement) -> int | None:
    """How much pressing the control agrees to, lower being less. None if it does not close an overlay."""
    label = "close" if control.title in CROSSES else label_of(control)
    ways = mentions(label, "dismiss")
    refuses = mentions(label, "negation") or says(label, "restrict")
    if not ways or (concepts(label, "dangerous") - {"@reject"} and not refuses):
        return None
    return place_in("dismiss", ways[0])


async def dismiss(search: Search, layer: int, target: LiveElement | None = None) -> bool:
    controls = [
        one for one in search.untried("click", search.snapshot.elements)
        if one.role in PRESSED and one.shown and not one.posts
        and (target is None or not one.layer or one.layer != target.layer)
    ]  # fmt: skip
    # A backdrop and its dialog are often two boxes, and a cover need not be fixed at all.
    pools = (
        [one for one in controls if one.layer == layer],
        [one for one in controls if one.clear and (one.layer or one.title not in search.query.tree.others)],
    )
    for pool in pools:
        ways = sorted(((cost, n) for n, one in enumerate(pool) if (cost := _commitment(one)) is not None))
        if ways:
            way = pool[ways[0][1]]
            _refuse_terms(search, way.layer or layer)
            return await search.move("click", way)
    _refuse_terms(search, layer)
    return search.once("escape") and await search.move("escape")


async def close_pop_up(search: Search, target: LiveElement) -> bool:
    """Closes what the last field has left open. Escape might take that field's value back, or close its dialog."""
    if not search.filled or not search.once(f"pop-up {target.ref}"):
        return False
    await search.reader.call(search.reader.frame_of(target), "pressOutside")
    await search.settle()
    return True


def _refuse_terms(search: Search, layer: int) -> None:
    lines = [note.text for note in search.snapshot.notes if note.layer == layer]
    terms = [line for line in lines if mentions(line, "charge")]
    if terms and not any(mentions(line, "consent") for line in lines):
        raise Stop("new-input-or-terms", f"a notice says '{terms[0]}'")


async def in_place_of_page(search: Search) -> Proposal:
    """Some pages show nothing until their dialog is answered."""
    if search.query.element.region == "dialog":
        return None
    layers = [one.layer for one in search.snapshot.elements if one.shown and one.region == "dialog" and one.layer]
    if layers and search.once(f"dialog {layers[-1]}") and await dismiss(search, layers[-1]):
        return PageChanged()
    return None


async def clear_way_to(search: Search, element: LiveElement) -> None:
    """Closes whatever floats over the element."""
    with suppress(Stale):
        if (reach := await search.reader.reach(element)).floats and not reach.clear:
            await dismiss(search, reach.layer, element)


async def click_through(search: Search, element: LiveElement) -> bool:
    await clear_way_to(search, element)
    return await search.move("click", element, row=())
