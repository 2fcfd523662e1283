"""The first stage: finds the step's target, and notes who is responsible for the way to it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from trodden_runner.repair.finder import find_target
from trodden_runner.repair.proposals import Found, Later, NoRows, Route, Skip
from trodden_runner.repair.search import Rehearse, Search
from trodden_runner.repair.view import PageView
from trodden_runner.replay.plugin import Plugin
from trodden_runner.replay.runtime import Runtime
from trodden_runner.replay.stages.files import keep_download, wanted_file
from trodden_runner.replay.stages.namesakes import check_other_pages, is_same_row
from trodden_runner.replay.stages.reading import with_no_rows
from trodden_runner.replay.state import Located, StepState
from trodden_runner.traffic.guard import Permit
from trodden_taskgraph.format.actions import INPUTS, Fill
from trodden_taskgraph.format.base import names_in
from trodden_taskgraph.format.describe import describe_element
from trodden_taskgraph.format.site import origin_of
from trodden_taskgraph.format.version import StepNode
from trodden_taskgraph.match.relocate import Match
from trodden_taskgraph.page import outcome
from trodden_taskgraph.snapshot import LiveElement
from trodden_taskgraph.stops import Stop


def start_search(
    runtime: Runtime,
    plugins: Sequence[Plugin],
    state: StepState,
    upcoming: Sequence[tuple[int, StepNode]],
    rehearse: Rehearse,
) -> Search:
    """One search serves all the attempts at a step, since the moves that it has made stay made."""
    job, run = runtime.job, state.run
    actions = [entry.queued.node.step.action for entry in run.entries]
    return Search(
        PageView(state.node, run.values, upcoming, run.record_picked),
        runtime.reader,
        runtime.actor,
        runtime.guard,
        filled=[entry.entered.field for entry in run.entries if entry.entered],
        typed={action.value for action in actions if isinstance(action, Fill)},
        form_field=_last_field_of_form(state),
        shared=partial(job.shared_variants, state.step),
        hints=partial(job.hints, state.queued.index),
        adviser=runtime.adviser,
        rehearse=rehearse,
        follows_click=run.revealing_click,
        repeats_target=any(
            one.entered and one.queued.node.step.target == state.step.target for one in run.entries[-1:]
        ),
        astray=run.astray,
        way=run.ways.get(state.queued),
        unpruned=any(plugin.needs_whole_page(state.node) for plugin in plugins),
    )


async def skip_if_needless(runtime: Runtime, state: StepState, search: Search | None) -> StepState | None:
    """Skips a download that is there already, and a blank value for which the page has no field."""
    step, values = state.step, state.run.values
    if (
        step.download
        and step.effect != "commit"
        and (file := runtime.job.downloads.fetched(wanted_file(runtime, state)))
    ):
        return keep_download(state, file).ended("skipped", f"it is there already: {file.path}")
    names = names_in(step.action)
    if not (search and not search.way and isinstance(step.action, INPUTS) and names) or any(
        values.get(name, "?").strip() for name in names
    ):
        return None
    if step.action.do == "tick" and search.query.element.role == "radio":
        return state.ended("skipped", "its value is blank")
    await search.read_page()
    if search.find_stored() or isinstance(search.match(), Match):
        return None
    return state.ended("skipped", "its value is blank, and the page does not ask for it")


async def locate(runtime: Runtime, plugins: Sequence[Plugin], last: StepState, search: Search | None) -> StepState:
    """`last` is the step as its previous attempt left it, if there was one."""
    state = last.next_attempt()
    if search is None:
        runtime.guard.grant(Permit())
        return state
    runtime.guard.end_step()
    search.reads_everything |= last.ending == "read-whole-page"
    result = state.help.target or await _find(runtime, plugins, state, search)
    state = replace(
        state, page=search.page, located=Located(moves=tuple(search.moves), url=search.start_url, way=search.way)
    )

    if isinstance(result, Route):
        return replace(state, ending="rehearsed", route=result)
    if isinstance(result, Later):
        return replace(state, ending="later", first=result.first)
    if isinstance(result, NoRows):
        return with_no_rows(state).ended("done", result.reason)
    if isinstance(result, Skip):
        state = replace(state, located=replace(state.located, absent=not state.step.optional))
        return _credit(state).ended("skipped", result.reason)

    _check_site(runtime, state, result.element)
    for plugin in plugins:
        await plugin.check_target(search.page)
    change = search.change.level if search.change and result.variant else "significant"
    state = replace(state, located=replace(state.located, found=result, change=change), reason=result.reason)
    is_translated = result.variant.translated if result.variant else search.page.translated
    state = _credit(state).with_run(astray=False, translated=state.run.translated or is_translated)
    if result.variant is None or state.located.source == "person":
        capture = await runtime.reader.capture(search.snapshot, result.element)
        state = replace(state, located=replace(state.located, capture=capture))
    return state


async def _find(
    runtime: Runtime, plugins: Sequence[Plugin], state: StepState, search: Search
) -> Found | Skip | Later | Route:
    explain = partial(_explain_absence, plugins, state, search)
    result = await find_target(search, explain)
    if not isinstance(result, Found) or not await check_other_pages(runtime, state, search, result.element):
        return result
    search.forget_moves()
    again = await find_target(search, explain)
    if isinstance(again, Found) and not is_same_row(again.element, result.element):
        raise Stop("ambiguous", "another row than before, after looking through the list's other pages")
    return again


def _last_field_of_form(state: StepState) -> LiveElement | None:
    """The last field that was filled, if it was in the target's form when the task was taught and still is."""
    form = {(peer.role, peer.title) for peer in state.node.taught.tree.form}
    for entry in [one for one in state.run.entries if not one.moved][-1:]:
        if (was := entry.queued.node.taught.target) and entry.entered and (was.element.role, was.element.title) in form:
            return entry.entered.field
    return None


def _explain_absence(plugins: Sequence[Plugin], state: StepState, search: Search) -> Stop | None:
    """A cause of the target's absence that no repair could mend, such as the site's refusal of the last form."""
    run = state.run
    # A page's script may start its request only after the click has returned.
    if not search.moves and not search.tried and (stop := run.held_back()):
        return Stop(stop.kind, f"that the step before made {stop.found}")
    if run.before_send and (said := outcome.new_error(run.before_send, search.snapshot, run.values.values())):
        return Stop("site-refused", f"the page says '{said}'")
    return next(filter(None, (plugin.explain_absence(state.queued, search) for plugin in plugins)), None)


def _check_site(runtime: Runtime, state: StepState, element: LiveElement) -> None:
    url = runtime.reader.url_of(element)
    if state.step.effect != "read" and not runtime.job.site.slot_of(url):
        found = f"{describe_element(element)} on {origin_of(url) or url}, a site that the task does not use"
        raise Stop("meaning-changed", found)


def _credit(state: StepState) -> StepState:
    """Notes whose repair was followed."""
    located = state.located
    if proposal := located.found or located.way:
        located = replace(located, source=proposal.source, hint=proposal.hint)
    if state.help.accepted:
        located = replace(located, source="person")
    was_led = any(one.provisional == "led" for one in state.followed)
    return replace(state, located=located).with_run(followed_unverified=state.run.followed_unverified or was_led)
