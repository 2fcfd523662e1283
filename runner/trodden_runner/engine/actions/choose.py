"""Chooses options in a select, a custom list or an autocomplete, or days in a calendar."""

from trodden_runner.engine.calendars import DatePicker, day_of
from trodden_runner.engine.command import ActionResult, Command, Tools, perform
from trodden_taskgraph.format.actions import Choose


@perform.register
async def choose(action: Choose, command: Command, tools: Tools) -> ActionResult:
    stored = command.stored
    if stored and stored.node.taught.calendar:
        days = [day_of(command.render(one), stored.parameter_of(one)) for one in action.options]
        return ActionResult(await DatePicker(tools, command.element, stored.node.taught.calendar).pick(days))
    wanted, taught = list(map(command.render, action.options)), stored.node.taught if stored else None
    if command.element.tag == "select" and command.element.role == "listbox":
        wanted = [one for one in wanted if one.strip()]  # such a list has no blank option, but may have none chosen
    return ActionResult(await tools.widgets.pick(command.element, wanted, taught, command.values))
