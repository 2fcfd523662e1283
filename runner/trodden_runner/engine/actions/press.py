"""Presses a key, in the target or wherever the focus is."""

from trodden_runner.engine.command import Command, Tools, perform
from trodden_taskgraph.format.actions import Press


@perform.register
async def press(action: Press, command: Command, tools: Tools) -> None:
    await tools.actor.press(command.render(action.key), command.target)
