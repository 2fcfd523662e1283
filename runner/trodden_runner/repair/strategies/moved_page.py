"""Finds a page that has moved, by the site's own links."""

from urllib.parse import urlsplit

from trodden_runner.browser.reader import PageReader
from trodden_runner.repair.harmless import is_harmless
from trodden_runner.repair.proposals import PageChanged, Proposal
from trodden_runner.repair.search import Search
from trodden_taskgraph.format.gaps import UNKNOWN
from trodden_taskgraph.format.page import PageTree
from trodden_taskgraph.format.site import origin_of
from trodden_taskgraph.language import concepts, contrast
from trodden_taskgraph.match.similarity import text_similarity
from trodden_taskgraph.page.blockers import is_missing
from trodden_taskgraph.snapshot import LiveElement, Snapshot
from trodden_taskgraph.text.words import code_words

MOST_LINKS = 3
SIMILAR = 0.6  # how alike a link or a heading must be to the taught heading


def _last_words(url: str) -> str:
    return code_words(urlsplit(url).path.rstrip("/").rpartition("/")[2])


def _is_taught_page(page: Snapshot, url: str, taught: PageTree) -> bool:
    """A shared task has no heading to go by, so the end of the page's old address stands in for it."""
    if UNKNOWN not in taught.heading:
        return text_similarity(page.heading, taught.heading) >= SIMILAR
    return any(text_similarity(text, _last_words(url)) >= SIMILAR for text in (page.heading, _last_words(page.url)))


def _likely_links(snapshot: Snapshot, url: str, taught: PageTree) -> list[LiveElement]:
    last = _last_words(url)
    about = f"{taught.heading} {last}"

    def likelihood(link: LiveElement) -> float:
        texts = (link.title, _last_words(link.attributes["href"]))
        return max(text_similarity(text, name) for text in texts for name in (taught.heading, last))

    links = [one for one in snapshot.elements if one.shown and one.attributes.get("href", "").startswith("/")]
    # A notice that the page has moved usually has one link of its own.
    own = [one for one in links if one.region in ("", "main") and one.attributes["href"] != "/"]
    likely = [one for one in links if likelihood(one) >= SIMILAR] or (own if len(own) == 1 else [])
    safe = [
        one
        for one in likely
        if (is_harmless(one) or concepts(one.title, "dangerous") <= concepts(about, "dangerous"))
        and not contrast(one.title, about)
    ]
    return sorted(safe, key=likelihood, reverse=True)[:MOST_LINKS]


async def find_page(reader: PageReader, url: str, snapshot: Snapshot, taught: PageTree) -> Snapshot | None:
    """Leaves the browser on the page that has the taught one's heading, if a link leads to one."""
    window, root = reader.window, origin_of(url)
    for start in (None, f"{root}/"):
        if start:
            await window.goto(start)
            snapshot = await reader.settle()
        for link in _likely_links(snapshot, url, taught):
            await window.goto(root + link.attributes["href"])
            page = await reader.settle(lambda: reader.read_page(notes=True))
            if not is_missing(page, taught, window.status) and _is_taught_page(page, url, taught):
                return page
    return None


async def follow_notice(search: Search) -> Proposal:
    """Follows the link on a page that says where the old page went."""
    snapshot, tree = search.snapshot, search.query.tree
    if is_missing(snapshot, tree, search.reader.window.status):
        for link in search.untried("click", _likely_links(snapshot, snapshot.url, tree))[:1]:
            return PageChanged() if await search.move("click", link) else None
    return None
