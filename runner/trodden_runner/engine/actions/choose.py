"""Chooses options in a select, a custom list or an autocomplete."""

from trodden_runner.engine.command import ActionResult, Command, Tools, perform
from trodden_taskgraph.format.actions import Choose


@perform.register
async def choose(action: Choose, command: Command, tools: Tools) -> ActionResult:
    wanted, taught = list(map(command.render, action.options)), command.stored.node.taught if command.stored else None
    return ActionResult(await tools.widgets.pick(command.element, wanted, taught, command.values))
