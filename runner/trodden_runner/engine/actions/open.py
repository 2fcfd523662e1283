"""Opens a URL, in a new tab if the step's tab does not exist yet."""

from trodden_runner.engine.command import Command, Tools, perform
from trodden_taskgraph.format.actions import Open


@perform.register
async def open_url(action: Open, command: Command, tools: Tools) -> None:
    await tools.reader.window.ensure_tab()
    await tools.reader.window.goto(command.url)
