"""A scripted person, who knows how the task is done on the present release and answers only when asked."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from contextlib import AbstractAsyncContextManager, nullcontext

from playwright.async_api import Error, Locator, Page

from bench.fleet.playing import play, target_of
from trodden_runner.browser.chromium import Chromium
from trodden_runner.browser.mirror import Mirror
from trodden_runner.browser.window import Window
from trodden_runner.ports import Answer, Question, Unattended
from trodden_taskgraph.stops import Stop

MOST_ANSWERS = 5  # about one step; then they give up
GLANCE_MS = 1_500
POINT_TRIES = 50
BY_HAND_SECONDS = 10


class Screen(Mirror):
    """Tells a run that its person can see the window, as on the approval page. This one needs no pictures."""

    def __init__(self) -> None:
        pass

    def showing(self, window: Window, own_screen: bool) -> AbstractAsyncContextManager[None]:  # type: ignore[override]
        return nullcontext()


class ScriptedPerson(Unattended):
    """Accepts what is put to them, points at the way, and does a step by hand only when pointing has not helped."""

    present = True

    def __init__(self, chromium: Chromium, script: Sequence[Sequence[str]], by_hand: Collection[int] = ()) -> None:
        """`by_hand` are the steps in which they can see that pointing would not help."""
        self.answers: list[str] = []
        self._chromium, self._asked = chromium, Counter[int]()
        self._left = defaultdict(list, {number: list(lines) for number, lines in enumerate(script, 1)})
        self._pointed = set(by_hand)

    async def _page(self) -> Page:
        return (await self._chromium.browser()).contexts[-1].pages[-1]

    async def decide(self, question: Question) -> Answer:
        self._step = question.step
        self._asked[question.step] += 1
        answer = Answer("stop") if self._asked[question.step] > MOST_ANSWERS else await self._answer(question)
        self.answers.append(f"step {question.step}, {question.stop.kind} ({question.stop.found}): {answer.choice}")
        return answer

    async def _answer(self, question: Question) -> Answer:
        if "accept" in question.choices:
            return Answer("accept")
        page, left = await self._page(), self._left[question.step]
        if "point" in question.choices and question.step not in self._pointed:
            # The furthest that can be seen: a menu on the way may be open already.
            for place, statement in reversed(list(enumerate(left))):
                if (target := target_of(page, statement)) and await _is_shown(target):
                    self._pointing = asyncio.ensure_future(_point(target))
                    if place == len(left) - 1 or not statement.endswith(".click()"):
                        self._pointed.add(question.step)
                        return Answer("point")
                    del left[: place + 1]
                    return Answer("lead")
        return Answer("take-over" if "take-over" in question.choices else "stop")

    async def wait(self, instruction: str) -> None:
        try:
            await asyncio.wait_for(play(await self._page(), self._left[self._step]), BY_HAND_SECONDS)
        except (Error, TimeoutError):
            raise Stop("left-to-person", "that the person could not do it either") from None


async def _is_shown(target: Locator) -> bool:
    try:
        await target.hover(trial=True, timeout=GLANCE_MS)
    except Error:
        return False
    return True


async def _point(target: Locator) -> None:
    """Moves the pointer over it until the outline shows, and clicks."""
    page = target.page
    await target.scroll_into_view_if_needed()
    for nudge in range(POINT_TRIES):
        box = await target.bounding_box()
        assert box
        x, y = box["x"] + box["width"] / 2 + nudge % 2, box["y"] + box["height"] / 2
        await page.mouse.move(x, y)
        if await page.locator("trodden-outline").count():
            break
        await asyncio.sleep(0.05)
    await page.mouse.click(x, y)
