"""Streams a window to a person who cannot see it, and passes on their mouse and keyboard input."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from typing import Annotated, Literal, Protocol

from playwright.async_api import Error, FileChooser, Page, ScreencastFrame
from pydantic import BaseModel, Field

from trodden_runner.browser import popups
from trodden_runner.browser.errors import Closed
from trodden_runner.browser.popups import Popup
from trodden_runner.browser.reader import PageReader
from trodden_runner.browser.window import Window
from trodden_taskgraph import limits

FOLLOW_SECONDS = 0.1
PAUSE_SECONDS = 1.5
QUALITY = 80
LAST_LOOK_MS = 1_000
MOST_WAITING = 1_000  # gestures

Fraction = Annotated[float, Field(ge=0, le=1)]


class Gesture(BaseModel):
    """`x` and `y` are fractions of the picture."""

    do: Literal["move", "down", "up", "wheel", "key", "text", "back", "tab", "cancel"]
    x: Fraction = 0
    y: Fraction = 0
    button: Literal["left", "middle", "right"] = "left"
    count: Annotated[int, Field(ge=1, le=3)] = 1
    held: list[Literal["ControlOrMeta", "Alt", "Shift"]] = []  # during a click
    by: tuple[Annotated[float, Field(ge=-1e5, le=1e5)], Annotated[float, Field(ge=-1e5, le=1e5)]] = (0, 0)
    text: Annotated[str, Field(max_length=limits.VALUE_CHARACTERS, repr=False)] = ""  # or a key, as in Shift+Tab


class Viewer(Protocol):
    """Shows dialogs, file choosers and pop-ups, which a browser draws outside the page and does not stream."""

    pointing: bool

    async def answer_dialog(self, kind: str, message: str) -> tuple[bool, str | None]: ...

    async def choose_files(self) -> Sequence[str]: ...

    async def use_popup(self, popup: Popup) -> str | None: ...


class Mirror:
    def __init__(self, viewer: Viewer) -> None:
        self.picture = b""  # a JPEG, which is never stored
        self.serial = 0
        self.url = ""
        self._viewer, self._size = viewer, (0.0, 0.0)
        self._gestures: asyncio.Queue[Gesture] = asyncio.Queue(MOST_WAITING)
        self._page: Page | None = None
        self._has_worked = False  # since the last picture that was taken
        self._pressed: Gesture | None = None

    def send(self, gesture: Gesture) -> None:
        """Queues a gesture without waiting, since a click that opens a dialog ends only when that is answered."""
        with suppress(asyncio.QueueFull):
            self._gestures.put_nowait(gesture)

    async def caught_up(self) -> None:
        await self._gestures.join()

    @asynccontextmanager
    async def showing(self, window: Window, own_screen: bool) -> AsyncIterator[None]:
        """Streams the window during the block. With `own_screen`, it shows its own dialogs and file choosers."""
        if not own_screen:
            window.remote_handler = self._viewer.answer_dialog
            window.context.on("page", lambda page: page.on("filechooser", self._fill_chooser))
            window.page.on("filechooser", self._fill_chooser)
        self._gestures, self._page = asyncio.Queue(MOST_WAITING), None
        jobs = [asyncio.ensure_future(self._follow(window)), asyncio.ensure_future(self._work(window))]
        try:
            yield
            with suppress(Closed, Error):  # a run ends before the stream has caught up with its last page
                self.picture = await window.page.screenshot(type="jpeg", quality=QUALITY, timeout=LAST_LOOK_MS)
                self.url, self.serial = window.page.url, self.serial + 1
        finally:
            for job in jobs:
                job.cancel()
            await asyncio.gather(*jobs, return_exceptions=True)

    def _take(self, frame: ScreencastFrame) -> None:
        self.picture, self._size = frame["data"], (frame["viewportWidth"], frame["viewportHeight"])
        self.serial += 1

    async def _follow(self, window: Window) -> None:
        """Keeps streaming the tab that is current, or that has just opened."""
        current, tabs = None, 1
        shown: Page | None = None
        while True:
            with suppress(Closed, Error):
                if window.page is not current or self._page is None or self._page.is_closed():
                    self._page = current = window.page
                if len(window.opened) > tabs:
                    self._page, tabs = window.opened[-1], len(window.opened)
                self.url = self._page.url
                if self._page is not shown:
                    before, shown = shown, self._page
                    size = shown.viewport_size
                    await shown.screencast.start(on_frame=self._take, quality=QUALITY, size=size and {**size})
                    if before:
                        await before.screencast.stop()
            await asyncio.sleep(FOLLOW_SECONDS)

    async def _work(self, window: Window) -> None:
        while True:
            gesture = await self._next_gesture()
            with suppress(Closed, Error):
                await self._make(window, self._page or window.page, gesture)
            self._has_worked |= gesture.do != "move"
            self._gestures.task_done()

    async def _next_gesture(self) -> Gesture:
        """The stream may lose the last frame of an animation, so once the person pauses, a picture is taken too."""
        with suppress(TimeoutError):
            async with asyncio.timeout(PAUSE_SECONDS):
                return await self._gestures.get()
        if self._page and self._has_worked:
            with suppress(Error):
                picture = await self._page.screenshot(
                    type="jpeg", quality=QUALITY, caret="initial", timeout=LAST_LOOK_MS
                )
                self.picture, self.serial = picture, self.serial + 1
        self._has_worked = False
        return await self._gestures.get()

    async def _make(self, window: Window, page: Page, gesture: Gesture) -> None:
        if gesture.do in ("move", "down", "up", "wheel"):
            await page.mouse.move(gesture.x * self._size[0], gesture.y * self._size[1])
        if await self._opens_popup(page, gesture):
            return
        match gesture.do:
            case "down":
                self._pressed = gesture
                for key in gesture.held:
                    await page.keyboard.down(key)
                await page.mouse.down(button=gesture.button, click_count=gesture.count)
            case "up" if pressed := self._pressed:
                self._pressed = None
                await page.mouse.up(button=gesture.button, click_count=gesture.count)
                for key in pressed.held:
                    await page.keyboard.up(key)
            case "wheel":
                await page.mouse.wheel(*gesture.by)
            case "key":
                await page.keyboard.press(gesture.text)
            case "text" if len(gesture.text) == 1:
                await page.keyboard.type(gesture.text)
            case "text":
                await page.keyboard.insert_text(gesture.text)
            case "back":
                await page.go_back(wait_until="commit")
            case "tab" if page in (tabs := window.context.pages):
                self._page = tabs[(tabs.index(page) + 1) % len(tabs)]
            case "cancel":
                await PageReader(window).each_frame("stopPointing")

    async def _opens_popup(self, page: Page, gesture: Gesture) -> bool:
        """If so, the viewer has shown it, and the page has been given the answer."""
        clicks = gesture.do == "down" and gesture.button == "left"
        if self._viewer.pointing or not (
            clicks or (gesture.do in ("key", "text") and gesture.text in popups.OPENING_KEYS)
        ):
            return False
        if not (found := await popups.find(page, self._size, gesture.x * self._size[0] if clicks else None)):
            return False
        if (value := await self._viewer.use_popup(found[1])) is not None:
            await popups.answer(*found, value)
        return True

    async def _fill_chooser(self, chooser: FileChooser) -> None:
        if paths := await self._viewer.choose_files():
            with suppress(Error):
                await chooser.set_files(paths)
