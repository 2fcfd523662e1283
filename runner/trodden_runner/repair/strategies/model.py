"""Asks a language model. It may be wrong every time, so the site itself must confirm each answer.

Where the site could not confirm it in time, as with a commit, the answer is only suggested to a person.
"""

from urllib.parse import urlsplit

from trodden_runner.repair import vetting
from trodden_runner.repair.harmless import leaves_page
from trodden_runner.repair.proposals import Found, PageChanged, Proposal
from trodden_runner.repair.search import Search
from trodden_runner.traffic.guard import Permit
from trodden_taskgraph.format.base import names_in
from trodden_taskgraph.format.describe import describe_element
from trodden_taskgraph.format.page import Element
from trodden_taskgraph.format.site import ids_in
from trodden_taskgraph.match.justification import SAME_WORDS
from trodden_taskgraph.match.query import PRESSED, bind
from trodden_taskgraph.match.rows import in_row
from trodden_taskgraph.match.similarity import label_similarity
from trodden_taskgraph.match.vetoes import same_link, veto
from trodden_taskgraph.snapshot import LiveElement, Snapshot
from trodden_taskgraph.stops import LOST, Stop

UNSURE = 0.5  # a match of lower confidence is as likely wrong as right
MOST_QUESTIONS = 4  # for one step: three moves, and the target


async def second_opinion(search: Search, found: Found) -> None:
    """Asks about a match that the rules were not sure of. The model can only stop the step."""
    element = found.element
    unsure = (found.on_probation or found.confidence < UNSURE) and not (found.variant or found.source != "local")
    if not (search.adviser and unsure) or label_similarity(search.query.element, element) >= SAME_WORDS:
        return
    if not search.once(f"second opinion {element.ref}"):
        return
    from trodden_runner.llm.advice import judge

    heading = search.snapshot.heading
    advice = await search.adviser.ask(
        search.page.values, lambda asker: judge(asker, search.node, search.query, heading, element)
    )
    if advice and advice.verdict != "same":
        doubt = f"{describe_element(element)}, which the model takes for something else ({advice.reason})"
        raise Stop("meaning-changed", doubt, nearest=(element,))


def _can_be_confirmed(search: Search, element: LiveElement) -> bool:
    step, query = search.step, search.query
    later = [node.step for _, node in search.page.upcoming]
    if step.effect == "commit" or query.need == "read" or names_in(step.action) & search.guard.secrets.names:
        return False
    if step.request:  # a log-in or a search, which may send only its taught request
        return vetting.is_recognizable(step.request) and vetting.submits_the_same(search, element)
    if step.effect == "input":  # only a search field, and only if its `name` is unchanged
        name, sender = query.element.attributes.get("name"), next((one for one in later if one.effect != "input"), None)
        same_field = bool(name) and name == element.attributes.get("name") and query.need == "type"
        return same_field and sender is not None and sender.effect == "session"
    leads_on = query.need == "press" and not step.download and bool(later) and later[0].target is not None
    own_row = bool(query.row or query.named)
    return (
        leads_on and (own_row or not _one_of_many(search, element)) and vetting.leads_safely(search, element, own_row)
    )


def _one_of_many(search: Search, element: LiveElement) -> bool:
    """Whether it links into a folder that the taught link or others do too, as /accounts/savings does."""
    taught = search.query.element

    def folder(one: Element) -> str:
        return urlsplit(one.attributes.get("href", "")).path.rstrip("/").rpartition("/")[0]

    others = (one for one in (taught, *search.snapshot.elements) if not same_link(one, element))
    return bool(folder(element)) and not same_link(taught, element) and folder(element) in map(folder, others)


def _may_press(search: Search, element: LiveElement) -> bool:
    own_row = bool(search.query.row) and in_row(search.query, element)
    stays = not (search.filled and leaves_page(element, search.snapshot.url))
    return stays and vetting.leads_safely(search, element, own_row)


def _tried_key(element: LiveElement) -> str:
    """Identifies the element across page loads, which its ref does not."""
    return f"advised {element.role} {element.title} {element.attributes.get('href')}"


async def regenerate(search: Search, stop: Stop) -> Proposal:
    """Asks where the target has gone. A suggestion that cannot be followed is added to the pending `stop`."""
    if not search.adviser or stop.kind not in LOST or stop.about_values or search.obstacle:
        return None
    if (asked := search.questions) >= MOST_QUESTIONS:
        return None
    from trodden_runner.llm import advice as model

    search.questions, page, query = asked + 1, search.snapshot, search.query
    fitting = [one for one in search.candidates() if query.fits(one) and not one.disabled]
    pressable = [one for one in page.elements if one.shown and one.role in PRESSED and one.title]
    ways = [one for one in search.untried("click", pressable) if _tried_key(one) not in search.tried]
    refs, following = {one.ref for one in (*fitting, *ways)}, [node for _, node in search.page.upcoming]
    among = [one for one in page.elements if one.ref in refs]
    if not among:
        return None
    advice = await search.adviser.ask(
        search.page.values, lambda asker: model.regenerate(asker, search.node, query, following, page, among)
    )
    if advice is None or (element := advice.element) is None:
        stop.found += "; the model finds no such element either" * bool(advice)
        return None
    if advice.verdict == "behind":
        if element not in ways or not _may_press(search, element):
            return None
        search.tried.add(_tried_key(element))
        made = await search.move(
            "click", element, permit=Permit(strict=True, same_site=True), row=None if query.row else ()
        )
        search.model_led_from = search.model_led_from or (page if made else None)
        return PageChanged() if made else None
    if element not in fitting or veto(query, element):
        return None
    if stop.kind != "ambiguous" and _can_be_confirmed(search, element):
        search.model_led_from = search.model_led_from or page
        return Found(element, f"the model says: {advice.reason}", None, 0.0, source="model", unverified=True)
    stop.found += f"; the model suggests {describe_element(element, placed=True)}, which a person must confirm"
    stop.nearest = (element, *(one for one in stop.nearest if one.ref != element.ref))
    return None


def check_arrival(search: Search, element: LiveElement, before: Snapshot) -> Stop | None:
    """Stops unless the page that a model led to, from the page `before`, is the taught one.

    An element of the same name may stand on any page, and every record's page has the same heading and form.
    """
    page, query = search.snapshot, search.query
    taught, address = query.element, bind(search.node.taught.page.url, search.page.values)
    url, now = urlsplit(address), urlsplit(page.url)
    moved = page.url != before.url
    signs = (
        bool(taught.sends) and taught.sends == element.sends and search.page.has_taught_heading,
        moved and now.path.endswith(url.path) and (now.query, now.fragment) == (url.query, url.fragment),
        same_link(taught, element),
    )
    if any(signs) and (not moved or ids_in(page.url) == ids_in(address)):
        return None
    found = (
        f"{describe_element(element, placed=True)} where a model led, but nothing shows that this is the taught page"
    )
    return Stop("meaning-changed", found, nearest=(element,))
