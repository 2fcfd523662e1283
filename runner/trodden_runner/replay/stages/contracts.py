"""A run's side of contracts: what can explain a step's writes, and what the run learns from them."""

from contextlib import suppress
from dataclasses import replace

from trodden_runner.browser.errors import PageError
from trodden_runner.browser.exchange import Exchange
from trodden_runner.engine import contexts
from trodden_runner.engine.executor import Performed
from trodden_runner.replay.runtime import Runtime
from trodden_runner.replay.state import StepState
from trodden_runner.replay.variants import marker_for
from trodden_runner.traffic.expected import ExpectedWrites
from trodden_runner.traffic.learning import ContractLearner, Observed, looks_opaque
from trodden_taskgraph.contract.comparison import label_of
from trodden_taskgraph.contract.context import Context
from trodden_taskgraph.contract.describe import address_of
from trodden_taskgraph.contract.stored import is_complete
from trodden_taskgraph.contract.trail import Trail
from trodden_taskgraph.format.contract import Contract, Write
from trodden_taskgraph.snapshot import Snapshot
from trodden_taskgraph.stops import Stop


def context_for(runtime: Runtime, state: StepState) -> Context:
    run, target = state.run, state.located.found.element if state.located.found else None
    values, traffic = {**run.values, **runtime.secrets.values}, runtime.window.traffic
    context = contexts.step_context(runtime.job.version, state.node, state.before, target, run.trail, values, traffic)
    if not run.translated:
        return context
    fields = [one for entry in run.entries if entry.entered for one in (entry.entered.field, *entry.entered.others)]
    return contexts.in_another_language(
        context, [*fields, *filter(None, [target])], run.record_picked or state.node.taught.tree.prefilled
    )


def trail_after(state: StepState, performed: Performed) -> Trail:
    expected = performed.command.permit.writes
    trail = expected.context.trail if expected else state.run.trail
    return contexts.trail_after(state.node, trail, performed.command.target, state.learned.entered)


async def learn_contract(runtime: Runtime, state: StepState, performed: Performed) -> StepState:
    """Notes a new contract if the step's was incomplete, or if its request has changed."""
    expected = performed.command.permit.writes
    if runtime.job.dry_run and expected and (kept := [one for one in expected.contract.writes if not one.safe]):
        return replace(state, reason=f"its {address_of(kept[0])} was not sent")
    if expected is None or not expected.main or performed.command.by_hand:
        return state
    if new := list(dict.fromkeys(path for one in expected.sent for path in one.new_fields)):
        said = f"it also sent {', '.join(map(label_of, new[:5]))}, which is new"
        state = replace(state, reason=f"{state.reason}; {said}" if state.reason else said)
    changed = [one for one in expected.sent if one.changed]
    if runtime.job.dry_run or (is_complete(expected.contract) and not changed):
        return state
    step, observed = state.step, []
    for one in expected.sent:
        opaque = one.write.opaque if one.write else looks_opaque(one.exchange)
        safe = one.write.safe if one.write else step.effect == "session"
        optional = one.write.optional if one.write else step.effect == "input" and not opaque
        delay = one.exchange.started - performed.observed.began
        observed.append((Observed(one.exchange, safe, optional, opaque, delay), one.context))
    after, marker = Snapshot(), marker_for(runtime, state.run.values)
    with suppress(PageError, Stop):  # the step has succeeded, whether or not the page can be read now
        after = await runtime.reader.read_page()
    contract = ContractLearner(runtime.job.site, marker, performed.observed.exchanges, after).contract(observed)
    # An optional write need not have come yet.
    known = {(one.method, one.path, one.call) for one in contract.writes}
    unseen = (one for one in expected.contract.writes if one.optional and (one.method, one.path, one.call) not in known)
    contract = contract.replace(writes=(*contract.writes, *unseen), learned=True)
    first = next((one for one in changed if one.moved and (one.write or not expected.contract.partial)), None)
    change = f"its request has changed, and is now {address_of(first.exchange.message)}" if first else ""
    return state.with_learned(contract=contract, request_change=change)


def relearned(
    runtime: Runtime, state: StepState, expected: ExpectedWrites, held: Exchange, taught: Write | None
) -> Contract:
    """The step's contract with the fields of a request that was held back. The taught reply still holds."""
    if taught is None or taught not in expected.contract.writes:
        return expected.contract
    learner = ContractLearner(runtime.job.site, marker_for(runtime, state.run.values), (), Snapshot())
    new = learner.contract([(Observed(held, taught.safe), expected.context)])
    # The user, or the page that followed while teaching, has shown that these vary.
    varying = {one.path: one for one in taught.fields if one.source == "generated"}
    fields = (one if one.source == "parameter" else varying.get(one.path, one) for one in new.writes[0].fields)
    write = new.writes[0].replace(fields=tuple(dict.fromkeys(fields)), reply=taught.reply, delay=taught.delay)
    writes = tuple(write if one == taught else one for one in expected.contract.writes)
    return expected.contract.replace(writes=writes, prose=new.prose, numbered=new.numbered, learned=False)
