"""Takes a screenshot of a tab and finds the secrets to paint over. If it cannot find them all, it returns none."""

import asyncio
import re
from bisect import bisect_right
from collections.abc import Iterator, Set
from contextlib import suppress
from dataclasses import dataclass
from itertools import accumulate

from playwright.async_api import CDPSession, Error, FloatRect, Frame, Page
from pydantic import BaseModel, ValidationError

from trodden_anonymizer.redactor import STUMP, spellings

API = "globalThis[Symbol.for('trodden.camera')]"
ANSWER_SECONDS = 2  # a frame that takes longer to answer is covered completely
MARGIN = 3  # glyphs reach a little outside their boxes
FRAME_EDGE = 40  # allows for a frame's border and padding; a larger difference in size means that it is scaled
WORD_STUMP = 12  # fewer letters than this could be one of the site's own words

Box = tuple[float, float, float, float]  # left, top, right, bottom
Piece = tuple[str, Box, str]  # text, its box, and "secret" if it is covered whatever it says


class Exposure(BaseModel):
    """The text that one frame showed while the screenshot was taken."""

    samples: list[list[Piece]]
    gone: str
    size: tuple[float, float]


@dataclass(frozen=True)
class Picture:
    png: str  # base64, not yet covered; a JPEG would smear a secret beyond its cover
    size: tuple[float, float]
    covers: list[Box]


def _squeezed(text: str) -> str:
    """Removes spaces, dashes and case, since pages group a code's digits and change its case."""
    return re.sub(r"[\s\u00ad\u200b-\u200d\u2010-\u2015-]+", "", text).casefold()


def _signs(value: str) -> set[str]:
    """Returns the texts that betray a secret: each of its encodings, and both ends, for pages that shorten it."""
    whole = _squeezed(value)
    ends = [(whole[:STUMP], whole[:WORD_STUMP]), (whole[-STUMP:], whole[-WORD_STUMP:])]
    return {*map(_squeezed, spellings(value)), *(long if short.isalpha() else short for short, long in ends)} - {""}


def _secret_pieces(pieces: list[Piece], signs: Set[str]) -> set[int]:
    texts = [_squeezed(text) for text, _, _ in pieces]
    whole, ends = "".join(texts), list(accumulate(map(len, texts)))
    found = {index for index, (_, _, kind) in enumerate(pieces) if kind == "secret"}
    for sign in signs:
        for match in re.finditer(re.escape(sign), whole):
            found.update(range(bisect_right(ends, match.start()), bisect_right(ends, match.end() - 1) + 1))
    return found


def _around(*boxes: Box) -> Box:
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    return min(lefts) - MARGIN, min(tops) - MARGIN, max(rights) + MARGIN, max(bottoms) + MARGIN


def _covers(exposure: Exposure, signs: Set[str]) -> list[Box] | None:
    """Returns the boxes to paint over, or None if a secret left the page meanwhile, so that its place is unknown."""
    gone = _squeezed(exposure.gone)
    if any(sign in gone for sign in signs):
        return None
    # Text that moves is covered along its whole path.
    ways: dict[tuple[int, str], list[Box]] = {}
    for pieces in exposure.samples:
        shown = [pieces[index] for index in sorted(_secret_pieces(pieces, signs))]
        for order, (text, box, _) in enumerate(one for one in shown if one[1][2] > one[1][0]):
            ways.setdefault((order, text), []).append(box)
    return list(dict.fromkeys(_around(*way) for way in ways.values()))


def _placed(exposure: Exposure | None, signs: Set[str], *places: FloatRect | None) -> Iterator[Box]:
    """Yields an inner frame's covers in the tab's coordinates. `places` are its boxes before and after the shot."""
    boxes = [(one["x"], one["y"], one["x"] + one["width"], one["y"] + one["height"]) for one in places if one]
    covers = _covers(exposure, signs) if exposure else None
    if not boxes or covers == []:
        return
    x, y, far, low = boxes[0]
    wider, taller = (far - x - exposure.size[0], low - y - exposure.size[1]) if exposure else (0, 0)
    if covers is None or places[0] != places[-1] or not all(-1 <= edge <= FRAME_EDGE for edge in (wider, taller)):
        yield _around(*boxes)
        return
    for left, top, right, bottom in covers:
        box = max(x + left, x), max(y + top, y), min(x + right + wider, far), min(y + bottom + taller, low)
        if box[0] < box[2] and box[1] < box[3]:
            yield box


async def _ask(frame: Frame, function: str) -> str | None:
    # A lazy frame that has not loaded has no URL, and no script that could answer.
    with suppress(Error, TimeoutError):
        if frame.url:
            return str(await asyncio.wait_for(frame.evaluate(f"{API}.{function}()"), ANSWER_SECONDS))
    return None


async def _close(frame: Frame) -> Exposure | None:
    with suppress(ValidationError):
        return Exposure.model_validate_json(await _ask(frame, "close") or "")
    return None


async def _place(frame: Frame) -> FloatRect | None:
    owner = await frame.frame_element()
    try:
        return await owner.bounding_box()
    finally:
        await owner.dispose()


class Camera:
    def __init__(self) -> None:
        self._values: set[str] = set()
        self._signs: set[str] = set()
        self._sessions: dict[Page, CDPSession] = {}
        self._frame_changes = 0

    def hide(self, value: str) -> None:
        if value.strip() and value not in self._values:
            self._values.add(value)
            self._signs |= _signs(value)

    def holds_secret(self, text: str) -> bool:
        return any(sign in _squeezed(text) for sign in self._signs)

    async def picture(self, page: Page) -> Picture | None:
        with suppress(Error, TimeoutError):
            async with asyncio.timeout(4 * ANSWER_SECONDS):
                return await self._picture(page)
        return None

    async def _picture(self, page: Page) -> Picture | None:
        session = await self._session(page)
        changes, frames = self._frame_changes, [page.main_frame, *(one for one in page.frames if one.parent_frame)]
        before = await asyncio.gather(*map(_place, frames[1:]))
        await asyncio.gather(*(_ask(frame, "open") for frame in frames))
        try:
            # Playwright's own screenshot would restyle the page, and wait for its fonts.
            shooting = session.send("Page.captureScreenshot", {"format": "png", "optimizeForSpeed": True})
            shot = await asyncio.wait_for(shooting, ANSWER_SECONDS)
        finally:
            main, *inner = await asyncio.gather(*map(_close, frames))
        after = await asyncio.gather(*map(_place, frames[1:]))
        for exposure in filter(None, (main, *inner)):
            self._learn(exposure)
        if main is None or changes != self._frame_changes or (covers := _covers(main, self._signs)) is None:
            return None
        for part, was, now in zip(inner, before, after, strict=True):
            covers += _placed(part, self._signs, was, now)
        return Picture(shot["data"], main.size, covers)

    def _learn(self, exposure: Exposure) -> None:
        """Adds the passwords that a person types to the secrets, once they are long enough not to match any text."""
        for pieces in exposure.samples:
            for text, _, kind in pieces:
                if kind == "secret" and len(text) >= STUMP:
                    self.hide(text)

    async def _session(self, page: Page) -> CDPSession:
        if page not in self._sessions:
            self._sessions[page] = await page.context.new_cdp_session(page)
            page.on("frameattached", self._count)
            page.on("framedetached", self._count)
        return self._sessions[page]

    def _count(self, _: Frame) -> None:
        self._frame_changes += 1
