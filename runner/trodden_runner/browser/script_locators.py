"""What a script asks of Playwright directly: its own locators, assertions and waits."""

import re
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, cast

from playwright.async_api import Frame, FrameLocator, Page, expect
from playwright.async_api import Locator as Found

from trodden_runner.browser.errors import PageError, Stale, TimedOut, translated
from trodden_runner.browser.reader import PageReader
from trodden_runner.browser.scripts import API
from trodden_taskgraph.format import locator as hops
from trodden_taskgraph.format.actions import Assert
from trodden_taskgraph.format.locator import Locator, Text
from trodden_taskgraph.snapshot import Capture
from trodden_taskgraph.text import template

HANDLE_MS = 5_000
_SCROLL = "(box, [how, left, top]) => (box.matches('html') ? window : box)[how]({ left, top, behavior: 'instant' })"


class ScriptLocators:
    def __init__(self, reader: PageReader, values: Mapping[str, str]) -> None:
        self._reader, self._values = reader, values

    def _text(self, text: Text | None) -> Any:
        if text is None or not text.regex:
            return text and template.render(text.text, self._values)
        try:
            return re.compile(template.render(text.text, self._values, re.escape), re.I if text.ignore_case else 0)
        except re.error as error:
            raise PageError(f"a pattern is not a valid regular expression ({error.msg})") from None

    def build(self, locator: Locator) -> Found:
        at: Page | Found | FrameLocator = self._reader.window.page
        for hop in locator:
            at = self._hop(at, hop)
        if not isinstance(at, Found):
            raise PageError("a locator ends at a page or frame, not at an element")
        return at

    def _hop(self, at: Page | Found | FrameLocator, hop: hops.Hop) -> Found | FrameLocator:
        match hop:
            case hops.ByRole():
                states = cast(dict[str, Any], hop.states)
                return at.get_by_role(
                    cast(Any, hop.role), name=self._text(hop.name), exact=hop.exact, level=hop.level, **states
                )
            case hops.ByText(by="test_id"):
                return at.get_by_test_id(self._text(hop.text))
            case hops.ByText():
                return cast(Found, getattr(at, f"get_by_{hop.by}")(self._text(hop.text), exact=hop.exact))
            case hops.BySelector():
                return at.locator(template.render(hop.selector, self._values))
        if not isinstance(at, Found):
            raise PageError(f"a locator uses '{hop.by}' before it has found anything")
        match hop:
            case hops.IntoFrame():
                return at.content_frame
            case hops.Nth():
                return at.nth(hop.index)
            case hops.Combine():
                return (at.and_ if hop.by == "and" else at.or_)(self.build(hop.other))
        has, has_not = (self.build(inner) if inner else None for inner in (hop.has, hop.has_not))
        texts = {"has_text": self._text(hop.has_text), "has_not_text": self._text(hop.has_not_text)}
        return at.filter(has=has, has_not=has_not, visible=hop.visible, **texts)

    async def _first_present(self, locators: Sequence[Locator], seconds: float, unseen: bool) -> Found:
        deadline = time.monotonic() + seconds
        while True:
            problem = None
            for found in map(self.build, locators):
                try:
                    with translated():
                        if await (found if unseen else found.filter(visible=True)).count():
                            return found
                except Stale:
                    continue
                except PageError as error:
                    problem = error
            if time.monotonic() > deadline or (problem and len(locators) == 1):
                raise problem or TimedOut(
                    f"nothing visible matched its locator within {seconds:g} s; aim it at what a person clicks"
                )
            await self._reader.change(0.2)

    async def capture(
        self,
        locators: Sequence[Locator],
        seconds: float,
        *,
        first: bool,
        unseen: bool,
        exactly: bool = False,
        read: bool = False,
    ) -> Capture:
        """`unseen` takes a hidden element too; `exactly` does not widen an icon or a label to its control."""
        found = await self._first_present(locators, seconds, unseen)
        if not unseen:
            found = found.filter(visible=True)
        with translated():
            if not first and (count := await found.count()) > 1:
                raise PageError(f"its locator matches {count} elements; make it match one")
            handle = await found.first.element_handle(timeout=HANDLE_MS)
            text = await handle.evaluate(
                f"(element, options) => {API}.capture(element, options)", {"exactly": exactly, "read": read}
            )
            return await self._reader.adopt(cast(Frame, await handle.owner_frame()), text)

    async def capture_list(self, locators: Sequence[Locator], seconds: float) -> Capture:
        found = await self._first_present(locators, seconds, unseen=False)
        with translated():
            frame = await (await found.first.element_handle(timeout=HANDLE_MS)).owner_frame()
            text = await found.evaluate_all(f"(elements) => {API}.captureList(elements)")
        return await self._reader.adopt(cast(Frame, frame), text)

    async def wait_for(self, locators: Sequence[Locator], state: Any) -> None:
        with translated():
            await self.build(locators[0]).first.wait_for(state=state)

    async def scroll(self, locators: Sequence[Locator], x: float, y: float, relative: bool) -> None:
        """Does nothing if the element is absent: the next action scrolls its own target into view anyway."""
        for found in map(self.build, locators):
            with suppress(PageError), translated():
                if await found.count():
                    await found.first.evaluate(_SCROLL, ["scrollBy" if relative else "scrollTo", x, y])
                    return

    async def wait_for_url(self, url: Text) -> None:
        with translated():
            await self._reader.window.page.wait_for_url(self._text(url))

    async def failure(self, check: Assert, origin: str) -> str | None:
        """What was found instead, if the assertion does not hold."""
        expected = self._text(check.expected)
        if check.that == "url" and isinstance(expected, str) and expected.startswith("/"):
            expected = origin + expected
        whole_page = check.that in ("url", "title")
        subject: Any = expect(self._reader.window.page) if whole_page else expect(self.build(check.locator))
        method, arguments = check.method, [check.attribute, expected, check.count]
        if check.that == "attribute" and expected is None:
            arguments[1] = re.compile("")
        options = {"ignore_case": bool(check.expected and check.expected.ignore_case), "use_inner_text": check.rendered}
        options = {name: True for name, on in options.items() if on and check.that in ("text", "contains")}
        try:
            with translated():
                await getattr(subject, method)(
                    *(one for one in arguments if one is not None), timeout=check.seconds * 1000, **options
                )
        except AssertionError as error:
            if several := re.search(r"strict mode violation.*resolved to (\d+ elements)", str(error)):
                return several[1]
            actual = re.search(r"Actual value: (.*)", str(error))
            return f"'{actual[1].strip()[:200]}'" if actual and actual[1].strip() != "None" else "no such element"
        return None
