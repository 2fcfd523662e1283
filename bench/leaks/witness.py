"""A browser that keeps what its pages held and what was typed into them, without asking Trodden."""

import html
import re
from typing import Any, Self, cast

from playwright.async_api import BrowserContext

from bench.leaks.search import Value
from trodden_runner.browser.chromium import Chromium

WATCH = """(() => {
  let last = "", timer = 0;
  const look = () => {
    timer = 0;
    const now = document.documentElement.outerHTML;
    if (now !== last) window.witnessed("shown", (last = now));
  };
  const typed = ({ target }) => {
    if (target.files) for (const file of target.files) window.witnessed("typed", file.name);
    else if (target.isContentEditable) window.witnessed("typed", target.textContent);
    else if (target.matches?.("input, textarea")) window.witnessed("typed", target.value);
  };
  for (const event of ["DOMContentLoaded", "pointerdown", "change"]) addEventListener(event, look, true);
  for (const event of ["input", "keyup"]) addEventListener(event, typed, true);
  new MutationObserver(() => (timer ||= setTimeout(look, 100))).observe(document, { childList: true, subtree: true });
})()"""


class Witness(Chromium):
    def __init__(self) -> None:
        super().__init__()
        self.texts: dict[str, set[str]] = {"shown": set(), "typed": set()}

    async def __aenter__(self) -> Self:
        await super().__aenter__()
        browser = await self.browser()
        plain = browser.new_context

        async def watched(**options: Any) -> BrowserContext:
            context = await plain(**options)
            await context.expose_function("witnessed", lambda how, text: self.texts[how].add(text))
            await context.add_init_script(WATCH)
            return context

        cast(Any, browser).new_context = watched
        return self

    def take(self, how: str, values: list[Value]) -> set[Value]:
        """Those of the values that were `shown` or `typed`, letter for letter, since the last call."""
        text = html.unescape("\n".join(self.texts[how]))
        searched = {value for value in values if how == "typed" and value.surname and value.surname in self.texts[how]}
        self.texts[how].clear()
        return searched | {value for value in values if all(_stands(piece, text) for piece in value.pieces)}


def _stands(piece: str, text: str) -> bool:
    # A lower-case name does not count as shown for being part of an e-mail address or a file name.
    pattern = rf"{re.escape(piece)}(?<![A-Za-z_.]{re.escape(piece)})(?![A-Za-z@]|[._][a-z]+\d*@)"
    return piece in text and re.search(pattern, text) is not None
