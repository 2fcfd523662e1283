"""Checks one of the user's own assertions."""

from trodden_runner.browser.script_locators import ScriptLocators
from trodden_runner.engine.command import Command, Tools, perform
from trodden_taskgraph.format.actions import Assert
from trodden_taskgraph.stops import Stop


@perform.register
async def check_assertion(action: Assert, command: Command, tools: Tools) -> None:
    if found := await ScriptLocators(tools.reader, command.values).failure(action, tools.site.origins.get("main", "")):
        raise Stop("check-failed", found)
