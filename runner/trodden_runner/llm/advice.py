"""The question that a repair asks a model: which of a few controls is the taught one, or leads to it?"""

from collections.abc import Sequence

from pydantic import BaseModel

from trodden_runner.llm.asking import Asker
from trodden_runner.llm.client import Unusable
from trodden_runner.llm.outline import line_of, step_line
from trodden_taskgraph.format.version import StepNode
from trodden_taskgraph.match.query import Query
from trodden_taskgraph.snapshot import LiveElement


class Pick(BaseModel):
    number: int


async def choose(
    asker: Asker, node: StepNode, query: Query, among: Sequence[LiveElement], way: bool
) -> LiveElement | None:
    def accept(said: Pick) -> LiveElement | None:
        if not 0 <= said.number <= len(among):
            raise Unusable("'number' is not in the list")
        return among[said.number - 1] if said.number else None

    lines = [line_of(one, number, placed=bool(query.row)) for number, one in enumerate(among, 1)]
    facts = {"doing": step_line(node), "heading": query.tree.heading, "was": line_of(query.element, placed=False)}
    return await asker.ask("repair", facts | {"lines": lines, "way": way}, Pick, accept)
