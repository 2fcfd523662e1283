"""The last stage: judges the site's reply and the page after the action, and updates the run's state."""

import time
from pathlib import Path

from trodden_runner.browser.errors import PageError
from trodden_runner.engine.executor import Performed
from trodden_runner.engine.observations import with_alerts
from trodden_runner.replay.runtime import Runtime
from trodden_runner.replay.stages.confirmation import ask_whether_it_worked, wait_for_rest
from trodden_runner.replay.stages.contracts import learn_contract, trail_after
from trodden_runner.replay.stages.files import keep_download, wanted_file
from trodden_runner.replay.stages.replies import check_replies
from trodden_runner.replay.stages.requests import StepRequests
from trodden_runner.replay.state import FormEntry, StepState
from trodden_runner.replay.variants import refuse_if_rejected
from trodden_runner.result import Download
from trodden_runner.traffic.requests import carries
from trodden_taskgraph.contract.describe import address_of
from trodden_taskgraph.contract.held import is_unconfirmed
from trodden_taskgraph.contract.replies import Verdict
from trodden_taskgraph.format import gaps
from trodden_taskgraph.format.actions import INPUTS
from trodden_taskgraph.format.base import names_in
from trodden_taskgraph.format.page import PageTree
from trodden_taskgraph.format.site import ids_in
from trodden_taskgraph.format.version import Outcome
from trodden_taskgraph.page import blockers, outcome, refusals
from trodden_taskgraph.snapshot import Snapshot
from trodden_taskgraph.stops import Kind, Stop
from trodden_taskgraph.text import template


async def check_result(runtime: Runtime, state: StepState, performed: Performed) -> StepState:
    step, target, error = state.step, performed.command.target, performed.error
    # A target that went stale once its commit had left has done its job. Any other failure leaves the commit in doubt.
    if isinstance(error, Stop):
        unknown = Stop("result-unknown", f"{error.found}, after a request was sent")
        unknown.table = error.table
        raise error if error.kind == "result-unknown" else unknown
    requests = StepRequests(runtime, step, performed)
    await _follow_new_tab(runtime, state, performed)
    sent_form = state.before.notes and (step.request or (target and target.submits)) and not step.refused
    may_send_late = step.request is None and step.action.do in ("click", "press")
    state = state.with_run(
        before_send=state.before if sent_form else None,
        held_back=requests.held_back if may_send_late else lambda: None,
        revealing_click=step.action.do == "click" and step.effect == "read" and state.node.taught.reveals,
    )
    try:
        await _check_dialogs(runtime, state, performed)
        if step.refused:
            await _check_refused(runtime, state, requests)
            state = state.with_run(entries=(), trail=trail_after(state, performed))
        elif is_unconfirmed(state.node):
            state = _update_form(await _check_first_reply(runtime, state, requests), performed)
        else:
            reply = await check_replies(state, requests)
            if step.download:
                state = keep_download(state, await _download(runtime, state, performed))
            await _check_page_after(runtime, state, requests, reply)
            state = _update_form(await learn_contract(runtime, state, performed), performed)
        # A new URL, or a new way of typing, shows only now.
        if not (runtime.journal.is_sent(state.queued) or performed.command.by_hand):
            refuse_if_rejected(runtime, state)
    except Stop as stop:
        return state.stopped(stop)
    except PageError as error:  # the action is done, so it is not tried again even if the page went stale
        return state.stopped(runtime.stop_for(state.queued, error))
    return state.ended("by-person" if performed.command.by_hand else "done")


async def _check_first_reply(runtime: Runtime, state: StepState, requests: StepRequests) -> StepState:
    """For a commit that was held back while it was taught. A clear refusal needs no question."""
    performed, own = requests.performed, state.node.outcome or runtime.job.version.outcome
    await wait_for_rest(requests)
    reply = await check_replies(state, requests)
    if state.step.download:
        state = keep_download(state, await _download(runtime, state, performed))
    after = _with_notices(await runtime.reader.read_page(notes=True), state, requests)
    if said := outcome.refusal(state.before, after, state.run.values.values()):
        stop = _weigh_refusal(state, requests, reply, after, Stop("site-refused", f"the page says '{said}'"))
        if stop.not_made:
            raise stop
    if own.exact and runtime.checks_outcome(state.queued):
        await _check_sign_of_success(runtime, state, requests, own, reply)
    _check_all_sent(requests)
    state = await learn_contract(runtime, state, performed)  # before the person can leave the page
    sign = await ask_whether_it_worked(runtime, state, requests, after)
    _check_all_sent(requests)
    return state.with_learned(confirmed=sign)


def _check_all_sent(requests: StepRequests) -> None:
    if stop := requests.held_back(waited=True):
        raise Stop("result-unknown", f"{stop.found}, after a request was sent") if requests.sent else _not_made(stop)


