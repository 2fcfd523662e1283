"""The first real run of a commit that was held back while it was taught: a person says whether it has worked."""

import time
from urllib.parse import urlsplit

from trodden_runner.browser.exchange import SOCKET
from trodden_runner.ports import Choice, Question
from trodden_runner.replay.runtime import Runtime
from trodden_runner.replay.stages.requests import StepRequests
from trodden_runner.replay.state import StepState
from trodden_runner.replay.variants import marker_for
from trodden_runner.traffic.learning import own_responses
from trodden_runner.traffic.requests import responses
from trodden_runner.traffic.showing import one_line, show_reply, show_request
from trodden_taskgraph.format.describe import describe_outcome, describe_step
from trodden_taskgraph.format.version import Outcome
from trodden_taskgraph.page import outcome
from trodden_taskgraph.snapshot import Snapshot
from trodden_taskgraph.stops import Stop

QUIET_SECONDS = 1  # no sign of success is known, so only a quiet page shows that the step is over
MOST_LINES = 6
WIDEST_LINE = 300


async def wait_for_rest(requests: StepRequests) -> None:
    """The step may have more writes than the one that was seen, each waiting for the reply to the one before."""
    runtime, seen = requests.runtime, -1
    timeouts = runtime.window.timeouts
    deadline = time.monotonic() + timeouts.page

    def answered() -> bool:
        sent = [one.exchange for one in requests.sent]
        return not any(one.pending or (one.method == SOCKET and not responses(one)) for one in sent)

    while seen != len(requests.sent) and time.monotonic() < deadline:
        seen = len(requests.sent)
        over_socket = any(one.exchange.method == SOCKET for one in requests.sent)  # which may never answer
        await runtime.window.traffic.until(answered, timeouts.request if over_socket else timeouts.page)
        await runtime.reader.settle(quiet=QUIET_SECONDS)


async def ask_whether_it_worked(runtime: Runtime, state: StepState, requests: StepRequests, after: Snapshot) -> Outcome:
    """Returns the sign of success if the person confirms the result, and raises otherwise."""
    sign = (
        Outcome() if state.step.download else outcome.learn(state.before, after, marker_for(runtime, state.run.values))
    )
    own = state.node.outcome or runtime.job.version.outcome
    lines = [*_exchanges(runtime, requests), *_page(runtime, state.before, after)]
    if runtime.checks_outcome(state.queued):
        lines.append(f"If it worked, later runs succeed when {describe_outcome(own if own.exact else sign)}.")
    shown = Stop("result-unknown", "the first reply to this commit, which only you can judge")
    shown.table = runtime.scrub("\n".join(lines))
    picture = None if runtime.window.headed else await runtime.screenshot()
    choices: tuple[Choice, ...] = ("worked", "failed", "unsure")
    runtime.guard.end_step()  # the person may look around in the window meanwhile
    question = Question(state.queued.number, describe_step(state.step), shown, choices, picture=picture)
    match (await runtime.job.person.decide(question)).choice:
        case "worked":
            return sign
        case "failed":
            raise Stop("site-refused", "that the commit was not made, by your word")
    raise Stop("result-unknown", "a reply that nobody has confirmed as success")


def _exchanges(runtime: Runtime, requests: StepRequests) -> list[str]:
    lines = []
    for exchange in (one.exchange for one in requests.sent):
        answers = own_responses(exchange, requests.performed.observed.exchanges)
        head, *rows = show_reply(answers[0], runtime.scrub) if answers else ["none"]
        lines += [f"  Sent:   {show_request(exchange.message, runtime.scrub)[0]}", f"  Reply:  {head}"]
        lines += (f"        {row}" for row in rows)
    return lines


def _page(runtime: Runtime, before: Snapshot, after: Snapshot) -> list[str]:
    """Its heading, and its new lines with the messages first."""
    fresh = sorted(outcome.fresh_notes(before, after), key=lambda one: not one.tone)
    said = [text for text in dict.fromkeys(one.text for one in fresh) if text != after.heading]
    lines = [one_line(text, runtime.scrub, WIDEST_LINE) for text in said[:MOST_LINES]] or ["nothing new"]
    place = one_line(f"{after.heading} ({urlsplit(after.url).path})", runtime.scrub)
    return [f"  Page:   {place}", f"  Says:   {lines[0]}", *(f"          {line}" for line in lines[1:])]
