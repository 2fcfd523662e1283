"""One fresh browser context: its tabs, native dialogs and downloads."""

import asyncio
import json
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, cast

from playwright.async_api import BrowserContext, Dialog, Download, Error, Locator, Page, ViewportSize

from trodden_runner.browser import preferences, scripts
from trodden_runner.browser.access import TLS_ERROR_PAGE, Access, why_no_access, why_no_connection
from trodden_runner.browser.attached_tabs import AttachedDownload, AttachedTabs
from trodden_runner.browser.chromium import Chromium
from trodden_runner.browser.errors import Closed, TimedOut, translated
from trodden_runner.browser.exchange import Exchange
from trodden_runner.browser.interception import Interception
from trodden_taskgraph.format.site import origin_of
from trodden_taskgraph.stops import Stop
from trodden_taskgraph.store.profiles import State

DOWNLOAD_SECONDS = 600
MIRRORED_SIZE = (1280, 720)


@dataclass(frozen=True)
class AnsweredDialog:
    """A native dialog that came up, and how it was answered."""

    kind: str
    message: str
    accepted: bool
    text: str | None = None


# Given a dialog's kind and message: whether to accept it, and with what text.
DialogHandler = Callable[[str, str], tuple[bool, str | None] | Awaitable[tuple[bool, str | None]]]


def decline_dialogs(kind: str, message: str) -> tuple[bool, str | None]:
    """Says no to every question. An alert is acknowledged, and a page may be left."""
    return kind in ("alert", "beforeunload"), None


class Recording(Protocol):
    """A video that is being made of a window."""

    def hide(self, value: str) -> None: ...

    async def conceal(self, field: Locator) -> None: ...

    async def point(self, target: Locator, typed: str = "") -> None: ...

    def paused(self) -> AbstractAsyncContextManager[None]: ...