def _update_form(state: StepState, performed: Performed) -> StepState:
    """An input joins the form that is being filled; a step that sends or leaves the form ends it."""
    step, run, target, found = state.step, state.run, performed.command.target, state.located.found
    entries = run.entries
    if isinstance(step.action, INPUTS):
        unverified, moved = bool(found and found.unverified), bool(state.located.moves)
        entries += (FormEntry(state.queued, state.variant, state.learned.entered, unverified, moved),)
    elif step.request or step.action.do == "open" or (target and target.submits and step.action.do == "click"):
        entries = ()
    picks = names_in((step.target, step.action if step.action.do == "open" else None))
    # A commit that leads to an address with a new id has made the record that is shown there.
    led_to = (ids_in(one.location) for one in performed.observed.exchanges if one.is_write and step.effect == "commit")
    picked = run.record_picked or bool(picks) or any(ids - ids_in(state.before.url) for ids in led_to)
    return state.with_run(entries=entries, trail=trail_after(state, performed), record_picked=picked)


async def _follow_new_tab(runtime: Runtime, state: StepState, performed: Performed) -> None:
    window, step, observed, target = runtime.window, state.step, performed.observed, performed.command.target

    def decided() -> bool:
        return observed.opened_tab or any(one.is_document and window.is_tab_request(one) for one in observed.exchanges)

    if step.opens_tab is not None or (target and target.attributes.get("target") == "_blank" and not step.download):
        await window.traffic.until(decided, window.timeouts.popup)
    if observed.opened_tab and not step.download:
        window.name_newest(step.tab if step.opens_tab is None else step.opens_tab)


async def _check_dialogs(runtime: Runtime, state: StepState, performed: Performed) -> None:
    """Checks the dialogs whose message the user asserted."""
    window, observed = runtime.window, performed.observed
    for place, dialog in enumerate(state.step.dialogs):
        if dialog.exact:
            await window.traffic.until(lambda: len(observed.dialogs) > place, window.timeouts.popup)  # noqa: B023
            wanted = performed.command.render(dialog.message)
            said = [one.message for one in observed.dialogs[place:][:1]]
            if said != [wanted]:
                found = f"a dialog says '{said[0]}'" if said else "no dialog"
                raise Stop("check-failed", found, expected=f"a dialog that says '{wanted}'")


async def _download(runtime: Runtime, state: StepState, performed: Performed) -> Download:
    window = runtime.window
    if not await window.traffic.until(lambda: performed.observed.downloaded, window.timeouts.page):
        kind: Kind = "result-unknown" if state.step.effect == "commit" else "bad-download"
        raise Stop(kind, "no download began", expected="a download")

    async def save(path: Path) -> str:
        return runtime.scrub(await window.save_download(path))

    return await runtime.job.downloads.fetch(wanted_file(runtime, state), save)


async def _check_page_after(runtime: Runtime, state: StepState, requests: StepRequests, reply: Verdict) -> None:
    step, version, checks_outcome = state.step, runtime.job.version, runtime.checks_outcome(state.queued)
    sign = state.node.outcome or version.outcome
    # A script may announce success at once, and take that back when it has read the reply.
    by_script = step.effect == "commit" and any(not one.exchange.is_document for one in requests.sent)
    if state.variant.settle or (by_script and not reply.confirmed):
        await runtime.reader.settle()
    if requests.pending and step.effect == "commit":  # so nothing that the page says can mean success
        runtime.guard.end_step()
        said = outcome.new_error(state.before, await runtime.reader.read_page(notes=True), state.run.values.values())
        found = "that only some of the step's requests left the browser" + f", and the page says '{said}'" * bool(said)
        raise Stop("result-unknown", found, expected=address_of(requests.pending[0]))
    if checks_outcome and not (step.download and not sign.message):
        # The sign of success was learned in the tab that the task went on in.
        if any(node.step.tab == step.opens_tab for node in version.body[state.queued.number :][:1]):
            runtime.window.switch(step.opens_tab or 0)
        await _check_sign_of_success(runtime, state, requests, sign, reply)
    elif step.effect == "commit" and not checks_outcome:
        await _check_not_refused(runtime, state, requests, reply)
    if step.effect == "commit":
        _check_all_sent(requests)


def _not_made(stop: Stop) -> Stop:
    stop.not_made, stop.acceptable = True, False
    return stop


