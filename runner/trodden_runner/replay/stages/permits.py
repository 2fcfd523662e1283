"""What a stored step may send. After an unverified repair, a run is held more closely to what was taught."""

from urllib.parse import urljoin

from trodden_runner.browser.exchange import Exchange
from trodden_runner.ports import Progress
from trodden_runner.repair.proposals import Found
from trodden_runner.repair.view import PageView
from trodden_runner.replay.runtime import Runtime
from trodden_runner.replay.state import RunState, StepState
from trodden_runner.traffic.guard import Permit
from trodden_runner.traffic.requests import same_path, same_record
from trodden_taskgraph.format.actions import Fill
from trodden_taskgraph.format.step import Step
from trodden_taskgraph.match.query import TICKED
from trodden_taskgraph.snapshot import Snapshot
from trodden_taskgraph.stops import Stop

HELD = "Let Trodden send it, or choose to do that step yourself, so that it is on record and never sent twice."


def permit_for(state: StepState) -> Permit:
    run, step, page, found = state.run, state.step, state.page, state.located.found
    typed = {
        action.value: entry.entered.field.value
        for entry in run.entries
        if isinstance(action := entry.queued.node.step.action, Fill)
        and entry.entered
        and entry.entered.field.tag != "select"
        and not entry.entered.option
    }
    unverified = (found and found.unverified) or any(entry.unverified for entry in run.entries)
    return Permit(
        step.effect,
        step.request,
        strict=found is not None and found.variant is not state.node.taught and found.source != "person",
        taught_only=found is not None and (found.on_probation or _is_restricted(run, step, found)),
        exact_fields=_form_values(run, page.snapshot) if page and unverified else None,
        same_site=(state.located.hint is not None or state.located.source == "model") and step.request is None,
        topic=page.query.context if page else frozenset(),
        typed=typed,
    )


def permit_by_hand(runtime: Runtime, step: Step | None = None) -> Permit:
    """For a person who is using the window: to do this step or, with none, only to put things right."""
    if runtime.job.dry_run:
        return Permit()
    news = Progress(0, 0, "A commit was held back", "stopped", HELD)
    return Permit(request=step.request if step else None, by_hand=True, on_hold=lambda: runtime.job.events(news))


def check_form_address(runtime: Runtime, run: RunState, page: PageView, found: Found) -> Stop | None:
    """Objects to a form whose request the guard would hold back. Said beforehand, a person can still accept it."""
    shape, element, taught = page.step.request, found.element, page.node.taught.target
    if not _is_restricted(run, page.step, found):
        return None
    if shape is None:
        return Stop("new-input-or-terms", "a commit that an unproved repair led to, and no request to know it by")
    # A script may send a form somewhere other than its markup says; then only the guard can tell.
    if not (element.submits and taught and same_path(shape.path, taught.element.sends.partition(" ")[2])):
        return None
    method, _, action = element.sends.partition(" ")
    url = urljoin(runtime.reader.url_of(element), action)
    if runtime.rules.fits(Exchange(method, url, "Document"), shape) and (
        run.record_picked or same_record(shape, url, run.values)
    ):
        return None
    said = f"that an unproved repair led to a form that sends {element.sends}, which was not taught"
    return Stop("new-input-or-terms", said)


def _is_restricted(run: RunState, step: Step, found: Found) -> bool:
    """Whether an unverified repair on the way restricts this step to its taught request."""
    chosen_by_person = found.source == "person" or (found.variant is not None and found.variant.approved)
    return run.followed_unverified and (step.effect == "commit" or step.request is not None) and not chosen_by_person


def _form_values(run: RunState, snapshot: Snapshot) -> dict[str, set[str]]:
    """What the named fields that the run has set, and the short hidden ones, would send."""
    values = {one.name: {one.value} for one in snapshot.hidden if len(one.value) < 20}
    for entry in run.entries:
        field = entry.entered and snapshot.again(entry.entered.field)
        if field and field.role not in TICKED | {"file"} and (name := field.attributes.get("name")):
            values[name] = {one.value for one in field.options if one.selected} or {field.value}
    return values
