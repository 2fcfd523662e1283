"""A language model's proposals. It may be wrong every time, so it only says what is tried, or offered, first."""

from collections.abc import Sequence

from trodden_runner.repair.acceptance import contradiction
from trodden_runner.repair.adviser import Adviser
from trodden_runner.repair.search import Search
from trodden_runner.repair.view import PageView
from trodden_taskgraph.format.describe import describe_element
from trodden_taskgraph.match.relocate import rank
from trodden_taskgraph.snapshot import LiveElement
from trodden_taskgraph.stops import LOST, Stop

SHORTLIST = 12


async def choose(adviser: Adviser, page: PageView, among: Sequence[LiveElement], way: bool) -> LiveElement | None:
    """The control that the model takes for the step's target or, with `way`, for the way to it."""
    from trodden_runner.llm import advice

    return await adviser.ask(page.values, lambda asker: advice.choose(asker, page.node, page.query, among, way))


async def suggest(search: Search, stop: Stop) -> None:
    """Adds the model's pick to a stop. Nothing could confirm it, so a person must."""
    if not search.adviser or stop.kind not in LOST or stop.about_values or search.obstacle:
        return
    fitting = (one for one in search.candidates() if search.query.fits(one) and not one.disabled)
    ranked = rank(search.query.element, [one for one in fitting if not contradiction(search.page, one)])
    among = [one.element for one in ranked[:SHORTLIST]]
    if among and (element := await choose(search.adviser, search.page, among, way=False)):
        stop.found += f"; the model suggests {describe_element(element, placed=True)}, which a person must confirm"
        stop.nearest = (element, *(one for one in stop.nearest if one.ref != element.ref))
