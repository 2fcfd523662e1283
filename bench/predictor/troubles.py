"""What may be amiss in a run: a changed page, or a bad value."""

import json
import random
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, cast

from playwright.async_api import Browser, BrowserContext

from bench import mutations
from trodden_runner.browser.chromium import Chromium
from trodden_taskgraph.store.library.tasks import Task
from trodden_taskgraph.text import template

FIND = Path(__file__).with_name("find.js").read_text(encoding="utf-8")
SHARES = {"none": 4, "page": 4, "value": 2}  # of the runs


@dataclass(frozen=True)
class Trouble:
    step: int = 0  # whose control is changed
    script: str = ""
    values: dict[str, str] = field(default_factory=dict)


def draw(chance: random.Random, task: Task, values: dict[str, str]) -> Trouble:
    (kind,) = chance.choices(list(SHARES), list(SHARES.values()))
    if kind == "value" and values:
        name, value = chance.choice(sorted(values.items()))
        return Trouble(values={name: chance.choice((value[:-1] + "7", value[::-1], "n/a", f"{value} {value}"))})
    targets = [(n, node.taught.target.element) for n, node in enumerate(task.version.body, 1) if node.taught.target]
    if kind != "page" or not targets:
        return Trouble()
    number, element = chance.choice(targets)
    wording = chance.choice(chance.choice((mutations.REWORDINGS, mutations.NEW_MEANINGS)))
    change = {
        "path": element.path,
        "tag": element.tag,
        "kind": chance.choice(("rename", *mutations.KINDS)),
        "words": wording.format(template.render(element.title, values)),
        "coin": chance.random() < 0.5,
    }
    return Trouble(number, f"({FIND})({mutations.MUTATE}, {json.dumps(change)})")


class _Changed:
    """A browser whose new contexts all run a script."""

    def __init__(self, browser: Browser, script: str) -> None:
        self._browser, self._script = browser, script

    def __getattr__(self, name: str) -> Any:
        return getattr(self._browser, name)

    async def new_context(self, **options: Any) -> BrowserContext:
        context = await self._browser.new_context(**options)
        await context.add_init_script(self._script)
        return context


class Changing(Chromium):
    script = ""

    def hidden_sibling(self) -> Chromium:
        sibling = cast(Changing, super().hidden_sibling())
        sibling.script = self.script
        return sibling

    async def browser(self) -> Browser:
        browser = await super().browser()
        return cast(Browser, _Changed(browser, self.script)) if self.script else browser
