"""Repeats a click that came before the page's scripts were listening. That is not drift, so nothing is stored."""

import time
from contextlib import suppress

from trodden_runner.browser.errors import PageError
from trodden_runner.repair.proposals import PageChanged, Proposal
from trodden_runner.repair.search import Search


async def click_again(search: Search) -> Proposal:
    if not search.follows_click or search.moves or not search.once("click again"):
        return None
    clicked, deadline = False, time.monotonic() + search.reader.timeouts.target
    with suppress(PageError):
        while time.monotonic() < deadline and (element := await search.reader.ignored_click()):
            await search.read_page()
            if search.find_stored():
                return PageChanged()
            await search.actor.click(element)
            clicked = True
    if clicked:
        await search.settle()
    return PageChanged() if clicked else None
