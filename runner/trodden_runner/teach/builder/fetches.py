"""Learns which of the page's requests the step after an action depends on."""

import time
from collections.abc import Collection

from trodden_runner.browser.exchange import Exchange
from trodden_runner.teach.builder.demonstration import Demonstration, RecordedAction
from trodden_runner.teach.builder.evidence import entered_by, is_displayed
from trodden_runner.traffic.fetches import is_fetch, long_polls
from trodden_runner.traffic.requests import carries
from trodden_taskgraph.format.step import Fetch
from trodden_taskgraph.page.marker import Marker

MOST_FETCHES = 20
NOTICEABLE_DELAY, LONGEST_DELAY = 0.3, 5.0  # seconds


def fetches_after(
    demonstration: Demonstration, recorded: RecordedAction, own_writes: Collection[Exchange], marker: Marker
) -> tuple[Fetch, ...]:
    """The step's `own_writes` are left to its contract."""
    after = demonstration.after(recorded)
    following = next((one for one in demonstration.actions if one.at > recorded.at), None)
    polls = long_polls(one for action in demonstration.actions for one in action.exchanges)
    found: dict[str, Fetch] = {}
    for one in recorded.exchanges:
        if one in own_writes or not is_fetch(one, after.url):
            continue
        path = marker.address(one.path)
        if one.path in polls or (not one.status and (one.ends or time.monotonic()) - one.started > LONGEST_DELAY):
            found[path] = Fetch(path=path, long_poll=True)
        elif one.status and one.ends and following and one.ends <= following.at:
            # A request that comes late and shows nothing may be on a timer of its own.
            is_needed = carries(one, entered_by(recorded)) or is_displayed(one, after)
            found.setdefault(path, Fetch(path=path, delay=_delay(recorded, one) if is_needed else 0))
    return tuple(found.values())[:MOST_FETCHES]


def _delay(recorded: RecordedAction, fetch: Exchange) -> float:
    """For how long nothing had happened when it began."""
    if recorded.chosen_at > fetch.started:
        return 0  # it brought the options, and the choice itself waits for those
    ends = (min(one.ends or one.started, fetch.started) for one in recorded.exchanges if one.started < fetch.started)
    delay = fetch.started - max((recorded.at, recorded.chosen_at, *ends))
    return round(min(delay, LONGEST_DELAY), 1) if delay > NOTICEABLE_DELAY else 0
