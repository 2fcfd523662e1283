"""Lets a person log in by hand, and saves the browser's cookies and storage in a profile."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager, suppress

from trodden_runner.browser.access import Access
from trodden_runner.browser.chromium import Chromium
from trodden_runner.browser.errors import Closed, PageError
from trodden_runner.browser.exchange import Exchange
from trodden_runner.browser.window import Window
from trodden_runner.ports import Draft
from trodden_runner.runs.profile import origin_of_form, user_of
from trodden_runner.sites import access_to
from trodden_runner.teach.commit_gate import CommitGate
from trodden_taskgraph.errors import TroddenError
from trodden_taskgraph.format.site import Site, origin_of
from trodden_taskgraph.logins import log_ins
from trodden_taskgraph.store.home import Home
from trodden_taskgraph.store.profiles import BY_HAND


async def sign_in(
    home: Home, chromium: Chromium, name: str, url: str | None, finished: Callable[[], Awaitable[object]]
) -> list[str]:
    """Waits until the window is closed or `finished` returns, and saves the profile. Returns the visited origins."""
    profile = home.profiles.get(name)
    async with Window.open(chromium, None, state=profile.state, access=access_to([url] if url else [])) as window:
        window.dialog_handler = None
        try:
            if url:
                await window.goto(url)
        except PageError as error:
            raise TroddenError(f"{url} cannot be reached ({error}). Check the address and the network.") from None
        waits = [asyncio.ensure_future(one) for one in (finished(), window.until_closed())]
        try:
            for ended in (await asyncio.wait(waits, return_when=asyncio.FIRST_COMPLETED))[0]:
                ended.result()
        finally:
            for wait in waits:
                wait.cancel()
        exchanges = window.traffic.exchanges
        posted = dict.fromkeys((origin_of(one.url) for one in exchanges if one.is_write), BY_HAND)
        home.profiles.save(profile, await window.state(), posted)
    return list(dict.fromkeys(origin_of(one.url) for one in exchanges if one.is_document))


class TeachingProfile:
    """The log-in profile that teaching starts from, if any. Opens the window with it, and keeps it up to date."""

    def __init__(self, home: Home | None = None, name: str | None = None) -> None:
        self._is_saved = True  # whether the profile has its latest window's state
        self._home, self._profile = home, home.profiles.get(name) if home and name else None
        self.exchanges: Sequence[Exchange] = ()  # of its latest window

    @asynccontextmanager
    async def window(
        self,
        chromium: Chromium,
        viewport: tuple[int, int] | None,
        access: Access,
        recording: bool = False,
        gate: CommitGate | None = None,
    ) -> AsyncIterator[Window]:
        profile = self._profile
        async with Window.open(chromium, viewport, recording, profile.state if profile else None, access) as window:
            self.exchanges = window.traffic.exchanges
            yield window
            # A page may keep a write that did not leave in its storage, and send it when it is next opened.
            self._is_saved = not (gate and gate.withheld)
            if self._home and profile and self._is_saved:  # a site may have renewed its session
                with suppress(Closed, PageError):
                    self._home.profiles.save(profile, await window.state(), {})

    def note_log_ins(self, draft: Draft) -> Draft:
        """Records in the profile which user the draft logs in as, and returns the draft unchanged."""
        if self._home and self._profile and self._is_saved:
            version, site = draft.version, Site(draft.version.site)
            users = {
                origin_of_form(version, one, site): user_of(version, one, draft.defaults) for one in log_ins(version)
            }
            self._home.profiles.save(self._profile, self._profile.state, users)
        return draft


LOGGED_OUT = TeachingProfile()
