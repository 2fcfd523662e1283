"""Reads a value, a list or a table."""

from dataclasses import replace

from trodden_runner.engine.command import ActionResult, Command, Tools, perform
from trodden_runner.engine.lists import ListReader, Rows
from trodden_taskgraph import limits
from trodden_taskgraph.format.actions import Read
from trodden_taskgraph.format.describe import describe_element
from trodden_taskgraph.format.step import Variant
from trodden_taskgraph.match.similarity import ANCHORS
from trodden_taskgraph.snapshot import LiveElement
from trodden_taskgraph.stops import Stop


@perform.register
async def read(action: Read, command: Command, tools: Tools) -> ActionResult:
    await tools.actor.point(command.element)
    if action.shape == "value":
        result = ActionResult(value=await tools.reader.read(command.element, action.attribute, action.resolved))
    else:
        result = await _read_rows(action, command, tools)
    if result.value is None and command.stored:
        found = f"{describe_element(command.element)}, but it no longer holds such a {action.shape}"
        raise Stop("meaning-changed", found)
    return result


async def _read_rows(action: Read, command: Command, tools: Tools) -> ActionResult:
    items, stored = None if action.shape == "table" else command.items, command.stored
    column = command.render(stored.node.taught.column) if stored and "td:nth" in (items or "") else ""
    lister = ListReader(tools.reader, tools.waiter, command.element, items, column)
    most_loads = limits.READ_PAGES if action.every_page else limits.LIST_PAGES
    rows = await (lister.whole(most_loads) if stored else lister.drawn())
    if stored and rows and not rows.values:  # nothing shows yet that it is not still being filled
        await tools.reader.settle(quiet=tools.reader.timeouts.optional_target)
        rows = await lister.whole(most_loads)
    if stored and rows and not rows.values and not _is_taught_list(stored.node.taught, command.element, rows):
        return ActionResult()
    if rows is None and action.shape == "count" and not column:
        return ActionResult(value="0")
    if rows is None and stored and items and items.count(">") == 1 and "." not in items:
        # The items were the list's children, so their tag may change. A part of each item could not be guessed.
        rows = await replace(lister, items=":scope > *", column="").whole(most_loads)
    if rows is None:
        return ActionResult()
    return ActionResult(value=str(len(rows.values)) if action.shape == "count" else rows.values, rows=rows)


def _is_taught_list(taught: Variant, element: LiveElement, rows: Rows) -> bool:
    """Any element has no rows, so an empty result needs more than a label in common with the taught list."""
    assert taught.target
    was = taught.target.element
    classes = [set(one.attributes.get("class", "").split()) for one in (was, element)]
    same_marks = any(key in was.attributes and was.attributes[key] == element.attributes.get(key) for key in ANCHORS)
    is_unmarked = not classes[0] and (was.tag in ("ul", "ol", "tbody", "table") or was.path == element.path)
    return bool(classes[0] & classes[1] or same_marks or is_unmarked or {*rows.headers} & {*taught.headers})
