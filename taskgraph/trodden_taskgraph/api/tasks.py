"""Shared tasks and their versions."""

from datetime import datetime
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from trodden_taskgraph import limits
from trodden_taskgraph.api.base import AccountName, Answer, Body, FullName, Id, Number, SharedName
from trodden_taskgraph.api.crowd import Condition, Proposal
from trodden_taskgraph.format.base import Frozen
from trodden_taskgraph.format.version import Version

Visibility = Literal["public", "team", "private"]


def _part(document: Any, *keys: str) -> Any:
    for key in keys:
        document = document.get(key) if isinstance(document, dict) else None
    return document


class Publication(Body):
    """A task to publish. Its version has only the taught variants, so that repairs do not change its id."""

    format: Literal[1, 2]
    name: SharedName
    description: Annotated[str, Field(max_length=limits.DESCRIPTION_CHARACTERS)] = ""
    visibility: Visibility
    team: AccountName | None = None
    version: Version
    repairs: Annotated[tuple[Proposal, ...], Field(max_length=limits.REPAIRS_PER_REPORT)] = ()

    @field_validator("version", mode="before")
    @classmethod
    def _keeps_few_outputs(cls, version: Any) -> Any:
        """Counts them before the version is parsed, since it compares every name with the others."""
        nodes = _part(version, "body")
        kept = [_part(node, "step", "action", "keep") for node in nodes] if isinstance(nodes, list) else []
        if sum(len(one) for one in kept if isinstance(one, dict)) > limits.PARAMETERS:
            raise ValueError(f"a shared task can keep {limits.PARAMETERS} outputs of the tasks that it calls")
        return version

    @model_validator(mode="after")
    def _agrees_with_itself(self) -> Self:
        if (self.visibility == "team") != (self.team is not None):
            raise ValueError("'team' goes with the visibility 'team', and only with it")
        if any(len(node.variants) > 1 for node in self.version.body):
            raise ValueError("a step has one variant, the taught one; send the others as 'repairs'")
        if any(one.step > len(self.version.body) for one in self.repairs):
            raise ValueError("a repair names a step that the version lacks")
        return self


class Listing(Answer):
    name: FullName
    description: str
    visibility: Visibility
    team: AccountName | None
    site: str
    head: Number
    upstream: FullName | None
    condition: Condition
    users: int
    updated_at: datetime
    closeness: float | None = None  # to a search's text, if the task was found by meaning and not by its words


class VersionEntry(Answer):
    number: Number
    id: Id | None  # None once it is erased
    created_at: datetime
    visibility: Visibility | None = None  # whom this version is for; an older hub does not say
    team: AccountName | None = None


class SharedVersion(Answer):
    number: Number
    format: int
    version: Version


class Search(Frozen):
    text: str


class Fork(Body):
    name: SharedName | None = None


class Flag(Body):
    """Asks the operator to look at a task."""

    kind: Literal["personal-data", "harmful", "spam", "abandoned", "other"]
    remark: Annotated[str, Field(max_length=limits.REMARK_CHARACTERS)] = ""
