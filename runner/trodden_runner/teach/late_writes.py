"""Keeps a teaching's window open for the writes that a page sends late: after a pause in typing, or an undo period."""

import time

from trodden_runner.browser.window import Window
from trodden_runner.teach.builder.demonstration import Demonstration, RecordedAction
from trodden_runner.teach.builder.evidence import activates, entered_by, notices_after
from trodden_runner.traffic.requests import SHORTEST_CARRIED, carries, is_analytics
from trodden_taskgraph.format.actions import Fill
from trodden_taskgraph.match.query import PRESSED


async def wait_for_late_writes(window: Window, demonstration: Demonstration) -> None:
    traffic, timeouts = window.traffic, window.timeouts
    for recorded in demonstration.actions:
        if recorded.snapshot.document == demonstration.end.document:
            await _wait_for(window, demonstration, recorded)
    last = max((one.at for one in demonstration.actions), default=0)
    own = [one for one in traffic.exchanges if one.is_write and one.started > last - timeouts.undo]
    await traffic.until(lambda: not any(one.pending and not is_analytics(one) for one in own), timeouts.any_request)


async def _wait_for(window: Window, demonstration: Demonstration, recorded: RecordedAction) -> None:
    traffic, timeouts, typed = window.traffic, window.timeouts, entered_by(recorded)
    if isinstance(recorded.action, Fill) and len(typed[0]) >= SHORTEST_CARRIED:
        seconds = timeouts.debounce
    elif activates(recorded) and notices_after(demonstration, recorded):
        seconds = timeouts.undo if _offers_undo(demonstration, recorded) else timeouts.debounce
    else:
        return

    def has_left() -> bool:
        later = (one for one in traffic.exchanges if one.started > recorded.at and not is_analytics(one))
        return any(carries(one, typed) if typed else one.is_write for one in later)

    await traffic.until(has_left, recorded.at + seconds - time.monotonic())


def _offers_undo(demonstration: Demonstration, recorded: RecordedAction) -> bool:
    """Whether a button has come with the notice, whatever it is called."""
    old = {one.ref for one in recorded.snapshot.elements if one.shown}
    new = (one for one in demonstration.after(recorded).elements if one.shown and one.ref not in old)
    return any(one.role in PRESSED for one in new)
