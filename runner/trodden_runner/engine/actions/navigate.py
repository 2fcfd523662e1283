"""Goes back or forward, reloads the page, or closes the tab."""

from trodden_runner.engine.command import Command, Tools, perform
from trodden_taskgraph.format.actions import Navigate


@perform.register
async def navigate(action: Navigate, command: Command, tools: Tools) -> None:
    await tools.reader.window.navigate(action.do)
