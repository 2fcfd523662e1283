"""Drags the target onto another element."""

from trodden_runner.browser.actor import INPUT_MS
from trodden_runner.engine.command import Command, Tools, perform
from trodden_taskgraph.format.actions import Drag


@perform.register
async def drag(action: Drag, command: Command, tools: Tools) -> None:
    assert command.onto
    async with tools.actor.using(command.element) as locator:
        # Scripts that implement drag-and-drop want to see the pointer travel.
        await locator.drag_to(tools.reader.locator(command.onto), steps=6, timeout=INPUT_MS)
