"""Clicks the target."""

from trodden_runner.browser.actor import INPUT_MS
from trodden_runner.engine.command import Command, Tools, perform
from trodden_taskgraph.format.actions import Click
from trodden_taskgraph.format.actions.click import activates_option


@perform.register
async def click(action: Click, command: Command, tools: Tools) -> None:
    target, stored = command.element, command.stored
    if stored and stored.node.step.presses_enter(target):
        await tools.actor.press("Enter", target)
    elif activates_option(target, action):
        async with tools.actor.using(target) as locator:
            if await (chosen := locator.locator("option:checked")).count():  # none is, if its value was blank
                await chosen.first.dblclick(timeout=INPUT_MS)
    # While teaching, a click on a select only opens its list; the choice that follows becomes the step.
    elif stored or target.tag != "select":
        await tools.actor.click(target, action)
