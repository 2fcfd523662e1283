"""In the user's own Chrome, tells a run's tabs from the user's. The user's are neither observed nor guarded."""

import asyncio
from contextlib import suppress
from typing import Any

from playwright.async_api import BrowserContext, CDPSession, Error, Page

ASK_SECONDS = 2


def _frames(tree: dict[str, Any]) -> set[str]:
    return {tree["frame"]["id"]}.union(*map(_frames, tree.get("childFrames", ())))


class AttachedTabs:
    def __init__(self, context: BrowserContext, browser: CDPSession) -> None:
        self._context, self._browser = context, browser
        self.pages: list[Page] = []
        self._frames: dict[str, bool] = {}

    async def claim(self, page: Page) -> None:
        session = await self._context.new_cdp_session(page)
        self._frames[(await session.send("Target.getTargetInfo"))["targetInfo"]["targetId"]] = True

    async def owns(self, frame: str) -> bool:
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
