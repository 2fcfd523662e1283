"""Before a form is sent: its fields must still hold their values, and it must ask for nothing new."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from trodden_runner.browser.errors import Stale
from trodden_runner.engine.command import Command
from trodden_runner.repair.view import PageView
from trodden_runner.replay.plugin import Plugin
from trodden_runner.replay.runtime import Runtime
from trodden_runner.replay.state import FormEntry, RunState, StepState
from trodden_runner.traffic.guard import Permit
from trodden_taskgraph.contract.stored import contract_of
from trodden_taskgraph.format import gaps
from trodden_taskgraph.format.actions import Fill
from trodden_taskgraph.format.base import names_in
from trodden_taskgraph.format.describe import describe_element
from trodden_taskgraph.language import means_continue
from trodden_taskgraph.match.justification import MatchContext
from trodden_taskgraph.match.query import Query
from trodden_taskgraph.match.rows import folded
from trodden_taskgraph.page.form_changes import missing_input, numbered_lines, unapproved_change
from trodden_taskgraph.snapshot import LiveElement, Snapshot
from trodden_taskgraph.stops import Stop
from trodden_taskgraph.text import template
from trodden_taskgraph.text.words import words
from trodden_taskgraph.values.fields import holds_value, squeezed


def check_form(
    runtime: Runtime,
    run: RunState,
    page: PageView,
    target: LiveElement,
    snapshot: Snapshot,
    plugins: Sequence[Plugin],
    presets_checked: bool = False,
) -> Stop | None:
    """Why pressing the target must not send its form, if there is a reason."""
    step = page.step
    commits = step.effect == "commit"
    sends = step.action.do in ("click", "press") and (target.submits or means_continue(target.title) or step.request)
    if not (commits or sends):
        return None
    filled, stop = _read_back(run.entries, snapshot)
    filled.add(target.ref)
    if stop := stop or next(filter(None, (plugin.check_form(page, target, filled) for plugin in plugins)), None):
        return stop
    if commits and (stop := _another_record(runtime, page, snapshot)):
        return stop
    leads_to_commit = step.effect == "read" and any(node.step.effect == "commit" for _, node in page.upcoming)
    # Labels that cannot be read say nothing about presets, so a rehearsal has checked those in the request.
    settled = {*filled, *run.accepted_presets, *(one.ref for one in snapshot.elements if presets_checked)}
    rehearsed = (one for one in page.node.variants if one.rehearsed and one.translated)
    for variant in (*page.node.approved, *rehearsed):
        query, contract = page.query_for(variant), contract_of(page.node)
        stop = missing_input(query, snapshot, target, filled)
        if not stop and (commits or leads_to_commit):
            translated = run.translated or MatchContext(query, snapshot).translated
            how = translated, runtime.job.any_text, len(contract.prose)
            if stop := unapproved_change(query, snapshot, target, settled, *how):
                # The change may be something that was approved on another page of the task.
                stop = unapproved_change(query.knowing(_other_pages(runtime, page)), snapshot, target, settled, *how)
            if commits and translated and not (variant.approved or contract.partial or runtime.job.any_text):
                stop = stop or _new_number(snapshot, target, contract.numbered)
        if not stop:
            break
    return stop


def _another_record(runtime: Runtime, page: PageView, snapshot: Snapshot) -> Stop | None:
    """The taught heading named the picked record, as 'Order {item}' does. Now it names one that is not this run's."""
    heading = page.node.taught.tree.heading
    picks = {name for node in runtime.job.version.body for name in names_in(node.step.target)}
    names = [name for name in template.names(heading) if name in picks and page.values.get(name)]
    if not names or snapshot.busy or gaps.has_gaps(heading):
        return None
    frame = {word for literal, _ in template.parts(heading) for word in words(literal)}
    texts = (
        snapshot.heading,
        snapshot.title,
        *(one.text for one in snapshot.notes),
        *(one.value for one in snapshot.elements),
    )
    shown = squeezed(" ".join(texts))
    if (
        frame < set(words(snapshot.heading))
        and frame
        and not any(squeezed(page.values[name])[:20] in shown for name in names)
    ):
        return Stop(
            "meaning-changed", f"the page is headed '{snapshot.heading}', which is not the record that was picked"
        )
    return None


