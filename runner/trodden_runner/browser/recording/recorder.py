"""Carries the in-page recorder's messages to Python."""

import asyncio
import json
import time
from dataclasses import dataclass, field
from typing import Any, Self

from trodden_runner.browser.errors import translated
from trodden_runner.browser.reader import PageReader
from trodden_taskgraph.format.site import origin_of
from trodden_taskgraph.snapshot import Capture, Snapshot


@dataclass
class Message:
    type: str
    tab: int
    at: float  # on the monotonic clock
    url: str = ""
    details: dict[str, Any] = field(default_factory=dict, repr=False)
    capture: Capture | None = field(default=None, repr=False)
    onto: Capture | None = field(default=None, repr=False)
    page: Snapshot | None = field(default=None, repr=False)


class Recorder:
    """Queues the page's messages, and adds three of its own: 'opened', 'closed' and 'download'."""

    def __init__(self, reader: PageReader) -> None:
        self._reader, self._window = reader, reader.window
        self._inbox: asyncio.Queue[tuple[Any, Any, str]] = asyncio.Queue()
        self._finish: str | None = None  # the label of the button that ends the recording; None when not recording
        self._waiting = False  # for the next message
        self._offset = time.monotonic() - time.time()

    @classmethod
    async def listen(cls, reader: PageReader) -> Self:
        recorder, window = cls(reader), reader.window
        with translated():
            await window.context.expose_binding(
                "__troddenRecord", lambda source, text: recorder._receive(source["page"], source["frame"], text)
            )
        recorder._watch(window.page)
        window.context.on("page", recorder._opened)
        return recorder

    async def start(self, finish: str = "Done") -> None:
        self._finish, self._window.dialog_handler, self._inbox = finish, None, asyncio.Queue()
        if origin_of(self._window.page.url):
            await self._reader.each_frame("toolbar", finish)

    async def stop(self) -> None:
        self._finish = None
        await self._reader.each_frame("toolbar", None)

    def _receive(self, page: Any, frame: Any, text: str) -> str | None:
        if self._finish:
            self._inbox.put_nowait((page, frame, text))
        return self._finish

    def _post(self, page: Any, kind: str, **details: object) -> None:
        self._receive(page, page.main_frame, json.dumps({"type": kind, "at": time.time() * 1000, **details}))

    def _watch(self, page: Any) -> None:
        page.on("close", lambda _: self._post(page, "closed", last=not self._window.context.pages))
        page.on("download", lambda _: self._post(page, "download"))

    def _opened(self, page: Any) -> None:
        self._watch(page)
        self._post(page, "opened")

    def finish(self) -> None:
        self._post(self._window.opened[-1], "finish")

    @property
    def is_empty(self) -> bool:
        return self._inbox.empty()

    @property
    def is_idle(self) -> bool:
        """Whether every message that has come has been taken."""
        return self._waiting and self._inbox.empty()

    async def next(self) -> Message:
        while True:
            self._waiting = True
            page, frame, text = await self._inbox.get()
            self._waiting = False
            try:
                details = json.loads(text)
                tab, at = self._window.opened.index(page), details["at"] / 1000 + self._offset
                message = Message(details["type"], tab, at, frame.url, details)
                for key in ("capture", "onto"):
                    if key in details:
                        setattr(message, key, await self._reader.adopt(frame, details[key]))
                if "page" in details:
                    message.page = Snapshot.model_validate_json(details["page"])
            except (ValueError, KeyError, TypeError):
                continue  # the page can call the binding too
            return message
