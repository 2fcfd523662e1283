"""In the user's own Chrome, tells a run's tabs from the user's. The user's are neither observed nor guarded."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from playwright.async_api import BrowserContext, CDPSession, Error, Page

from trodden_taskgraph.format.site import origin_of

ASK_SECONDS = 2


def _frames(tree: dict[str, Any]) -> set[str]:
    return {tree["frame"]["id"]}.union(*map(_frames, tree.get("childFrames", ())))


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

    async def visit(self, url: str) -> None:
        if (origin := origin_of(url)) and origin not in self._origins:
            self._origins.add(origin)
            if self.on_new_origin:
                await self.on_new_origin()

    async def claim(self, page: Page) -> None:
        session = await self._context.new_cdp_session(page)
        self._frames[(await session.send("Target.getTargetInfo"))["targetInfo"]["targetId"]] = True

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
