"""What a run tells its caller."""

from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from trodden_runner.llm.usage import Usage

Status = Literal["done", "failed", "needs-person"]
FILE_WORDS = {"new": "new", "already-fetched": "fetched before", "identical": "identical to an earlier file"}


@dataclass(frozen=True)
class Repair:
    step: int
    source: Literal["local", "crowd", "model", "person"]
    summary: str
    evidence: str = ""  # what accepted it


@dataclass(frozen=True)
class Download:
    path: str
    # "identical": it has the very bytes of `same_as`, though it should be another file.
    status: Literal["new", "already-fetched", "identical"] = "new"
    same_as: str | None = None

    def __str__(self) -> str:
        if self.same_as == self.path:
            return f"{self.path}: unchanged since the last run"
        return f"{self.path}: {FILE_WORDS[self.status]}" + f", {self.same_as}" * bool(self.same_as)


@dataclass(frozen=True)
class ListRead:
    """How much of a list or a table was read."""

    rows: int
    complete: bool = True  # nothing shows that it has more
    total: int | None = None  # how many rows the site says that it has
    headers: tuple[str, ...] = ()

    def __str__(self) -> str:
        if self.complete:
            return f"{self.rows} row{'s' * (self.rows != 1)}"
        return (
            f"only {self.rows} of {self.total} rows"
            if self.total
            else f"only the first {self.rows} rows; there are more"
        )


@dataclass(frozen=True)
class HeldRequest:
    """What a dry run's commit would have sent."""

    step: int
    method: str
    path: str
    call: str  # the GraphQL operation, JSON-RPC method or socket event
    fields: dict[str, str | list[str]]


@dataclass(frozen=True)
class Failure:
    kind: str
    message: str
    step: int | None = None
    expected: str | None = None
    found: str | None = None
    screenshot: str | None = None


@dataclass(frozen=True)
class Result:
    status: Status
    task: str
    version: int | None
    outputs: dict[str, Any] = field(default_factory=dict)
    error: Failure | None = None
    repairs: list[Repair] = field(default_factory=list)
    usage: Usage | None = None  # if a model was called
    downloads: list[Download] = field(default_factory=list)
    would_send: HeldRequest | None = None
    lists: dict[str, ListRead] = field(default_factory=dict)  # by the name of each output that is one

    @property
    def ok(self) -> bool:
        return self.status == "done"

    def as_dict(self) -> dict[str, Any]:
        optional = ("usage", "downloads", "would_send", "lists")
        return {key: value for key, value in asdict(self).items() if key not in optional or value}
