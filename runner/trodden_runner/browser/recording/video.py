"""Records a window as one MP4, with a cursor and highlights, and with its secrets painted over.

The site's tabs are never recorded directly. Screenshots of them are covered and shown on a blank page in a second
browser, and that page is recorded. So the video continues across tabs, and survives the window closing.
"""

import asyncio
import os
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from playwright.async_api import Error, JSHandle, Locator, ViewportSize

from trodden_runner.browser import scripts
from trodden_runner.browser.chromium import Chromium
from trodden_runner.browser.errors import Closed, translated
from trodden_runner.browser.recording.camera import API, Camera, Picture
from trodden_runner.browser.window import Window
from trodden_taskgraph.errors import BadInput, BrowserError

FPS = 15
USUAL_SIZE = ViewportSize(width=1280, height=720)
PAUSE_SECONDS = 0.1  # between screenshots, to leave CPU time for the site
GLIDE_MS = 300  # how long the cursor takes to reach its target
HOLD_MS = 300  # how long it rests there before the action
ELEMENT_MS = 1000
LAST_SECONDS = 1.0  # the last page stays long enough to be read
LAST_PICTURE_SECONDS = 4  # how long to try for a safe screenshot of the last page

Known = Callable[[], Iterable[str]]


def check_path(path: Path) -> None:
    if path.suffix.lower() != ".mp4":
        raise BadInput(f"A video is an MP4 file, and '{path}' is not named like one. End its name with .mp4.")
    try:
        existed = os.path.lexists(path)
        path.open("ab").close()
        if not existed:
            path.unlink()
    except OSError as error:
        raise BadInput(
            f"The video cannot be written to '{path}': {error.strerror}. Name a file in a folder that you can write to."
        ) from None


class VideoRecorder:
    def __init__(self, window: Window, studio: JSHandle, secrets: Known) -> None:
        self._window, self._studio, self._secrets = window, studio, secrets
        self._camera = Camera()
        self._turn = asyncio.Lock()
        self._shown: Picture | None = None

    def hide(self, value: str) -> None:
        """From now on, covers this value wherever a page shows it."""
        self._camera.hide(value)

    async def conceal(self, field: Locator) -> None:
        """Covers the field whatever it holds, since a half-typed secret cannot be recognized by its text."""
        with translated():
            await field.evaluate(f"(element) => {API}.conceal(element)")

    async def point(self, target: Locator, typed: str = "") -> None:
        """Highlights the target, and moves the cursor to it. `typed` is what is about to go into it."""
        self._update_secrets()
        if self._camera.holds_secret(typed):
            await self.conceal(target)
        # If the target has gone, leave it to the action to report that.
        with suppress(Error):
            if not await target.is_visible():
                return
            await target.scroll_into_view_if_needed(timeout=ELEMENT_MS)
            await self.capture()
            if box := await target.bounding_box(timeout=ELEMENT_MS):
                await self._studio.evaluate("(studio, box) => studio.point(box)", box)
                await asyncio.sleep((GLIDE_MS + HOLD_MS) / 1000)

    async def capture(self) -> bool:
        """Shows a new screenshot. Returns False, and keeps the last one, if no safe one could be taken."""
        async with self._turn:
            self._update_secrets()
            with suppress(Closed, Error):
                if picture := await self._camera.picture(self._window.page):
                    if picture != self._shown:
                        await self._studio.evaluate("(studio, picture) => studio.show(picture)", vars(picture))
                    self._shown = picture
                    return True
        return False

    @asynccontextmanager
    async def paused(self) -> AsyncIterator[None]:
        """Keeps showing the last screenshot during the block."""
        async with self._turn:
            yield

    async def run(self, stop: asyncio.Event) -> None:
        while not stop.is_set():
            await self.capture()
            await asyncio.sleep(PAUSE_SECONDS)
        with suppress(TimeoutError):
            async with asyncio.timeout(LAST_PICTURE_SECONDS):
                while self._window.context.pages and not await self.capture():
                    await asyncio.sleep(PAUSE_SECONDS)
        await asyncio.sleep(LAST_SECONDS)

    def _update_secrets(self) -> None:
        for value in self._secrets():
            self.hide(value)


@asynccontextmanager
async def record_video(window: Window, path: Path | None, secrets: Known) -> AsyncIterator[VideoRecorder | None]:
    """Records the block, however it ends. `secrets` returns the values known so far. Without a path, does nothing."""
    if path is None:
        yield None
        return
    check_path(path)
    size = window.page.viewport_size or USUAL_SIZE
    async with Chromium() as chromium:
        with translated():
            await window.context.add_init_script(scripts.source("camera"))
            for frame in (frame for tab in window.context.pages for frame in tab.frames if frame.url):
                await frame.evaluate(scripts.source("camera"))
            page = await (await chromium.browser()).new_page(viewport=size)
            studio = await page.evaluate_handle(scripts.source("studio"), {"glideMs": GLIDE_MS, "holdMs": HOLD_MS})
        try:
            await page.screencast.start(path=path.absolute(), size={**size}, fps=FPS)
        except Error:
            raise BrowserError(
                "This browser cannot record an MP4. Set TRODDEN_BROWSER to a newer Chromium, or leave out --video."
            ) from None
        window.video_recorder, stop = VideoRecorder(window, studio, secrets), asyncio.Event()
        running = asyncio.ensure_future(window.video_recorder.run(stop))
        try:
            yield window.video_recorder
        finally:
            window.video_recorder = None
            stop.set()
            await running
            try:
                await page.screencast.stop()
            except (Error, OSError):
                raise BrowserError(
                    f"The work has ended, but its video could not be saved to '{path}'. Check the disk's free space,"
                    " and look at the site before you do the work again."
                ) from None
