"""Reads the current tab and its frames into snapshots, and waits for it to settle."""

import asyncio
import json
import re
import time
from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from playwright.async_api import Frame, Locator
from pydantic import ValidationError

from trodden_runner.browser.errors import Closed, PageError, Stale, TimedOut, translated
from trodden_runner.browser.scripts import API
from trodden_runner.browser.window import Window
from trodden_taskgraph import limits
from trodden_taskgraph.format.page import Element
from trodden_taskgraph.format.site import origin_of, related
from trodden_taskgraph.snapshot import Capture, ElementDetails, LiveElement, Snapshot
from trodden_taskgraph.stops import Stop
from trodden_taskgraph.text.words import steady

MOST_FRAMES = 30


@dataclass(frozen=True)
class Reach:
    """Whether a click would reach an element."""

    clear: bool
    floats: bool  # an overlay is in the way
    layer: int  # that overlay's number
    bar: bool = False  # that overlay is only a strip along an edge
    pop_up: bool = False  # or is a calendar or a list that another field has left open


@dataclass(frozen=True)
class Openers:
    """What may reveal a hidden element: controls that say they do, controls near it, and boxes to hover over."""

    click: list[LiveElement]
    near: list[LiveElement]
    hover: list[LiveElement]


class PageReader:
    def __init__(self, window: Window) -> None:
        self.window, self.timeouts = window, window.timeouts
        self._frames: dict[str, Frame] = {}
        self._always_busy = ""
        self._loads = 0

    async def call(self, frame: Frame, function: str, *arguments: object, seconds: float = 0) -> Any:
        seconds = seconds or self.timeouts.page
        with translated():
            try:
                async with asyncio.timeout(seconds):
                    return await frame.evaluate(f"(all) => {API}.{function}(...JSON.parse(all))", json.dumps(arguments))
            except TimeoutError:
                raise TimedOut(f"the page did not respond for {seconds:g} seconds") from None

    async def call_on(self, element: LiveElement, function: str, *arguments: object) -> Any:
        return await self.call(self.frame_of(element), function, element.ref, *arguments)

    def frame_of(self, element: LiveElement) -> Frame:
        return self._frames[element.document]

    def locator(self, element: LiveElement, ref: str = "") -> Locator:
        return self.frame_of(element).locator(f"trodden={ref or element.ref}")

    def url_of(self, element: LiveElement) -> str:
        """The address of the element's frame, as the browser has it: a page could lie about its own."""
        frame = self.frame_of(element)
        while frame.url.startswith("about:") and frame.parent_frame:
            frame = frame.parent_frame
        return frame.url.removeprefix("blob:")

    def loading(self) -> bool:
        """Whether the page is waiting for a reply from its own site."""
        recent, url = time.monotonic() - self.timeouts.any_request, self.window.page.url
        return any(
            one.pending and one.kind != "Ping" and related(one.url, url)
            and one.started > recent - self.timeouts.page * one.is_document
            for one in self.window.traffic.exchanges[-50:]
        )  # fmt: skip

    async def read_page(
        self,
        *,
        content: str = "",
        notes: bool = False,
        frames: bool = True,
        blur: bool = False,
        read: bool = False,
        only: Sequence[Element] | None = None,
    ) -> Snapshot:
        """A snapshot of the page, once the requests that it has just made are answered.

        `notes` adds the page's prose, `content` adds plain elements like that tag, and `read` adds their labels.
        `blur` first takes the focus out of a field. `only` prunes the snapshot to the controls that could be one of
        those elements, and their forms.
        """
        options = {
            "content": content,
            "notes": notes,
            "blur": blur,
            "read": read,
            "only": None if only is None else [_hint(element) for element in only],
            "most": limits.PAGE_ELEMENTS,
        }
        traffic, deadline = self.window.traffic, time.monotonic() + self.timeouts.page
        patience = time.monotonic() + self.timeouts.restless
        while True:
            await traffic.until(lambda: not self.loading(), max(patience - time.monotonic(), 0))
            page = self.window.page
            try:
                if only or (only is None and not notes):  # a target is being looked for
                    self._warm_up(page.main_frame)
                snapshot = await self._read_frame(page.main_frame, options, self.timeouts.page)
            except Stale:
                if time.monotonic() > deadline:
                    raise
                continue
            except Closed:
                if not page.is_closed():
                    raise
                continue  # a pop-up closed itself; `window.page` raises when no tab is left
            if not self.loading() or time.monotonic() > patience:
                break
        inner = page.frames[1 : MOST_FRAMES + 1] if frames else []
        for part in await asyncio.gather(*(self._read_inner_frame(frame, options) for frame in inner)):
            snapshot = _joined(snapshot, part) if part else snapshot
        return snapshot

    def _warm_up(self, frame: Frame) -> None:
        """Has Playwright load its script into a new page while the page loads, rather than at the first action."""
        loads = sum(one.is_document for one in self.window.traffic.exchanges)
        if loads != self._loads:
            self._loads, self._warming = loads, asyncio.ensure_future(frame.locator("html").count())
            self._warming.add_done_callback(lambda done: done.cancelled() or done.exception())

    async def _read_frame(self, frame: Frame, options: dict[str, Any], seconds: float) -> Snapshot:
        try:
            snapshot = Snapshot.model_validate_json(await self.call(frame, "look", options, seconds=seconds))
        except ValidationError:
            raise PageError("the page's scripts interfere with reading it") from None
        if snapshot.too_large:
            found = f"a page of {snapshot.too_large:,} elements; the limit is {limits.PAGE_ELEMENTS:,}"
            raise Stop("page-too-large", f"{found}. Narrow it with the site's own filter or search")
        self._frames[snapshot.document] = frame
        return snapshot

    async def _read_inner_frame(self, frame: Frame, options: dict[str, Any]) -> Snapshot | None:
        with suppress(PageError, Closed, TimeoutError):
            chain, shown = await asyncio.wait_for(self._frame_path(frame), self.timeouts.frame)
            return _framed(await self._read_frame(frame, options, self.timeouts.frame), chain, shown)
        return None

    async def _frame_path(self, frame: Frame) -> tuple[tuple[str, ...], bool]:
        if frame.parent_frame is None:
            return (), True
        outer, shown = await self._frame_path(frame.parent_frame)
        with translated():
            owner = await (await frame.frame_element()).evaluate(f"(element) => {API}.frame(element)")
        return (*outer, owner["selector"]), shown and owner["shown"]

    async def adopt(self, frame: Frame, text: str) -> Capture:
        """Parses a capture that a frame's own script made, and adds the way to that frame."""
        capture = Capture.model_validate_json(text)
        self._frames[capture.snapshot.document] = frame
        try:
            chain, _ = await self._frame_path(frame)
        except (PageError, Closed):
            chain = ("iframe",)  # the frame has gone since
        return capture.replace(snapshot=_framed(capture.snapshot, chain, True)) if chain else capture

    async def change(self, seconds: float, within: LiveElement | None = None) -> bool:
        """Returns when the page, or that element's frame, next changes. False if it has not after that long."""
        with suppress(Stale, Closed):
            frame = self.frame_of(within) if within else self.window.page.main_frame
            return bool(await self.call(frame, "change", seconds * 1000, seconds=seconds + self.timeouts.page))
        return True

    async def settle(
        self,
        read: Callable[[], Awaitable[Snapshot]] | None = None,
        until: Callable[[Snapshot], object] = lambda _: False,
        quiet: float | None = None,
    ) -> Snapshot:
        """A snapshot once the controls have not changed for `quiet` seconds, or as soon as `until` holds."""
        quiet = self.timeouts.quiet if quiet is None else quiet
        began = changed = time.monotonic()
        signature = None
        while True:
            snapshot = await (read or self.read_page)()
            now = time.monotonic()
            busy = (snapshot.busy and snapshot.document != self._always_busy) or self.loading()
            if busy or signature not in (None, snapshot.signature()):
                changed = now
            signature = snapshot.signature()
            if busy and now - began > self.timeouts.busy:
                self._always_busy = snapshot.document
            if (
                until(snapshot)
                or now - changed >= quiet
                or now - began > (self.timeouts.busy if busy else self.timeouts.restless)
            ):
                return snapshot
            await self.change(min(quiet - (now - changed), self.timeouts.quiet / 2 if busy else quiet))

    async def viewport(self) -> tuple[int, int]:
        await self.read_page(frames=False)
        width, height = await self.call(self.window.page.main_frame, "viewport")
        return max(width, 100), max(height, 100)

    async def inspect(self, element: LiveElement) -> LiveElement:
        seen = LiveElement.model_validate_json(await self.call_on(element, "inspect"))
        return seen.replace(frame=element.frame)

    async def capture(self, snapshot: Snapshot, element: LiveElement) -> Capture:
        """The element with its page and its selectors: all that a variant is made from."""
        found = ElementDetails.model_validate_json(await self.call_on(element, "particulars"))
        if not snapshot.by_ref(element.ref):
            snapshot = snapshot.replace(elements=(*snapshot.elements, element))
        return Capture(snapshot=snapshot, **vars(found))

    async def reach(self, element: LiveElement) -> Reach:
        if element.clear and not element.frame:
            return Reach(True, False, 0)
        reach = Reach(**await self.call_on(element, "reach"))
        frame = self.frame_of(element)
        while reach.clear and frame.parent_frame:
            with translated():
                outer = await (await frame.frame_element()).evaluate(f"(element) => {API}.reachElement(element)")
            reach, frame = Reach(**outer) if outer["floats"] else reach, frame.parent_frame
        return reach

    async def openers(self, element: LiveElement) -> Openers:
        found = json.loads(await self.call_on(element, "openers"))
        return Openers(
            **{
                key: [LiveElement.model_validate(one).replace(frame=element.frame) for one in found[key]]
                for key in found
            }
        )

    async def read(self, element: LiveElement, attribute: str | None = None, resolved: bool = False) -> str | None:
        """The element's text, or one of its attributes."""
        text: str | None = json.loads(
            await self.call_on(element, "read", {"attribute": attribute, "resolved": resolved})
        )
        return text

    async def scroll_past(self, rows: Sequence[LiveElement], rewind: bool = False) -> bool:
        """Scrolls their lists to the rows after these, or with `rewind` to the top. False if nothing moved."""
        return bool(await self.call(self.frame_of(rows[0]), "scrollPast", [one.ref for one in rows], rewind))

    async def ignored_click(self) -> LiveElement | None:
        """The element that was last clicked, if the page has not reacted at all."""
        with suppress(Stale):
            if text := await self.call(self.window.page.main_frame, "ignoredClick"):
                element = LiveElement.model_validate_json(text)
                return element if element.document in self._frames else None
        return None

    async def point(self, seconds: float, shape: str = "") -> Capture | None:
        """What the person clicks next, in any frame. The page does not get the click."""
        frames = self.window.page.frames

        async def ask(frame: Frame) -> Capture | None:
            with suppress(PageError):
                if text := await self.call(frame, "point", shape, seconds=seconds):
                    return await self.adopt(frame, text)
            return None

        asked = [asyncio.ensure_future(ask(frame)) for frame in frames]
        try:
            for answer in asyncio.as_completed(asked):
                if capture := await answer:
                    return capture
            return None
        finally:
            stops = (self.call(frame, "stopPointing", seconds=self.timeouts.frame) for frame in frames)
            await asyncio.gather(*stops, *asked, return_exceptions=True)

    async def each_frame(self, function: str, *arguments: object, seconds: float = 0) -> bool:
        """Whether any frame has answered yes."""
        seconds += self.timeouts.frame
        calls = (self.call(frame, function, *arguments, seconds=seconds) for frame in self.window.page.frames)
        return any(one is True for one in await asyncio.gather(*calls, return_exceptions=True))

    async def freeze(self, element: LiveElement | None = None) -> None:
        """Keeps a person's clicks and keys from the page, until `thaw`, and outlines the element."""
        await self.each_frame("freeze", True, element and (element.handle or element.ref))

    async def thaw(self) -> None:
        await self.each_frame("freeze", False, None)

    async def screenshot(self, secrets: Iterable[str], fields: Iterable[LiveElement]) -> bytes | None:
        """The tab with every password field, and everything that shows a secret, painted over."""
        hidden = [value for value in secrets if value]
        with suppress(PageError, Closed, Stop, TimeoutError), translated():
            page = self.window.page
            if not origin_of(page.url):
                return None
            shown = await self.read_page()
            typed = {one.ref for one in fields}
            holders = [
                one for one in shown.elements
                if one.ref in typed or any(value in f"{one.value} {one.name} {one.state}" for value in hidden)
            ]  # fmt: skip
            masks = [self.locator(one) for one in holders]
            for frame in page.frames:
                masks += [frame.locator("input[type=password]"), *(frame.get_by_text(value) for value in hidden)]
            return await page.screenshot(mask=masks, mask_color="#222", timeout=5000)
        return None


def _hint(element: Element) -> dict[str, str]:
    """A word that the element's name keeps, whatever count or date stands beside it."""
    lasting = [word for word in re.findall(r"[a-z]+", element.title.lower()) if word[:3] in steady(element.title)]
    return {"role": element.role, "word": max(lasting, key=len, default="")[:-1]}


def _framed(snapshot: Snapshot, chain: tuple[str, ...], shown: bool) -> Snapshot:
    elements = tuple(one.replace(frame=chain, hidden=one.hidden or not shown) for one in snapshot.elements)
    return snapshot.replace(
        elements=elements, notes=tuple(note.replace(frame=chain) for note in snapshot.notes if shown)
    )


def _joined(outer: Snapshot, inner: Snapshot) -> Snapshot:
    return outer.replace(
        elements=outer.elements + inner.elements,
        notes=outer.notes + inner.notes,
        hidden=outer.hidden + inner.hidden,
        focus=inner.focus or outer.focus,
    )
