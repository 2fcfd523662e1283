"""Server-sent events. They say only that something has changed; the page then fetches itself again."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping

from fastapi import Request
from fastapi.responses import StreamingResponse

KEEP_ALIVE_SECONDS = 15


def is_closing(request: Request) -> bool:
    """Whether the server is shutting down. It waits for responses to end, so an endless stream must check this."""
    server = getattr(request.app.state, "server", None)
    return server is not None and bool(server.should_exit)


async def events(
    request: Request, stamps: Callable[[], Awaitable[Mapping[str, object]]], every: float
) -> AsyncIterator[str]:
    """Polls `stamps`, and yields an event for each stamp at first and whenever it changes."""
    told: Mapping[str, object] = {}
    silent = 0.0
    yield "retry: 2000\n\n"
    while not is_closing(request):
        now = await stamps()
        news = "".join(f"event: {name}\ndata: {stamp}\n\n" for name, stamp in now.items() if told.get(name) != stamp)
        if news or silent > KEEP_ALIVE_SECONDS:
            yield news or ":\n\n"
            told, silent = now, 0
        await asyncio.sleep(every)
        silent += every


def stream(lines: AsyncIterator[str]) -> StreamingResponse:
    return StreamingResponse(lines, media_type="text/event-stream", headers={"X-Accel-Buffering": "no"})
