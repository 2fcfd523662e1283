"""Run reports, repairs and health. A report holds no message, value or output: only what became of each step."""

from datetime import datetime
from typing import Annotated, Any, Literal, Self

from pydantic import AwareDatetime, Field, model_validator

from trodden_taskgraph import limits
from trodden_taskgraph.api.base import AccountName, Answer, Body, FullName, Id, Number
from trodden_taskgraph.format.base import Frozen
from trodden_taskgraph.format.step import Variant
from trodden_taskgraph.stops import Kind

Status = Literal["candidate", "promoted", "withdrawn"]
Condition = Literal["healthy", "drifting", "broken", "stale"]
# "adapted": done, but not as it was taught. "unseen": the run did not get to it.
StepResult = Literal["followed", "adapted", "stopped", "unseen"]


class Proposal(Frozen):
    """A repair that a run has proved."""

    step: Number
    variant: Variant
    follows: Id | None = None  # the offer that led to it


class Proposals(Body):
    """Repairs whose words their user has read and let go, some time after the run that proved them."""

    version: Id
    repairs: Annotated[tuple[Proposal, ...], Field(min_length=1, max_length=limits.REPAIRS_PER_REPORT)]


class RunReport(Frozen):
    id: Id  # made by the runner, so that a report that is sent twice counts once
    task: FullName
    version: Id
    at: AwareDatetime
    validation: bool = False  # the run stopped short of its first commit, on purpose
    steps: Annotated[tuple[StepResult, ...], Field(min_length=1, max_length=limits.STEPS)]
    stop: Kind | None = None
    repairs: Annotated[tuple[Proposal, ...], Field(max_length=limits.REPAIRS_PER_REPORT)] = ()
    failed: Annotated[tuple[Id, ...], Field(max_length=limits.REPAIRS_PER_REPORT)] = ()  # offers that led nowhere

    @model_validator(mode="after")
    def _agrees_with_itself(self) -> Self:
        if self.steps.count("stopped") != bool(self.stop):
            raise ValueError("a run with a 'stop' has exactly one stopped step, and any other has none")
        if self.stop and self.repairs:
            raise ValueError("a run that stopped proves no repair")
        if any(self.steps[one.step - 1 : one.step] != ("adapted",) for one in self.repairs):
            raise ValueError("a repair must be of a step that the run adapted")
        return self


class Reports(Body):
    reports: Annotated[tuple[RunReport, ...], Field(min_length=1, max_length=limits.REPORTS_PER_BATCH)]

    @model_validator(mode="before")
    @classmethod
    def _has_few_repairs(cls, body: Any) -> Any:
        """Counts them before any is parsed, which is the slow part."""
        reports = body.get("reports") if isinstance(body, dict) else None
        given = (one for one in reports if isinstance(one, dict)) if isinstance(reports, list) else ()
        lists = (report.get(key) for report in given for key in ("repairs", "failed"))
        if sum(len(one) for one in lists if isinstance(one, list)) > limits.REPAIRS_PER_BATCH:
            raise ValueError(f"a request can tell of {limits.REPAIRS_PER_BATCH:,} repairs; send fewer reports at once")
        return body


class Receipt(Answer):
    id: Id
    result: Literal["recorded", "duplicate", "refused"]
    reason: str


class Receipts(Answer):
    receipts: tuple[Receipt, ...]


class Offer(Answer):
    """A repair as a hub holds it. A runner trusts none of these fields, and checks the repair itself."""

    id: Id
    step: Number
    status: Status
    summary: str
    variant: Variant
    proposed_by: AccountName
    approved_by: AccountName | None
    confirmations: int
    failures: int
    validation_only: bool  # no real run has proved it, so it says nothing of the steps beyond
    only_for: str | None = None  # "owner" or "team NAME", if it is not on offer to all who may see the version


class Review(Body):
    verdict: Literal["approve", "reject"]


class StepHealth(Answer):
    step: Number
    text: str
    condition: Condition
    last_seen: datetime | None
    # Numbers of accounts, each counted by its latest run.
    followed: int
    adapted: int
    stopped: int


class Health(Answer):
    version: Number
    condition: Condition
    steps: tuple[StepHealth, ...]


class Event(Answer):
    """A line of the audit trail."""

    at: datetime
    actor: str
    what: str
    detail: str
