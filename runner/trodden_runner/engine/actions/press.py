"""Presses a key, in the target or wherever the focus is."""

from trodden_runner.engine.command import Command, Tools, perform
from trodden_taskgraph.format.actions import Press
from trodden_taskgraph.format.describe import describe_element
from trodden_taskgraph.match.query import takes_typing
from trodden_taskgraph.match.rows import folded
from trodden_taskgraph.snapshot import LiveElement
from trodden_taskgraph.stops import Stop


@perform.register
async def press(action: Press, command: Command, tools: Tools) -> None:
    key, field = command.render(action.key), command.target
    picks = command.stored and command.stored.node.taught.picks_suggestion
    if picks and field and takes_typing(field) and field.value.strip():
        await _pick_suggestion(key, field, tools)
    else:
        await tools.actor.press(key, field)


async def _pick_suggestion(key: str, field: LiveElement, tools: Tools) -> None:
    """The key takes whichever suggestion is marked or comes first, and that need not be the one that was typed."""
    page, typed = await tools.reader.read_page(), folded(field.value)
    options = [one for one in page.elements if one.role == "option" and one.shown and not one.disabled]
    marked = next((one for one in options if one.current), next(iter(options), None))
    exact = next((one for one in options if folded(one.name) == typed), None)
    if exact and marked and folded(marked.name) != typed:
        await tools.actor.click(exact)
    elif marked and typed not in folded(marked.name):
        raise Stop("value-not-accepted", f"{describe_element(field)} suggests '{marked.name}' for '{field.value[:80]}'")
    else:
        await tools.actor.press(key, field)
