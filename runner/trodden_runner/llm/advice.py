"""The two questions that a repair asks a model: is this the same element, and where has the taught one gone?"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import BaseModel

from trodden_runner.llm.asking import Asker, brief
from trodden_runner.llm.client import Unusable
from trodden_runner.llm.outline import line_of, outline, step_line
from trodden_taskgraph.format.page import Element
from trodden_taskgraph.format.version import StepNode
from trodden_taskgraph.match.query import Query
from trodden_taskgraph.snapshot import LiveElement, Snapshot

MOST_BESIDE = 8
MOST_FOLLOWING = 2


class Judgement(BaseModel):
    reason: str = brief(120)
    change: Literal["insignificant", "significant"]


class Regeneration(BaseModel):
    reason: str = brief(120)
    verdict: Literal["same", "behind", "none"]
    target: int = 0


@dataclass(frozen=True)
class Advice:
    verdict: Literal["same", "behind", "none"]
    reason: str
    element: LiveElement | None = None


def _taught(node: StepNode, query: Query) -> dict[str, Any]:
    """Returns the prompt's facts about the step and its page as they were taught."""
    peers = {one.title: one for one in (*query.tree.look_alikes, *query.tree.form) if one.title != query.element.title}
    return {
        "doing": step_line(node),
        "heading": query.tree.heading,
        "was": line_of(query.element),
        "beside": [line_of(one, placed=False) for one in list(peers.values())[:MOST_BESIDE]],
    }


def _unmasked(asker: Asker, reason: str) -> str:
    return " ".join(asker.anonymizer.restore(reason).split())[:200].rstrip(".")


async def judge(asker: Asker, node: StepNode, query: Query, heading: str, element: Element) -> Advice:
    facts = _taught(node, query) | {"heading_now": heading, "now": line_of(element)}
    said = await asker.ask("judge", facts, Judgement, lambda answer: answer)
    return Advice("same" if said.change == "insignificant" else "none", _unmasked(asker, said.reason))


async def regenerate(
    asker: Asker,
    node: StepNode,
    query: Query,
    following: Sequence[StepNode],
    page: Snapshot,
    among: Sequence[LiveElement],
) -> Advice:
    about = " ".join((query.element.title, *query.row, *query.element.section[:1]))
    shown = outline(page, about, asker.model.endpoint.page_characters, among)

    def accept(said: Regeneration) -> Advice:
        element = None if said.verdict == "none" else shown.element(said.target)
        if said.verdict != "none" and element is None:
            raise Unusable("'target' is not the number of an element of the page")
        return Advice(said.verdict, _unmasked(asker, said.reason), element)

    facts = _taught(node, query) | {"outline": shown, "following": list(map(step_line, following[:MOST_FOLLOWING]))}
    return await asker.ask("regenerate", facts, Regeneration, accept)