class Window:
    def __init__(
        self,
        chromium: Chromium,
        context: BrowserContext,
        interception: Interception,
        attached: AttachedTabs | None = None,
    ) -> None:
        self.chromium, self.context, self._interception, self._attached = chromium, context, interception, attached
        self.traffic, self.timeouts = interception.traffic, chromium.timeouts
        # A person can see it and work it, on a screen or in a mirror.
        self.headed = bool(chromium.headed or chromium.mirror or chromium.cdp)
        self.dialog_handler: DialogHandler | None = decline_dialogs  # None leaves dialogs to the person
        self.remote_handler: DialogHandler | None = None  # asks a person who sees the window only in a mirror
        self.video_recorder: Recording | None = None
        self.dialogs: list[AnsweredDialog] = []
        self.opened: list[Page] = []  # every tab there has been
        self.downloads: list[Download | AttachedDownload] = []
        self.access = Access()
        self._tabs: dict[int, Page] = {}
        self._tab = 0
        self._top_frames: set[str] = set()
        self._last_state: State | None = None
        if not attached:
            context.on("page", self._adopt)
        context.on("dialog", self._answer)

    @classmethod
    @asynccontextmanager
    async def open(
        cls,
        chromium: Chromium,
        viewport: tuple[int, int] | None,
        recording: bool = False,
        state: State | None = None,
        access: Access | None = None,
    ) -> AsyncIterator["Window"]:
        browser = await chromium.browser()
        viewport = preferences.viewport() or viewport
        viewport = viewport or (MIRRORED_SIZE if chromium.mirror and not chromium.headed else None)
        size = ViewportSize(width=viewport[0], height=viewport[1]) if viewport else None
        options = {"viewport": size, "no_viewport": size is None, "storage_state": state, **preferences.of_context()}
        # A guarded browser must not get round its guard, and the user's own has its own ways in.
        access = Access(log_in=access.log_in) if access and chromium.is_guarded else access or Access()
        options |= access.context_options()
        with translated():
            if chromium.cdp:
                context = browser.contexts[0]
                attached = AttachedTabs(context, await browser.new_browser_cdp_session())
                session = await browser.new_browser_cdp_session()
            else:
                attached = None
                context, session = await asyncio.gather(
                    browser.new_context(**options), browser.new_browser_cdp_session()
                )
        interception = Interception(session, attached)
        try:
            context.set_default_timeout(chromium.timeouts.page * 1000)
            window = cls(chromium, context, interception, attached)
            window.access = access
            with translated():
                if attached:
                    await attached.watch_downloads(window.downloads.append)
                await interception.start(context, scripts.bundle(recording))
                await window.new_tab(0)
            async with chromium.mirror.showing(window, chromium.headed) if chromium.mirror else nullcontext():
                yield window
        finally:
            # The guard goes last, since a page that is closing may still try to send something.
            with suppress(Exception):
                await (attached.close_tabs() if attached else context.close())
            await interception.close()

    @property
    def page(self) -> Page:
        """The current step's tab. If the site did not open that one, or has closed it, the last one that is open."""
        page = self._tabs.get(self._tab)
        if page is None or page.is_closed():
            page = next((one for one in reversed(self.opened) if not one.is_closed()), None)
        if page is None:
            raise Closed
        return page

    @property
    def status(self) -> int:
        """The HTTP status of the page that the tab shows."""
        url = self.page.url.partition("#")[0]
        return next(
            (
                one.status
                for one in reversed(self.traffic.exchanges)
                if one.is_document and one.url == url and not one.blocked
            ),
            0,
        )

    async def state(self) -> State:
        """Its cookies, local storage and IndexedDB."""
        with translated():
            return self._last_state or cast(State, await self.context.storage_state(indexed_db=True))

    async def make_disposable(self) -> None:
        """Nothing that its pages store from now on outlives it: `state` stays as it is now."""
        self._last_state = await self.state()

    @property
    def is_disposable(self) -> bool:
        return self._last_state is not None

    def forget_events(self) -> None:
        """For a window that goes on to another run."""
        for events in (self.traffic.exchanges, self.dialogs, self.downloads):
            events.clear()

    @property
    def viewport(self) -> tuple[int, int] | None:
        size = self.page.viewport_size
        return (size["width"], size["height"]) if size else None

    async def restore_session_storage(self, origin: str, items: str) -> None:
        """Gives the first page of that origin these items, a JSON object. Playwright's state leaves them out."""
        script = f"""if (location.origin === {json.dumps(origin)} && !sessionStorage.length)
            Object.entries(JSON.parse({json.dumps(items)})).forEach((item) => sessionStorage.setItem(...item));"""
        with translated():
            await self.context.add_init_script(script)

    async def watch(self, everything: bool) -> None:
        """With `everything`, the guard sees the requests for images and scripts too, which slows a page down."""
        with translated():
            await self._interception.watch(everything)

    async def until_closed(self) -> None:
        while self.context.pages:
            with suppress(Error):
                await self.context.pages[0].wait_for_event("close", timeout=0)

    def is_tab_request(self, exchange: Exchange) -> bool:
        """Whether a page load is for a tab that has shown a page before, rather than for a frame or a new tab."""
        return exchange.frame in self._top_frames

    def has_tab(self, tab: int) -> bool:
        return tab in self._tabs

    def switch(self, tab: int) -> None:
        self._tab = tab

    async def new_tab(self, tab: int) -> None:
        with translated():
            self._tabs[tab] = page = await self.context.new_page()
            if self._attached:
                self._adopt(page)
                await self._attached.claim(page)

    async def ensure_tab(self) -> None:
        if not self.has_tab(self._tab):
            await self.new_tab(self._tab)

    def name_newest(self, tab: int) -> None:
        """Gives the latest tab the number by which steps refer to it."""
        self._tabs[tab] = self.opened[-1]

    def name_each_tab(self) -> None:
        self._tabs = dict(enumerate(self.opened))

    async def goto(self, url: str) -> None:
        downloads, exchanges = len(self.downloads), len(self.traffic.exchanges)
        with translated():
            if self._attached:
                await self._attached.visit(url)  # a service worker may answer, and then no request shows the address
            try:
                await self.page.goto(url, wait_until="commit")
            except Error as error:
                if "Download is starting" not in error.message:
                    raise
                await self.traffic.until(lambda: len(self.downloads) > downloads, self.timeouts.page)
            finally:
                self._top_frames.update(
                    [one.frame for one in self.traffic.exchanges[exchanges:] if one.is_document][:1]
                )

    async def why_no_access(self, url: str, error: str = "") -> Stop | None:
        """Why the page did not open, if a certificate or an HTTP log-in is the cause. `error` is the network's."""
        last = next((one for one in reversed(self.traffic.exchanges) if one.is_document), None)
        if last and last.status == 503 and self.access.certificates:
            with suppress(Error):
                if failed := TLS_ERROR_PAGE.search(await self.page.inner_text("body")):
                    return why_no_connection(failed[1], origin_of(last.url))
        elif last and (last.status == 407 or (last.status == 401 and last.asks_for_log_in)):
            error = f"HTTP {last.status}"
        return why_no_access(error, origin_of(last.url if last else url))

    async def reopen(self, url: str) -> None:
        """Loads the page anew, even if the tab is at that URL, or at one that differs only in its fragment."""
        if "#" in url:
            await self.unload()
        await self.goto(url)

    async def unload(self) -> None:
        with translated():
            await self.page.goto("about:blank")

    async def navigate(self, where: str) -> None:
        page = self.page
        with translated():
            if where == "close-tab":
                if sum(not one.is_closed() for one in self.opened) > 1:
                    await page.close()
            else:
                await {"back": page.go_back, "forward": page.go_forward, "reload": page.reload}[where](
                    wait_until="commit"
                )

    async def save_download(self, path: Path) -> str:
        """Saves the latest download, and returns the name that the site suggests for it."""
        download = self.downloads[-1]
        with translated():
            try:
                await asyncio.wait_for(download.save_as(path), DOWNLOAD_SECONDS)
            except TimeoutError:
                raise TimedOut("the download did not end in time") from None
        return download.suggested_filename

    def _adopt(self, page: Page) -> None:
        self.opened.append(page)
        page.on("download", lambda download: self.downloads.append(download))
        if self._attached:
            page.on("popup", self._adopt)
            self._attached.add(page)

    async def _answer(self, dialog: Dialog) -> None:
        if (handler := self.dialog_handler or self.remote_handler) is None or (
            self._attached and dialog.page not in self.opened
        ):
            return
        answer = handler(dialog.type, dialog.message)
        accept, text = answer if isinstance(answer, tuple) else await answer
        if handler is not self.remote_handler:
            self.dialogs.append(AnsweredDialog(dialog.type, dialog.message, accept, text))
        with suppress(Error):
            await (dialog.accept(dialog.default_value if text is None else text) if accept else dialog.dismiss())
