"""What a stored step may send. After an unverified repair, a run is held more closely to what was taught."""

from urllib.parse import urljoin

from trodden_runner.browser.exchange import Exchange
from trodden_runner.ports import Progress
from trodden_runner.repair.proposals import Found
from trodden_runner.repair.view import PageView
from trodden_runner.replay.runtime import Runtime
from trodden_runner.replay.stages.contracts import context_for
from trodden_runner.replay.state import RunState, StepState
from trodden_runner.traffic.expected import ExpectedWrites
from trodden_runner.traffic.guard import Permit
from trodden_runner.traffic.requests import has_shape, same_path, same_record
from trodden_taskgraph.contract.context import Context
from trodden_taskgraph.contract.stored import contracts_of, is_search_control
from trodden_taskgraph.format.step import Step
from trodden_taskgraph.match.groups import form_controls
from trodden_taskgraph.stops import Stop

HELD = "Let Trodden send it, or choose to do that step yourself, so that it is on record and never sent twice."


def permit_for(runtime: Runtime, state: StepState) -> Permit:
    run, step, found = state.run, state.step, state.located.found
    unverified = bool(found and found.unverified) or any(entry.unverified for entry in run.entries)
    in_doubt = found is not None and (found.on_probation or _is_restricted(run, step, found))
    context = context_for(runtime, state)
    runtime.rules.follow(run.values, context.trail)
    writes = ExpectedWrites(
        contracts_of(state.node),
        context,
        runtime.job.site,
        may_move=not (in_doubt or unverified),
        vouched=found is not None and _is_vouched_for(state, found),
        exact=unverified,
        accepted=state.help.accepted,
    )
    return Permit(
        step.effect,
        writes,
        strict=found is not None and found.variant is not state.node.taught and found.source != "person",
        repeatable=step.effect == "session" and writes.may_move and _logs_in_or_searches(state, context),
        same_site=(state.located.hint is not None or unverified) and step.request is None,
    )


def permit_by_hand(runtime: Runtime, state: StepState | None = None) -> Permit:
    """For a person who is using the window: to do this step or, with none, only to put things right."""
    if runtime.job.dry_run:
        return Permit()
    news = Progress(0, 0, "A commit was held back", "stopped", HELD)
    writes = None
    if state:
        context = Context(state.before, None, state.run.trail, state.run.values)
        writes = ExpectedWrites(contracts_of(state.node), context, runtime.job.site)
    return Permit(writes=writes, by_hand=True, on_hold=lambda: runtime.job.events(news))


def _is_vouched_for(state: StepState, found: Found) -> bool:
    """By an owner whom the user trusts, or by a person who has accepted the form's address."""
    sends = found.element.sends
    return bool(found.hint and found.hint.vouched) or any(sends and sends in one for one in state.help.accepted)


def _logs_in_or_searches(state: StepState, context: Context) -> bool:
    """Whether the form's markup shows it: by a password, by a search role, or by going where the taught GET went."""
    if (target := context.target) is None or (taught := state.node.taught.target) is None:
        return False
    controls = (target, *form_controls(context.page, target))
    action, was = target.sends.partition(" ")[2], taught.element
    same_action = was.sends == f"GET {action}" or was.attributes.get("href") == action
    return same_action or any(is_search_control(one) or one.attributes.get("type") == "password" for one in controls)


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
    if has_shape(Exchange(method, url, "Document"), shape, runtime.job.site, run.values) and (
        run.record_picked or same_record(shape, url, run.values)
    ):
        return None
    said = f"that an unproved repair led to a form that sends {element.sends}, which was not taught"
    return Stop("new-input-or-terms", said)


def _is_restricted(run: RunState, step: Step, found: Found) -> bool:
    """Whether an unverified repair on the way restricts this step to its taught request."""
    chosen_by_person = found.source == "person" or (found.variant is not None and found.variant.approved)
    return run.followed_unverified and (step.effect == "commit" or step.request is not None) and not chosen_by_person
