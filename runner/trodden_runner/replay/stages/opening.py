"""Checks the page that a step has opened. If it is gone, tries the stored URLs, the crowd's, and the site's links."""

from dataclasses import replace

from trodden_runner.ports import Hint
from trodden_runner.repair.strategies.moved_page import SIMILAR, find_page
from trodden_runner.replay.runtime import Runtime
from trodden_runner.replay.state import Located, StepState
from trodden_runner.traffic.guard import Permit
from trodden_taskgraph.contract.stored import contract_of
from trodden_taskgraph.format import gaps
from trodden_taskgraph.format.actions import Open
from trodden_taskgraph.format.base import names_in
from trodden_taskgraph.format.page import PageTree
from trodden_taskgraph.format.site import local_part
from trodden_taskgraph.match.query import bind
from trodden_taskgraph.match.similarity import text_similarity
from trodden_taskgraph.match.vetoes import names_other_action, task_actions
from trodden_taskgraph.page import blockers
from trodden_taskgraph.snapshot import Snapshot
from trodden_taskgraph.stops import Stop
from trodden_taskgraph.text import template
from trodden_taskgraph.text.words import code_words


async def check_opened(runtime: Runtime, state: StepState, action: Open) -> StepState:
    window, node, values = runtime.window, state.node, state.run.values
    if state.step.download or (window.status < 400 and len(node.variants) == 1):
        return state
    if stop := await window.why_no_access(window.page.url):
        raise stop
    tree = bind(node.taught.tree, values)
    for variant in (node.taught, *reversed(node.variants[1:])):
        if variant is not node.taught:
            await window.goto(runtime.url_of(variant.page, values))
            state = state.with_learned(opened=variant).with_run(
                followed_unverified=state.run.followed_unverified or variant.provisional == "led"
            )
        snapshot = await runtime.reader.read_page(notes=True)
        if not blockers.is_missing(snapshot, tree, window.status):
            if stop := blockers.bot_check(snapshot, tree) or blockers.outage(snapshot, tree, window.status):
                raise stop
            return state
    if names_in(action):
        raise Stop("site-refused", "the site has no such page for these values")
    return await _find_moved_page(runtime, state, action, tree)


async def _find_moved_page(runtime: Runtime, state: StepState, action: Open, tree: PageTree) -> StepState:
    site, not_found = runtime.job.site, await runtime.reader.read_page()
    if hints := await runtime.job.hints(state.queued.index):
        await runtime.window.goto(site.url(action.page.replace(url="/"), {}))
        pages = (not_found, await runtime.reader.settle())
        linked = {one.attributes.get("href") for page in pages for one in page.elements}
        for hint in hints:
            if page := await _open_hint(runtime, hint, tree, linked):
                followed_unverified = not hint.vouched and text_similarity(page.heading, tree.heading) < SIMILAR
                state = replace(
                    state, located=Located(source="crowd", hint=hint, followed_unverified=followed_unverified)
                )
                return state.with_learned(moved_to=page).with_run(
                    followed_unverified=state.run.followed_unverified or followed_unverified
                )
    if page := await find_page(runtime.reader, site.url(action.page, {}), not_found, tree):
        return state.with_learned(moved_to=page)
    following = runtime.job.version.body[state.queued.number :]
    if following and following[0].step.target and any(contract_of(node).required for node in following):
        await runtime.window.goto(site.url(action.page.replace(url="/"), {}))
        home = await runtime.reader.settle(lambda: runtime.reader.read_page(notes=True))
        if runtime.window.status < 400:
            return state.with_learned(moved_to=home).with_run(astray=True)
    raise Stop("target-gone", "the site has no such page, and no link to one like it")


async def _open_hint(runtime: Runtime, hint: Hint, tree: PageTree, linked: set[str | None]) -> Snapshot | None:
    """Opening a URL can change data, so the crowd's is opened only if the site itself links to it."""
    page = hint.variant.page
    if gaps.has_gaps(page):  # it came without its words, so it is the site's one link of that shape
        fitting = [one for one in linked if one and one.count("/") == page.url.count("/") and gaps.fits(page.url, one)]
        page = page.replace(url=template.escape(fitting[0])) if len(fitting) == 1 else page
    url = runtime.job.site.url(page, {})
    if gaps.has_gaps(page) or names_other_action(code_words(page.url), task_actions(runtime.job.version)):
        return None
    if not (hint.vouched or local_part(url) in linked):
        return None
    runtime.guard.grant(Permit(strict=True, same_site=True))
    await runtime.window.goto(url)
    snapshot = await runtime.reader.settle(lambda: runtime.reader.read_page(notes=True))
    if blockers.is_missing(snapshot, tree, runtime.window.status):
        runtime.failed_hints.append(hint.id)
        return None
    return snapshot