def _new_number(snapshot: Snapshot, target: LiveElement, taught: int) -> Stop | None:
    """Words of another language cannot be read, and neither can its currency, but a price always has a number."""
    lines = numbered_lines(snapshot, target)
    return Stop("new-input-or-terms", f"the page now says '{lines[-1].text}'") if len(lines) > taught else None


async def retype(runtime: Runtime, state: StepState) -> StepState | None:
    """Types the form's texts again key by key, since some pages only listen to keys. None if there are none."""
    runtime.guard.grant(Permit(strict=True))
    run, snapshot = state.run, await runtime.reader.read_page()
    entries, retyped, tried = list(run.entries), dict(run.retyped), False
    for place, entry in enumerate(entries):
        node, entered = entry.queued.node, entry.entered
        field = entered and not entered.keystrokes and snapshot.by_ref(entered.field.ref)
        if isinstance(node.step.action, Fill) and field and field.shown and not _has_parts(field):
            stored, tried = runtime.replay_info(node, entry.variant), True
            command = Command(node.step.action, run.values, field, keystrokes=True, stored=stored)
            with suppress(Stale):  # the page may redraw the field at each key; the next attempt reads it back
                if entered := (await runtime.executor.perform(command)).entered:
                    retyped[entry.queued] = replace(entered, keystrokes=True)
                    entries[place] = replace(entry, entered=retyped[entry.queued])
                await runtime.actor.leave(field)
    return state.with_run(entries=tuple(entries), retyped=retyped).ended("retry") if tried else None


def _has_parts(field: LiveElement) -> bool:
    """Keys go into such a field's parts in the browser's own order, so typing its value would garble it."""
    return field.attributes.get("type") in ("date", "datetime-local", "month", "week", "time")


def _read_back(entries: Sequence[FormEntry], snapshot: Snapshot) -> tuple[set[str], Stop | None]:
    """The refs of the fields that the run has filled, and a stop if one of them no longer holds its value."""
    latest = {}
    for entry in entries:
        if entry.entered and (now := snapshot.again(entry.entered.field)):
            # Of one radio group, or of one field that was filled twice, only the last entry counts.
            key = now.attributes.get("name", now.ref) if now.role == "radio" else now.ref
            latest[key] = (entry.queued, entry.entered, now)
    refs = {now.ref for _, _, now in latest.values()}
    refs |= {one.ref for entry in entries if entry.entered for one in entry.entered.others}
    # A custom select also sets the hidden select behind it.
    chosen = {folded(name) for entry in entries if entry.entered for name in entry.entered.chosen}
    hidden = (one for one in snapshot.elements if one.tag == "select" and not one.shown)
    refs |= {one.ref for one in hidden if chosen and {folded(it.label) for it in one.options if it.selected} <= chosen}
    for queued, entered, now in latest.values():
        then = entered.field
        # A custom select may draw its value only after the click has returned, so its text is not compared.
        same_text = (
            entered.option or entered.pasted or now.value == then.value or holds_value(then.value, now, now.value)
        )
        same_state = now.state == then.state or now.tag not in ("input", "select")
        if not (queued.node.taught.consumed or (same_text and same_state)):
            shown = "" if now.attributes.get("type") == "password" else f" to '{(now.value or now.state)[:80]}'"
            found = f"the page changed {describe_element(now)}{shown} after step {queued.number} set it"
            return refs, Stop("value-not-accepted", found)
    return refs, None


def _other_pages(runtime: Runtime, page: PageView) -> list[Query]:
    nodes = {one.taught.tree.heading + one.taught.page.url: one for one in runtime.job.version.body if one.step.target}
    return [page.query_for(node.taught, node.step) for node in nodes.values()]
