"""A dry run's last step: presses the commit with everything held back, and checks the request that it would send.

The window is the disposable session here. The run ends with this step, and nothing that its page stores is kept.
"""

import time
from collections.abc import Sequence
from dataclasses import replace

from trodden_runner.browser.exchange import Exchange
from trodden_runner.engine.command import Command
from trodden_runner.engine.executor import Performed
from trodden_runner.replay.plugin import Plugin
from trodden_runner.replay.runtime import Runtime
from trodden_runner.replay.stages.completion import confirm_if_asked
from trodden_runner.replay.stages.contracts import relearned
from trodden_runner.replay.stages.requests import held_stop
from trodden_runner.replay.state import StepState
from trodden_runner.result import HeldRequest
from trodden_runner.traffic.expected import ExpectedWrites, Objection, Sent
from trodden_runner.traffic.requests import is_analytics, only_prepares
from trodden_taskgraph.contract import conventions
from trodden_taskgraph.contract.describe import address_of, field_name
from trodden_taskgraph.contract.stored import contract_of
from trodden_taskgraph.format.actions import Fill
from trodden_taskgraph.format.version import names_needed


def can_be_held(runtime: Runtime, state: StepState) -> bool:
    """Not in the user's own browser, where a page could send later what it has queued."""
    writes, given = contract_of(state.node).required, {*state.run.values, *runtime.secrets.values}
    is_ready = not (state.run.incomplete or state.step.by_person) and names_needed(state.node) <= given
    return is_ready and bool(writes) and not any(one.opaque for one in writes) and not runtime.window.chromium.cdp


async def hold(runtime: Runtime, command: Command) -> Command:
    await runtime.window.make_disposable()
    await runtime.window.watch(everything=True)
    await runtime.reader.each_frame("isolate", False)
    return replace(command, permit=replace(command.permit, only=_only_reads), commit=None)


def _only_reads(exchange: Exchange) -> bool:
    return only_prepares(exchange) or (exchange.method != "GET" and not exchange.is_write)


async def check_held(runtime: Runtime, plugins: Sequence[Plugin], state: StepState, performed: Performed) -> StepState:
    command, expected, reader = performed.command, performed.command.permit.writes, runtime.reader
    assert expected
    if performed.error:
        raise performed.error
    if isinstance(command.action, Fill):  # some fields are saved only when they are left
        await runtime.actor.leave(command.element)

    def verdicts() -> list[Sent | Objection]:
        held = (one for one in performed.observed.exchanges if one.blocked)
        return [verdict for one in held if (verdict := _judge(runtime, expected, one))]

    def decided(_: object = None) -> bool:
        return any(isinstance(one, Sent) or one.final or one.exchange.is_document for one in verdicts())

    deadline = performed.observed.began + reader.timeouts.request + 2 * expected.contract.required[0].delay
    while not await runtime.window.traffic.until(decided, reader.timeouts.quiet) and time.monotonic() < deadline:
        if state.page and not state.learned.confirm:
            now = await reader.read_page(notes=True)
            state = await confirm_if_asked(runtime, plugins, state, state.page, now, command.permit)
    found = verdicts()
    if accepted := [one for one in found if isinstance(one, Objection) and one.table in state.help.accepted]:
        contract = relearned(runtime, state, expected, accepted[0].exchange, accepted[0].write).replace(learned=True)
        change = f"its request has changed: {accepted[0].why}"
        return state.with_learned(contract=contract, request_change=change).ended("checked", "you accepted its request")
    if runtime.job.relearns and (own := [one for one in found if isinstance(one, Sent) or one.final]):
        contract = relearned(runtime, state, expected, own[0].exchange, own[0].write)
        state = state.with_learned(contract=contract, held=_described(runtime, state, own[0].exchange))
        return state.ended("checked", "its request was learned anew")
    if sent := next((one for one in found if isinstance(one, Sent)), None):
        said = f"its request, {address_of(sent.exchange.message)}, is {'new, but fits' if sent.moved else 'as taught'}"
        return state.with_learned(held=_described(runtime, state, sent.exchange)).ended("checked", said)
    if objection := max((one for one in found if isinstance(one, Objection)), key=lambda one: one.final, default=None):
        stop = held_stop(objection.exchange, objection.why)
        # Another operation may have another reply, which only a real run can learn.
        stop.table, stop.acceptable = objection.table, objection.final and runtime.job.validation
        raise stop
    return state.cut("its request could not be checked: with nothing let through, the page did not make it")


def _judge(runtime: Runtime, expected: ExpectedWrites, exchange: Exchange) -> Sent | Objection | None:
    """What a real run's guard would say. None for a request that is not the step's."""
    if verdict := expected.match(exchange):
        return None if verdict.write and verdict.write.optional else verdict
    is_own = exchange.is_document or (exchange.is_write and runtime.job.site.is_related(exchange.url))
    if not is_own or is_analytics(exchange) or runtime.rules.is_background(exchange):
        return None
    return expected.match_moved(exchange)


def _described(runtime: Runtime, state: StepState, exchange: Exchange) -> HeldRequest:
    """Without the session's tokens, and without secrets."""
    message = exchange.message
    fields = {
        field_name(path): ["…" if conventions.is_token(path, one) else one for one in values]
        for path, values in message.fields.items()
    }
    shown = {name: values[0] if len(values) == 1 else values for name, values in fields.items()}
    scrubbed = runtime.secrets.scrubbed
    return HeldRequest(
        state.queued.number, message.method, scrubbed(message.path), scrubbed(message.call), scrubbed(shown)
    )
