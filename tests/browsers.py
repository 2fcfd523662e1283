"""One event loop for each test process, and the browsers that stay open on it.

Starting Playwright and Chromium costs as much as two runs of a task. So when Trodden opens a browser with the usual
settings on this loop, it is lent one that an earlier test left idle. Each run still gets a new browser context.
"""

import asyncio
import os
import threading
from contextlib import contextmanager, suppress
from unittest.mock import patch

from trodden_runner.browser.chromium import Chromium
from trodden_taskgraph import settings

LOOP = asyncio.new_event_loop()


def _launch_settings():
    return [settings.get(name) for name in ("browser", "browser_args", "proxy", "prevent_resends")]


@contextmanager
def sharing_browsers():
    start, close = Chromium._start, Chromium.__aexit__
    usual = [os.environ["TRODDEN_BROWSER"], os.environ["TRODDEN_BROWSER_ARGS"], "", ""]
    idle, lent = [], set()

    async def borrow(chromium):
        is_special = chromium.headed or chromium.cdp or chromium._arguments or _launch_settings() != usual
        if not is_special and asyncio.get_running_loop() is LOOP:
            lent.add(chromium)
            chromium._borrowed = None  # it may be kept for longer than the owner of that driver
            if idle:
                previous = idle.pop()
                chromium._playwright = previous._playwright
                return await previous.browser()
        return await start(chromium)

    async def give_back(chromium, *_):
        await asyncio.sleep(0)  # `borrow` may not have begun yet
        if chromium in lent:
            lent.remove(chromium)
            with suppress(Exception):  # a failed launch has been reported to whoever needed the browser
                browser = await chromium.browser()
                if browser.is_connected() and not browser.contexts:
                    idle.append(chromium)
                    return
        await close(chromium)

    with patch.multiple(Chromium, _start=borrow, __aexit__=give_back):
        yield
    for chromium in idle:
        LOOP.run_until_complete(chromium.__aexit__())


def running_on_shared_loop():
    """Makes `asyncio.run` use the shared loop, where the idle browsers are. Other threads keep their own loops."""
    run, thread = asyncio.run, threading.current_thread()

    def run_shared(work, **options):
        return LOOP.run_until_complete(work) if threading.current_thread() is thread else run(work, **options)

    return patch("asyncio.run", run_shared)
