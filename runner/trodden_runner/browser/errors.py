"""Translates Playwright's errors. Its messages quote what was typed, so only their cause is kept."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from playwright.async_api import Error
from playwright.async_api import TimeoutError as PlaywrightTimeout

from trodden_taskgraph.errors import BrowserError, TroddenError

_STALE = re.compile(
    r"trodden: stale|context was destroyed|[Ff]rame (was|has been|got) detached|not attached|find context"
)
_CLOSED = re.compile(r"has been closed|[Cc]onnection closed|crashed")


class PageError(TroddenError):
    """An operation on the page failed."""


class Stale(PageError):
    """The element or its page was replaced before anything was done to it."""


class TimedOut(PageError):
    pass


class Unreachable(PageError):
    pass


class Closed(BrowserError):
    def __init__(self) -> None:
        super().__init__("The browser or its tab was closed, or crashed, before the work was done. Try again.")


@contextmanager
def translated() -> Iterator[None]:
    try:
        yield
    except PlaywrightTimeout as error:
        hints = re.findall(r"intercepts pointer events|element is not \w+|outside of the viewport", error.message)
        raise TimedOut(f"no response in time ({hints[-1]})" if hints else "no response in time") from None
    except Error as error:
        cause = re.sub(r"^(\w+\.\w+: )?(Error: )*", "", error.message.partition("\n")[0])
        if network := re.search(r"net::(\w+)", cause):
            raise Unreachable(network[1]) from None
        if _STALE.search(cause):
            raise Stale("the page changed meanwhile") from None
        raise (Closed() if _CLOSED.search(cause) else PageError(cause[:300])) from None
