"""Drags the target onto another element."""

from trodden_runner.engine.command import Command, Tools, perform
from trodden_taskgraph.format.actions import Drag


@perform.register
async def drag(action: Drag, command: Command, tools: Tools) -> None:
    assert command.onto
    await tools.actor.drag(command.element, command.onto)
