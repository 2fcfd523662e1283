"""In the user's own Chrome, tells a run's tabs from the user's. The user's are neither observed nor guarded."""

import asyncio
import shutil
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from playwright.async_api import BrowserContext, CDPSession, Error, Page

from trodden_runner.browser.errors import PageError
from trodden_taskgraph.format.site import origin_of

ASK_SECONDS = 2


def _frames(tree: dict[str, Any]) -> set[str]:
    return {tree["frame"]["id"]}.union(*map(_frames, tree.get("childFrames", ())))


class AttachedDownload:
    """A download of one of the run's tabs. Chrome saves it where the user's own go, and it is moved from there."""

    def __init__(self, suggested_filename: str) -> None:
        self.suggested_filename = suggested_filename
        self.saved_at: asyncio.Future[str] = asyncio.get_running_loop().create_future()  # empty if it failed

    async def save_as(self, path: Path) -> None:
        if not (source := await self.saved_at) or not Path(source).is_file():
            raise PageError("Chrome did not save the download on this machine")
        await asyncio.to_thread(shutil.move, source, path)


class AttachedTabs:
    def __init__(self, context: BrowserContext, browser: CDPSession) -> None:
        self._context, self._browser = context, browser
        self.pages: list[Page] = []
        self._frames: dict[str, bool] = {}
        self._origins: set[str] = set()  # where our tabs and their frames have been
        self._shared_workers: dict[str, dict[str, Any]] = {}
        self.on_new_origin: Callable[[], Awaitable[None]] | None = None

    def add(self, page: Page) -> None:
        self.pages.append(page)
        page.on("framenavigated", lambda frame: self.visit(frame.url))

    async def watch_downloads(self, on_download: Callable[[AttachedDownload], None]) -> None:
        """Chrome goes on saving every download as the user has set it to. Only those of our tabs are followed."""
        downloads: dict[str, AttachedDownload] = {}

        async def begin(event: dict[str, Any]) -> None:
            downloads[event["guid"]] = download = AttachedDownload(event["suggestedFilename"])
            if await self.owns(event["frameId"]):
                on_download(download)

        def progress(event: dict[str, Any]) -> None:
            if event["state"] != "inProgress" and (download := downloads.pop(event["guid"], None)):
                download.saved_at.set_result(event.get("filePath", ""))

        self._browser.on("Browser.downloadWillBegin", begin)
        self._browser.on("Browser.downloadProgress", progress)
        await self._browser.send("Browser.setDownloadBehavior", {"behavior": "default", "eventsEnabled": True})

    async def visit(self, url: str) -> None:
        if (origin := origin_of(url)) and origin not in self._origins:
            self._origins.add(origin)
            if self.on_new_origin:
                await self.on_new_origin()

    async def claim(self, page: Page) -> None:
        session = await self._context.new_cdp_session(page)
        self._frames[(await session.send("Target.getTargetInfo"))["targetInfo"]["targetId"]] = True
        # The user may bring another tab to the front meanwhile.
        await session.send("Emulation.setFocusEmulationEnabled", {"enabled": True})

    async def owns_page(self, page: Page | None) -> bool:
        while page and page not in self.pages:
            page = await page.opener()
        return page is not None

    async def owns_worker(self, target: dict[str, Any]) -> bool:
        """A shared worker or a service worker is ours as soon as one of our tabs has been to its origin."""
        if target["type"] == "worker":
            return await self.owns(target.get("parentFrameId") or target.get("parentId", ""))
        self._shared_workers[target["targetId"]] = target
        return origin_of(target["url"].removeprefix("blob:")) in self._origins

    async def owns(self, frame: str) -> bool:
        """Whether a request with this frame id is ours. A shared worker or a service worker gives its own id."""
        if worker := self._shared_workers.get(frame):
            return await self.owns_worker(worker)
        if frame not in self._frames:
            try:
                self._frames[frame] = await asyncio.wait_for(self._find(frame), ASK_SECONDS)
            except TimeoutError:
                return True  # one of our tabs may be too busy to answer, and an unguarded request is the greater harm
        return self._frames[frame]

    async def _find(self, frame: str) -> bool:
        targets = (await self._browser.send("Target.getTargets"))["targetInfos"]
        if tab := next((one for one in targets if one["targetId"] == frame and one["type"] == "page"), None):
            return self._frames.get(tab.get("openerId", ""), False)
        for inner in (one for page in self.pages if not page.is_closed() for one in page.frames):
            # Only a frame with a process of its own has a session, which lists the others.
            with suppress(Error):
                session = await self._context.new_cdp_session(inner)
                found = frame in _frames((await session.send("Page.getFrameTree"))["frameTree"])
                await session.detach()
                if found:
                    return True
        return False

    async def close_tabs(self) -> None:
        for page in self.pages:
            with suppress(Error):
                await page.close()
