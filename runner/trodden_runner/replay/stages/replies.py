"""Waits for the replies to a step's writes, and judges them by its contract."""

import time
from dataclasses import replace
from urllib.parse import parse_qsl, urlsplit

from trodden_runner.browser.exchange import SOCKET, Exchange
from trodden_runner.replay.stages.requests import StepRequests
from trodden_runner.replay.state import StepState
from trodden_runner.traffic.expected import Sent
from trodden_runner.traffic.requests import responses, same_path
from trodden_taskgraph.contract.replies import Verdict, error_message, judge_reply
from trodden_taskgraph.language import ideas
from trodden_taskgraph.page import outcome
from trodden_taskgraph.stops import Kind, Stop
from trodden_taskgraph.text import template
from trodden_taskgraph.text.words import code_words

BEST_FIRST = ("refused", "accepted", "unknown", "unlike")


async def check_replies(state: StepState, requests: StepRequests) -> Verdict:
    """Returns "accepted" or "unlike", for the page to decide. Raises if the site refused, or a reply was lost."""
    await _wait_for_retry(requests)
    verdicts = list[Verdict]()
    for sent in requests.sent:
        later = requests.sent[requests.sent.index(sent) + 1 :]
        if sent.exchange.is_client_error and any(one.write is sent.write for one in later):
            continue  # the page has tried again
        try:
            verdicts.append(await _check_reply(state, requests, sent))
        except Stop as stop:
            others = (one.exchange for one in requests.sent if one is not sent and not one.exchange.is_client_error)
            if stop.not_made and state.step.effect == "commit" and any(others):
                raise Stop("result-unknown", f"{stop.found}, and it took another of the step's requests") from None
            raise
    as_taught = verdicts and all(one.result == "accepted" for one in verdicts)
    return Verdict("accepted" if as_taught else "unlike", confirmed=any(one.confirmed for one in verdicts))


async def _wait_for_retry(requests: StepRequests) -> None:
    """A page may send a write again that was turned away. Nothing is called refused while it still could."""
    for sent in requests.sent[-1:]:
        await _last_hop(requests, sent.exchange, _is_awaited(requests, sent))
        if sent.exchange.is_client_error:
            await requests.runtime.reader.settle()
            requests.runtime.guard.end_step()


def _is_awaited(requests: StepRequests, sent: Sent) -> bool:
    """A page that leaves at once never gets its script's reply, and that was so when it was taught too."""
    return not sent.write or bool(sent.write.reply) or sent.exchange.is_document or requests.is_partial


async def _check_reply(state: StepState, requests: StepRequests, sent: Sent) -> Verdict:
    request, commits = sent.exchange, state.step.effect == "commit"
    if request.method == SOCKET:
        verdict = await _judge_answers(state, requests, sent)
    else:
        awaited = _is_awaited(requests, sent)
        last = await _last_hop(requests, request, awaited)
        await _check_status(state, requests, request, last, awaited)
        verdict = _judge_response(state, requests, sent)
    if verdict.result == "refused":
        raise Stop("site-refused", verdict.reason)
    if verdict.result == "unknown" and commits:
        raise Stop("result-unknown", verdict.reason)
    return verdict if verdict.result == "accepted" else Verdict("unlike")


async def _last_hop(requests: StepRequests, exchange: Exchange, awaited: bool) -> Exchange:
    """Waits for the site's reply, through its redirects, and returns the last of them."""
    window = requests.runtime.window
    deadline = exchange.started + (window.timeouts.page if awaited else window.timeouts.quiet)
    await window.traffic.until(lambda: not exchange.pending, deadline - time.monotonic())
    following = next((one for one in requests.performed.observed.exchanges if one.redirected is exchange), None)
    return await _last_hop(requests, following, awaited) if following else exchange


