"""Edits of the steps that read: how much of the page they read, and what they keep of it."""

from collections.abc import Sequence

from trodden_taskgraph.editing import edits
from trodden_taskgraph.errors import BadInput
from trodden_taskgraph.format.actions import Read
from trodden_taskgraph.format.version import StepNode, Version, names_needed
from trodden_taskgraph.match.rows import folded
from trodden_taskgraph.text import shaping, template


def is_on_table(node: StepNode) -> bool:
    """Whether the step reads a table, even if only as one text or as a list of rows."""
    action, element = node.step.action, node.taught.target and node.taught.target.element
    if not (isinstance(action, Read) and element) or action.attribute or action.shape == "count":
        return False
    return action.shape == "table" or element.role in ("table", "grid", "treegrid") or element.tag in ("table", "tbody")


def _reading(version: Version, number: int) -> Read:
    if not isinstance(action := edits.node_at(version, number).step.action, Read):
        raise BadInput(f"Step {number} reads nothing. Give a step that begins with 'Read'.")
    return action


def read_every_page(version: Version, number: int, every: bool) -> Version:
    """A table that was read as one text is read by its columns from now on."""
    action, node = _reading(version, number), edits.node_at(version, number)
    if action.shape == "value" and every and is_on_table(node):
        return read_every_page(read_columns(version, number, ()), number, every)
    if action.shape not in ("list", "table"):
        raise BadInput(f"Step {number} reads no list or table, so it has no further pages.")
    return edits.change_step(version, number, action=action.replace(every_page=every))


def read_columns(version: Version, number: int, columns: Sequence[str]) -> Version:
    """Reads a table as rows that are keyed by column. With no `columns`, it keeps them all."""
    action, node = _reading(version, number), edits.node_at(version, number)
    if not is_on_table(node):
        raise BadInput(f"Step {number} reads no table. Teach it again with 'Read a list or table', on the table.")
    users = (
        n for n, one in enumerate(version.body, 1) if action.output in names_needed(one) or _loops_over(one, action)
    )
    if action.shape != "table" and (user := next(users, None)):
        raise BadInput(f"Step {user} uses {{{action.output}}} as it is read now. Change or delete that step first.")
    known = {folded(one): one for one in node.taught.headers}
    wanted = [template.escape(one.strip()) for one in columns if one.strip()]
    if known and (unknown := [one for one in wanted if folded(one) not in known]):
        raise BadInput(f"The table has no column '{unknown[0]}'. It has: {', '.join(known.values())}.")
    chosen = tuple(dict.fromkeys(known.get(folded(one), one) for one in wanted))
    return edits.change_step(version, number, action=action.replace(shape="table", columns=chosen, keep="", pattern=""))


def _loops_over(node: StepNode, action: Read) -> bool:
    return any(block.node == "each" and block.over == action.output for block in node.within)


def shape(version: Version, number: int, keep: shaping.Keep, pattern: str = "") -> Version:
    action, pattern = _reading(version, number), pattern * (keep in ("trimmed", "match"))
    if keep and action.shape not in ("value", "list"):
        raise BadInput(f"Step {number} reads a {action.shape}. Only a value or a list can be shaped.")
    try:
        if keep == "match":
            shaping.check_pattern(pattern)
    except ValueError as error:
        raise BadInput(f"'{pattern[:60]}' cannot be used: {error}. Give a pattern such as #(\\d+).") from None
    return edits.change_step(version, number, action=action.replace(keep=keep, pattern=template.escape(pattern)))
