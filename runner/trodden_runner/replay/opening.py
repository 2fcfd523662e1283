"""Opens a step's address, or finds where that page has gone."""

from trodden_runner.ports import Hint
from trodden_runner.repair.address import AKIN, find_page
from trodden_runner.repair.vetting import speaks_of_more
from trodden_runner.replay.context import Context, Way
from trodden_runner.traffic.guard import Permit
from trodden_taskgraph.format import gaps
from trodden_taskgraph.format.actions import Open
from trodden_taskgraph.format.base import names_in
from trodden_taskgraph.format.page import PageTree
from trodden_taskgraph.format.site import local_part
from trodden_taskgraph.match.likeness import text_similarity
from trodden_taskgraph.match.query import bind
from trodden_taskgraph.match.vetoes import FINAL
from trodden_taskgraph.page import blockers
from trodden_taskgraph.stops import Stop
from trodden_taskgraph.text.words import code_words, ideas


async def open_page(context: Context, way: Way, action: Open) -> None:
    window, site, step = context.window, context.job.site, way.node.step
    if not window.has_tab(step.tab):
        await window.new_tab(step.tab)
    tree = bind(way.node.taught.tree, context.values)
    for variant in (way.node.taught.replace(page=action.page), *reversed(way.node.variants[1:])):
        url = site.url(variant.page, context.with_secrets)
        context.secrets.check_address(names_in(variant.page), url)
        await window.goto(url)
        way.opened = variant
        context.led |= variant.provisional == "led"
        if step.download:
            return
        if window.status < 400 and len(way.node.variants) == 1:
            return
        snapshot = await context.reader.read_page(notes=True)
        if not blockers.is_missing(snapshot, tree, window.status):
            if stop := blockers.bot_check(snapshot, tree) or blockers.outage(snapshot, tree, window.status):
                raise stop
            return
    await _recover(context, way, action, tree)


async def _recover(context: Context, way: Way, action: Open, tree: PageTree) -> None:
    """The browser is on a page that says there is no such page."""
    if names_in(action):
        raise Stop("site-refused", "the site has no such page for these values")
    url, missing = context.job.site.url(action.page, {}), await context.reader.read_page()
    if hints := await context.job.hints(way.index):
        await context.window.goto(context.job.site.url(action.page.replace(url="/"), {}))
        pages = (missing, await context.reader.settle())
        linked = {one.attributes.get("href") for page in pages for one in page.elements}
        for hint in hints:
            if await _try_hint(context, way, hint, tree, linked):
                return
    way.address = await find_page(context.reader, url, missing, tree)
    if way.address is None:
        raise Stop("target-gone", "the site has no such page, and no link to one like it")


async def _try_hint(context: Context, way: Way, hint: Hint, tree: PageTree, linked: set[str | None]) -> bool:
    """An address can be a deed in itself, so a stranger's is opened only if the site itself links to it."""
    page, version = hint.variant.page, context.job.version
    url = context.job.site.url(page, {})
    about = ideas(" ".join(f"{node.taught.tree.heading} {code_words(node.taught.page.url)}" for node in version.body))
    if gaps.has_gaps(page) or speaks_of_more(code_words(page.url), about - FINAL):
        return False
    if not (hint.vouched or local_part(url) in linked):
        return False
    context.guard.permit = Permit(wary=True, stays=True)
    await context.window.goto(url)
    snapshot = await context.reader.settle(lambda: context.reader.read_page(notes=True))
    if blockers.is_missing(snapshot, tree, context.window.status):
        way.astray.append(hint.id)
        return False
    way.address, way.hint, way.source = snapshot, hint, "crowd"
    way.led = not hint.vouched and text_similarity(snapshot.heading, tree.heading) < AKIN
    context.led |= way.led
    return True
