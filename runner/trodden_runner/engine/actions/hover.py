"""Moves the pointer over the target."""

from trodden_runner.browser.actor import INPUT_MS
from trodden_runner.engine.command import Command, Tools, perform
from trodden_taskgraph.format.actions import Hover


@perform.register
async def hover(action: Hover, command: Command, tools: Tools) -> None:
    async with tools.actor.using(command.element) as locator:
        await locator.hover(timeout=INPUT_MS)
