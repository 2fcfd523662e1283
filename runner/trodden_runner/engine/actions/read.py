"""Reads a value, a list or a table."""

from trodden_runner.engine.command import ActionResult, Command, Tools, perform
from trodden_taskgraph.format.actions import Read
from trodden_taskgraph.format.describe import describe_element
from trodden_taskgraph.stops import Stop


@perform.register
async def read(action: Read, command: Command, tools: Tools) -> ActionResult:
    element, items, stored = command.element, command.items, command.stored
    column = command.render(stored.node.taught.column) if stored else ""
    await tools.actor.point(element)
    value = await tools.reader.read(element, action.shape, action.attribute, items, column, action.resolved)
    if value is None and stored:
        if action.shape == "list" and items.count(">") == 1 and "." not in items:
            # The items were the list's children, so their tag may change. A part of each item could not be guessed.
            value = await tools.reader.read(element, "list", None, ":scope > *")
        if value is None:
            raise Stop("meaning-changed", f"{describe_element(element)}, but it no longer holds such a {action.shape}")
    return ActionResult(value=value)
