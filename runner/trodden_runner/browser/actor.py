"""Acts on the elements of a snapshot, with real input events."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress

from playwright.async_api import Locator

from trodden_runner.browser.errors import Closed, translated
from trodden_runner.browser.reader import PageReader
from trodden_taskgraph.format.actions import Click
from trodden_taskgraph.snapshot import LiveElement

INPUT_MS = 5_000
LINGER_SECONDS = 0.1


class PageActor:
    def __init__(self, reader: PageReader) -> None:
        self._reader = reader

    async def _locator(self, element: LiveElement, ref: str = "", typed: str = "") -> Locator:
        locator = self._reader.locator(element, ref)
        if film := self._reader.window.video_recorder:
            await film.point(locator, typed)
        return locator

    async def point(self, element: LiveElement) -> None:
        """Shows the element in the video, if one is being made. Every action does so by itself."""
        await self._locator(element, element.handle)

    async def conceal(self, fields: Sequence[LiveElement], secret: str) -> None:
        """Keeps a secret, and the fields that it is about to go into, out of the video."""
        if film := self._reader.window.video_recorder:
            film.hide(secret)
            for field in fields:
                await film.conceal(self._reader.locator(field))

    async def click(self, element: LiveElement, how: Click | None = None) -> None:
        how = how or Click(do="click")
        locator = await self._locator(element, element.handle)
        at = (
            await self._reader.call_on(element, "labelPosition") if element.label_aside and not element.handle else None
        )
        try:
            with translated():
                if how.half:
                    await locator.hover(timeout=INPUT_MS)
                    await (locator.page.mouse.down if how.half == "down" else locator.page.mouse.up)(button=how.button)
                else:
                    await locator.click(button=how.button, click_count=how.count, modifiers=how.modifiers, position=at)
        except Closed:
            # A pop-up may close itself at the click. If no tab is left, the next reading says so.
            if not locator.page.is_closed():
                raise

    @asynccontextmanager
    async def using(self, element: LiveElement, typed: str = "") -> AsyncIterator[Locator]:
        """Gives Playwright's locator for the element, and translates the errors of whatever is done with it."""
        with translated():
            yield await self._locator(element, typed=typed)

    async def focus(self, element: LiveElement) -> None:
        with translated():
            await self._reader.locator(element).focus(timeout=INPUT_MS)

    async def fill(self, element: LiveElement, text: str) -> None:
        async with self.using(element, text) as locator:
            await locator.fill(text, timeout=INPUT_MS)

    async def type(self, element: LiveElement, text: str, replace: bool = True) -> None:
        async with self.using(element, text) as locator:
            if replace and element.attributes.get("type") == "rich":
                await locator.click(timeout=INPUT_MS)
            if replace and element.value.strip():
                await locator.press("ControlOrMeta+a", timeout=INPUT_MS)
                await locator.press("Delete", timeout=INPUT_MS)
            if element.attributes.get("type") != "rich":
                await locator.press_sequentially(text)
                return
            # In an editor, Enter alone may start another block, which is another field, or send the message.
            for number, line in enumerate(text.splitlines()):
                if number:
                    await locator.page.keyboard.press("Shift+Enter")
                await (locator.page.keyboard.type(line) if number else locator.press_sequentially(line))

    async def paste(self, element: LiveElement, text: str) -> None:
        """Replaces all of an editor's text. Unlike keys, a paste makes it add no brackets and no indentation."""
        async with self.using(element, text) as locator:
            await locator.press("ControlOrMeta+a", timeout=INPUT_MS)
            await locator.press("Delete", timeout=INPUT_MS)
            if text and not await self._reader.call_on(element, "paste", text):
                await locator.page.keyboard.insert_text(text)

    async def copy(self, element: LiveElement) -> str:
        """All of an editor's text, including the lines that it has not drawn."""
        with translated():
            locator = self._reader.locator(element)
            await locator.press("ControlOrMeta+a", timeout=INPUT_MS)
            text = await self._reader.call_on(element, "copy")
            await locator.press("ArrowRight", timeout=INPUT_MS)
        return str(text).replace("\r\n", "\n")

    async def drag(self, element: LiveElement, onto: LiveElement) -> None:
        """Scripts that implement drag-and-drop follow the pointer on timers, so it has to travel and to linger."""
        async with self.using(element) as locator:
            mouse, target = locator.page.mouse, self._reader.locator(onto)
            await locator.hover(timeout=INPUT_MS)
            start = await locator.bounding_box(timeout=INPUT_MS)
            await mouse.down()
            try:
                if start:
                    await mouse.move(start["x"] + start["width"] / 2 + 12, start["y"] + start["height"] / 2, steps=3)
                await asyncio.sleep(LINGER_SECONDS)
                await target.scroll_into_view_if_needed(timeout=INPUT_MS)
                if end := await target.bounding_box(timeout=INPUT_MS):
                    x, y = end["x"] + end["width"] / 2, end["y"] + end["height"] / 2
                    await mouse.move(x - 1, y)  # in one move, or a list on the way might take it
                    await asyncio.sleep(LINGER_SECONDS)
                    await mouse.move(x, y)
                    await asyncio.sleep(LINGER_SECONDS)
            finally:
                await mouse.up()

    async def leave(self, element: LiveElement) -> None:
        with translated():
            await self._reader.locator(element).blur(timeout=INPUT_MS)

    async def press(self, key: str, element: LiveElement | None = None) -> None:
        with translated():
            await (await self._locator(element) if element else self._reader.window.page.keyboard).press(key)

    async def select(self, element: LiveElement, values: Sequence[str], labels: Sequence[str]) -> None:
        # Values are exact, where Playwright's label matching is not; but they need not be unique.
        unique = len({option.value for option in element.options}) == len(element.options)
        ambiguous = {option.label for option in element.options if option.label != option.value} & set(values)
        async with self.using(element) as locator:
            if unique and not ambiguous:
                await locator.select_option(value=values, timeout=INPUT_MS)
            else:
                await locator.select_option(label=labels, timeout=INPUT_MS)

    async def show(self) -> None:
        """Brings the tab to the front, for a person."""
        with suppress(Closed), translated():
            await self._reader.window.page.bring_to_front()
