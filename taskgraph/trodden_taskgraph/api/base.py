"""Names, ids and lists on the wire."""

from typing import Annotated, Generic, TypeVar

from pydantic import ConfigDict, Field

from trodden_taskgraph.format.base import Frozen

# ASCII only, so that no name can pass for another.
ACCOUNT_NAME = r"[a-z0-9][a-z0-9_-]{0,38}"
SHARED_NAME = r"[A-Za-z0-9_][A-Za-z0-9_.-]{0,79}"

AccountName = Annotated[str, Field(pattern=f"^{ACCOUNT_NAME}$")]
SharedName = Annotated[str, Field(pattern=f"^{SHARED_NAME}$")]
FullName = Annotated[str, Field(pattern=f"^{ACCOUNT_NAME}/{SHARED_NAME}$", examples=["owner/renew-permit"])]
Id = Annotated[str, Field(pattern=r"^[0-9a-f]{32}$")]
Number = Annotated[int, Field(ge=1, le=1_000_000)]

T = TypeVar("T")


class Body(Frozen):
    """A request body. Its schema is built at once, since FastAPI cannot take one that is built on first use."""

    model_config = ConfigDict(defer_build=False)


class Answer(Frozen):
    """A hub's response. Unknown keys are ignored, since a newer hub may send more."""

    model_config = ConfigDict(extra="ignore")


class Paged(Answer, Generic[T]):
    items: tuple[T, ...]
    next: int | None  # the `start` of the following page


class Refusal(Answer):
    error: str