async def _check_status(
    state: StepState, requests: StepRequests, request: Exchange, last: Exchange, awaited: bool
) -> None:
    reader, commits = requests.runtime.reader, state.step.effect == "commit"
    # After a redirect that keeps the method, the last hop is still the write.
    status = last.status if last.is_write else request.status
    if 400 <= status < 500:
        said = outcome.new_error(state.before, await reader.read_page(notes=True))
        said = said or next(map(error_message, responses(request)), "")
        kind: Kind = "log-in-needed" if status == 401 and commits else "site-refused"
        stop = Stop(kind, f"the site answered with HTTP {status}" + (f": '{said}'" if said else ""))
        stop.not_made = True
        raise stop
    kind = "result-unknown" if commits else "site-down"
    if request.status >= 500 or (request.failure and request.failure != "Aborted") or last.status >= 500:
        what = f"HTTP {max(request.status, last.status)}" if request.status else "a broken connection"
        raise Stop(kind, f"{what} in answer to the request")
    if not request.status and not request.failure and awaited and (request.is_document or commits):
        raise Stop(kind, "no answer to the request")


def _judge_response(state: StepState, requests: StepRequests, sent: Sent) -> Verdict:
    request, taught = sent.exchange, sent.write.reply if sent.write else None
    if not (response := next(iter(responses(request)), None)):
        return Verdict("unlike" if taught else "accepted")
    expected_path = template.render(taught.redirect, state.run.values) if taught else ""
    if state.step.effect == "commit" and request.location and not same_path(expected_path or "//", request.location):
        if stop := _log_in_stop(state, requests, request):
            raise stop
        if taught and not taught.redirect and not request.is_document and request.status not in (307, 308):
            return Verdict("unknown", f"the site answered with a redirect to {urlsplit(request.location).path}")
    # A write at a new address answers in its own way.
    known = taught if taught and not (sent.changed and not _is_at_taught_address(requests, sent)) else None
    return judge_reply(known, response, request.message, state.run.values)


def _is_at_taught_address(requests: StepRequests, sent: Sent) -> bool:
    expected = requests.expected
    return bool(expected and sent.write and expected.is_operation(sent.write, sent.exchange))


def _log_in_stop(state: StepState, requests: StepRequests, request: Exchange) -> Stop | None:
    """A log-in page that promises to come back to the write's own address has not let the write through."""
    target, body = urlsplit(request.location), requests.runtime.job.version.body
    pages = (urlsplit(body[one.sends].taught.page.url).path for one in requests.runtime.log_ins)
    is_log_in = "@login" in ideas(code_words(target.path)) or any(len(one) > 1 and one == target.path for one in pages)
    if not is_log_in:
        return None
    found = f"that the request was sent on to the log-in page, {target.path}"
    if request.path not in (urlsplit(value).path for _, value in parse_qsl(target.query)):
        return Stop("result-unknown", found)
    stop = Stop("log-in-needed", found)
    stop.not_made = True
    return stop


async def _judge_answers(state: StepState, requests: StepRequests, sent: Sent) -> Verdict:
    """A socket carries other news too, so the message that best fits the contract counts."""
    request, window, write = sent.exchange, requests.runtime.window, sent.write
    taught, commits = write.reply if write else None, state.step.effect == "commit"

    def best() -> Verdict | None:
        if write and write.opaque:
            return Verdict("accepted") if responses(request) else None
        verdicts = [judge_reply(taught, one, request.message, state.run.values) for one in responses(request)]
        return min(verdicts, key=lambda one: (not one.confirmed, BEST_FIRST.index(one.result)), default=None)

    def is_settled() -> bool:
        verdict = best()
        return verdict is not None and (bool(request.message.id) or verdict.result in ("accepted", "refused"))

    await window.traffic.until(lambda: not request.pending, window.timeouts.request)
    if request.failure:
        return Verdict("unknown", "a broken connection in answer to the request")
    if taught and commits:
        await window.traffic.until(best, window.timeouts.page)
    if taught:
        await window.traffic.until(is_settled, window.timeouts.request if commits else window.timeouts.any_request)
    verdict = best() or (Verdict("unknown", "no answer to the request") if taught else Verdict("accepted"))
    # Without an id, nothing shows that a refusal is about this message.
    return replace(verdict, result="unknown") if verdict.result == "refused" and not request.message.id else verdict
