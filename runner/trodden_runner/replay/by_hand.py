"""Watches a person do a step, so that the element which they use can become a repair."""

import asyncio
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, replace
from typing import Any

from trodden_runner.browser.errors import Closed, PageError
from trodden_runner.browser.exchange import Exchange
from trodden_runner.browser.reader import PageReader
from trodden_runner.repair.harmless import may_show_the_way
from trodden_runner.repair.proposals import Found
from trodden_runner.repair.search import MoveMade
from trodden_runner.repair.view import PageView
from trodden_runner.replay.state import Located, StepState
from trodden_runner.traffic.requests import is_analytics
from trodden_taskgraph.match.query import FIELDS
from trodden_taskgraph.snapshot import Capture

LOOK_SECONDS = 0.05  # for new frames and pages
WAIT_SECONDS = 3600


@dataclass(frozen=True)
class Use:
    capture: Capture
    at: float


@asynccontextmanager
async def watching(reader: PageReader, uses: list[Use]) -> AsyncIterator[None]:
    """Appends each element that the person works during the block."""

    async def listen(frame: Any) -> None:
        with suppress(Closed, PageError):
            while True:
                text, at = await reader.call(frame, "nextUse", seconds=WAIT_SECONDS), time.monotonic()
                uses.append(Use(await reader.adopt(frame, text), at))

    listeners: dict[object, asyncio.Task[None]] = {}

    async def follow_frames() -> None:
        with suppress(Closed):
            while True:
                for frame in reader.window.page.frames:
                    if frame not in listeners or listeners[frame].done():
                        listeners[frame] = asyncio.ensure_future(listen(frame))
                await asyncio.sleep(LOOK_SECONDS)

    following = asyncio.ensure_future(follow_frames())
    try:
        await asyncio.sleep(LOOK_SECONDS)
        yield
    finally:
        for job in (following, *listeners.values()):
            job.cancel()
        await asyncio.gather(following, *listeners.values(), return_exceptions=True)


def as_repair(state: StepState, uses: Sequence[Use], exchanges: Sequence[Exchange]) -> StepState:
    """The step as located by the person, if all that they did was to reach one element and use it."""
    if (
        state.step.target is None
        or state.step.by_person
        or state.step.action.do not in ("click", "fill", "choose", "tick")
    ):
        return state
    writes = (one.started for one in exchanges if one.is_write and not (one.blocked or is_analytics(one)))
    if state.step.request and (sent := next(writes, None)):
        uses = [one for one in uses if one.at <= sent]
    captures = [one.capture for one in uses]
    query = PageView(state.node, state.run.values).query
    if state.step.action.do != "click":  # a list's option comes after the list
        del captures[max((n + 1 for n, one in enumerate(captures) if query.fits(one.element)), default=0) :]
    if not captures or (query.need == "press" and captures[-1].element.role in FIELDS):
        return state
    *way, target = captures
    if not all(may_show_the_way(one.element, one.snapshot.url) for one in way):
        return state
    found = Found(target.element, "you used it", evidence="person", source="person")
    moves = (*state.located.moves, *(MoveMade("click", one) for one in way))
    return replace(state, located=Located(found, target, moves, source="person"), help=replace(state.help, guided=True))
