"""Moves the pointer over the target."""

from trodden_runner.engine.command import Command, Tools, perform
from trodden_taskgraph.format.actions import Hover


@perform.register
async def hover(action: Hover, command: Command, tools: Tools) -> None:
    await tools.actor.hover(command.element)
