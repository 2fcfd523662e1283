"""The default predictor as data, and the examples that a hub trains its own on."""

from typing import Annotated, Literal

from pydantic import Field

from trodden_taskgraph import limits
from trodden_taskgraph.api.base import Answer, Body, Id
from trodden_taskgraph.format.base import Frozen

SignName = Annotated[str, Field(pattern=r"^[a-z-]{1,40}$")]
Share = Annotated[float, Field(ge=0, le=1)]
Weight = Annotated[float, Field(ge=-100, le=100)]


class Quality(Answer):
    """A predictor's scores on examples that it was not trained on."""

    examples: Annotated[int, Field(ge=0)]
    held_out_by: Literal["site", "run", "account"]
    recall: Share
    precision: Share
    asked: Share
    auc: Share


class Weights(Answer):
    """A logistic regression over signs. A sign that is missing here keeps its default weight."""

    format: Literal[1]
    source: Literal["first-day", "own", "hub"]
    bias: Weight
    weights: Annotated[dict[SignName, Weight], Field(max_length=limits.SIGNS)]
    quality: Quality | None = None


class SharedExample(Frozen):
    """A training example for a hub. It has no text, site, task, time or picture."""

    id: Id  # so that one that is sent twice counts once
    signs: Annotated[dict[SignName, Share], Field(max_length=limits.SIGNS)]
    needed: bool


class SharedExamples(Body):
    examples: Annotated[tuple[SharedExample, ...], Field(min_length=1, max_length=limits.EXAMPLES_PER_BATCH)]
