"""Starts and stops the browser. Nothing heavy is imported here, so that it can start while the rest loads."""

import asyncio
import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import AbstractAsyncContextManager, contextmanager, suppress
from importlib import import_module
from typing import Any, Protocol, Self

from playwright.async_api import Browser, Error, Playwright, async_playwright

from trodden_runner.browser import executable, preferences, scripts
from trodden_runner.browser.switches import switches
from trodden_runner.timeouts import Timeouts
from trodden_taskgraph.errors import BrowserError

CLOSE_SECONDS = 10
ATTACH_SECONDS = 15


@contextmanager
def _without_debug_logs() -> Iterator[None]:
    """Playwright's debug logs print every value that is typed, secrets included."""
    os.environ.pop("DEBUGP", None)
    # Its Python side read DEBUG when it was imported, and has no public switch.
    with suppress(ImportError, AttributeError):
        import_module("playwright._impl.utils.debug_logger").debug_logger._names.clear()
    hidden = {name: os.environ.pop(name) for name in ("DEBUG", "PWDEBUG") if name in os.environ}
    try:
        yield
    finally:
        os.environ.update(hidden)


def has_display() -> bool:
    return sys.platform != "linux" or bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))


async def _attach(playwright: Playwright, said: str) -> Browser:
    address = f"http://127.0.0.1:{said}" if said.isdecimal() else said if "://" in said else f"http://{said}"
    try:
        # With its defaults, Playwright would take all of the user's downloads, and delete them when it leaves.
        return await playwright.chromium.connect_over_cdp(address, timeout=ATTACH_SECONDS * 1000, no_defaults=True)
    except Error:
        raise BrowserError(
            f"No Chrome answers at {address.partition('?')[0]}. Start one with --remote-debugging-port=9222 and a "
            "--user-data-dir of its own, and give --cdp 9222."
        ) from None


class RemoteView(Protocol):
    """Shows each window to a person who is not at its screen."""

    def showing(self, window: Any, on_screen: bool, /) -> AbstractAsyncContextManager[None]: ...


class Chromium:
    """Launches in the background on entry, and is gone on exit however the block ends."""

    timeouts = Timeouts()

    def __init__(
        self, headed: bool = False, arguments: Sequence[str] = (), mirror: RemoteView | None = None, cdp: str = ""
    ) -> None:
        """With `cdp`, it attaches to the Chrome at that address, and leaves it running."""
        self.headed, self._arguments, self.mirror, self.cdp = headed, arguments, mirror, cdp
        self._playwright: Playwright | None = None
        self._borrowed: Playwright | None = None  # another browser's driver, which outlives this one
        self._wanted = True

    async def __aenter__(self) -> Self:
        self._launch = asyncio.ensure_future(self._start())
        return self

    async def __aexit__(self, *_: object) -> None:
        self._wanted = False
        # Whatever went wrong in the launch has been reported by `browser`, or no longer matters.
        with suppress(Exception):
            await asyncio.wait_for((await self._launch).close(), CLOSE_SECONDS)
        if self._playwright:
            with suppress(Exception):
                await self._playwright.stop()

    @property
    def is_guarded(self) -> bool:
        """A caller's own proxy is a guard, which no setting may get round."""
        return any(one.startswith("--proxy-server") for one in self._arguments)

    def another(self) -> "Chromium":
        return Chromium(self.headed, self._arguments, cdp=self.cdp)

    def hidden_sibling(self) -> "Chromium":
        """Another browser with no window. It shares this one's driver, so it must be closed first."""
        sibling = type(self)(arguments=self._arguments)
        sibling._borrowed = self._playwright
        return sibling

    async def browser(self) -> Browser:
        return await asyncio.shield(self._launch)

    async def is_alive(self) -> bool:
        return (await self.browser()).is_connected()

    async def _start(self) -> Browser:
        if self.headed and not self.cdp and not has_display():
            raise BrowserError("There is no display for a browser window. Run this on a desktop, or set DISPLAY.")
        arguments = switches(self._arguments)
        playwright = self._borrowed or await self._start_driver()
        if self.cdp:
            return await _attach(playwright, self.cdp)
        path = executable.find(playwright.chromium.executable_path)
        proxy = None if self.is_guarded else preferences.proxy()
        # The sandbox cannot work for root, nor where user namespaces are turned off.
        as_root = hasattr(os, "geteuid") and os.geteuid() == 0
        for sandbox in (False,) if as_root else (True, False):
            try:
                return await playwright.chromium.launch(
                    executable_path=path,
                    headless=not self.headed,
                    args=arguments,
                    proxy=proxy,
                    chromium_sandbox=sandbox,
                    handle_sigint=False,
                )
            except Error as error:
                cause = (re.findall(r"\[err\] (.*)", error.message) or error.message.splitlines())[0]
        raise BrowserError(f"{path} did not start: {cause[:200]}\nCheck TRODDEN_BROWSER and TRODDEN_BROWSER_ARGS.")

    async def _start_driver(self) -> Playwright:
        with _without_debug_logs():
            self._playwright = playwright = await async_playwright().start()
        if not self._wanted:
            raise BrowserError("The browser was not needed after all.")
        await playwright.selectors.register("trodden", scripts.source("engine"), content_script=True)
        return playwright