async def _check_sign_of_success(
    runtime: Runtime, state: StepState, requests: StepRequests, sign: Outcome, reply: Verdict
) -> None:
    reader, target = runtime.reader, requests.performed.command.target
    stop: Stop | None = None

    def succeeded(after: Snapshot) -> bool:
        nonlocal stop
        evidence = outcome.Evidence(
            state.before,
            _with_notices(after, state, requests),
            reply.result == "accepted",
            state.run.values,
            target.title if target else "",
            runtime.job.version.asserts_result,
            confirmed=reply.confirmed,
            unlike=reply.result == "unlike" and bool(requests.sent) and state.step.effect == "commit",
            row=target.nearby if target and target.listed and state.step.target and state.step.target.row else (),
            redirected=any(one.exchange.location for one in requests.sent),
            translated=state.run.translated or after.language not in ("", state.node.taught.tree.language or "en"),
        )
        stop = outcome.judge(sign, evidence)
        # With no message to wait for, a page that is still loading may yet show an error.
        return stop is None and (bool(sign.message) or not after.busy)

    if sign.message and succeeded(await reader.read_page(notes=True, only=())):
        return
    deadline, searched = time.monotonic() + reader.timeouts.outcome, _has_searched(runtime, state, requests)
    while True:
        after = await reader.settle(lambda: reader.read_page(notes=True), succeeded)
        if stop is None:
            return
        if stop.kind == "site-refused" or time.monotonic() > deadline or (searched and not sign.exact):
            break
    tree = PageTree(heading=state.before.heading)
    blocked = blockers.bot_check(after, tree) or (stop.kind != "site-refused" and blockers.log_in(after, tree, 0))
    if blocked and requests.sent:
        raise Stop("result-unknown", f"{blocked.found}, after the request was sent")
    denied = refusals.denies_success(state.before, after, template.render(sign.message, state.run.values))
    if stop.kind != "site-refused" and not (blocked or sign.exact) and searched:
        return  # the steps that follow check their own page
    raise blocked or (stop if denied else _weigh_refusal(state, requests, reply, after, stop))


def _has_searched(runtime: Runtime, state: StepState, requests: StepRequests) -> bool:
    """Whether more steps follow one that only filled a field, or whose request for what was typed has been answered."""
    if state.step.effect == "commit" or state.queued.number == len(runtime.job.version.body):
        return False
    typed = [one.value for one in state.run.trail.entries if not (one.sent or one.secret)]
    answered = (one for one in requests.performed.observed.exchanges if 200 <= one.status < 300)
    return state.step.effect == "input" or any(carries(one, typed) for one in answered)


async def _check_not_refused(runtime: Runtime, state: StepState, requests: StepRequests, reply: Verdict) -> None:
    """A commit that is not the last has no sign of success of its own, but the site must not have refused it."""
    now, target = await runtime.reader.read_page(notes=True), requests.performed.command.target
    said = outcome.new_error(state.before, now, state.run.values.values())
    harmless = {outcome.masked(gaps.fill(line, [said or ""])) for line in runtime.job.version.outcome.harmless}
    if said and outcome.masked(said) not in harmless:
        raise _weigh_refusal(state, requests, reply, now, Stop("site-refused", f"the page says '{said}'"))
    led_on = any(one.write and one.write.reply and one.write.reply.redirect for one in requests.sent)
    if led_on and reply.result == "unlike" and target and refusals.form_is_back(state.before, now, target):
        raise Stop("result-unknown", "that the site answered with the same form, and not as when it was taught")


def _weigh_refusal(state: StepState, requests: StepRequests, reply: Verdict, page: Snapshot, stop: Stop) -> Stop:
    """An error on the page does not show by itself that a commit which has left was not made."""
    if stop.kind != "site-refused" or state.step.effect != "commit" or not requests.sent:
        return stop
    target, by_form = requests.performed.command.target, all(one.exchange.is_document for one in requests.sent)
    # A form that is answered with a page may be refused with a page too. A script's reply would differ.
    may_be_refusal = reply.result == "unlike" or (by_form and not any(one.exchange.location for one in requests.sent))
    if may_be_refusal and target and refusals.was_turned_back(state.before, page, target, state.run.values.values()):
        return stop
    return Stop("result-unknown", stop.found, expected=stop.expected)


async def _check_refused(runtime: Runtime, state: StepState, requests: StepRequests) -> None:
    """For a step that the site must refuse, such as a wrong password. A server error is not a refusal."""
    try:
        await check_replies(state, requests)
    except Stop as stop:
        if stop.kind in ("site-refused", "log-in-needed"):
            return
        raise

    def refuses(after: Snapshot) -> bool:
        # A new page may complain in the very words of the old one.
        earlier = state.before if state.before.document == after.document else Snapshot()
        return bool(outcome.refusal(earlier, _with_notices(after, state, requests), state.run.values.values()))

    reader, deadline = runtime.reader, time.monotonic() + runtime.window.timeouts.outcome
    while not refuses(await reader.settle(lambda: reader.read_page(notes=True), refuses)):
        if time.monotonic() > deadline:
            raise Stop("check-failed", "no sign that the site refused it", expected="a refusal")


def _with_notices(page: Snapshot, state: StepState, requests: StepRequests) -> Snapshot:
    """The page with what the site has said since the action, and that is no longer on it."""
    noted = page.replace(notes=(*page.notes, *state.learned.notices))
    return with_alerts(noted, requests.performed.observed.dialogs)
