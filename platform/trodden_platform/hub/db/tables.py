"""The hub's schema. Changing it takes a migration, and a new `REVISION`."""

from datetime import UTC, datetime
from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    DateTime,
    Dialect,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    String,
    Table,
    Text,
    TypeDecorator,
    UniqueConstraint,
)

from trodden_taskgraph.store import tables as home

REVISION = "0005"
LONGEST_ORIGIN = 300

metadata = MetaData(naming_convention=home.metadata.naming_convention)


class UtcDateTime(TypeDecorator[datetime]):
    """A datetime that is always in UTC. SQLite does not store the time zone."""

    impl = DateTime(timezone=True)
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and (value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC))


def _column(name: str, kind: Any, nullable: bool = False, **options: Any) -> Column[Any]:
    return Column(name, kind, nullable=nullable, **options)


def _link(name: str, to: str, **options: Any) -> Column[Any]:
    return _column(name, ForeignKey(to, ondelete="CASCADE"), **options)


Hash, Name, Word = String(32), String(80), String(24)


def _audience() -> tuple[Column[Any], ...]:
    """Whom a row may be shown to, among those who may see its task. SQLite cannot add a foreign key to a table."""
    return _column("visibility", Word, server_default="private"), _column("team_id", Integer, nullable=True)


accounts = Table(
    "accounts",
    metadata,
    _column("id", Integer, primary_key=True),
    _column("name", Name, unique=True),
    _column("trusted", Boolean),
    _column("suspended", Boolean),
    _column("created_at", UtcDateTime),
)

tokens = Table(
    "tokens",
    metadata,
    _column("id", Hash, primary_key=True),
    _link("account_id", "accounts.id", index=True),
    _column("hash", String(64), unique=True),
    _column("label", Text),
    _column("created_at", UtcDateTime),
)

# A browser that has logged in with a token. Revoking the token ends it.
sessions = Table(
    "sessions",
    metadata,
    _column("hash", String(64), primary_key=True),
    _link("token_id", "tokens.id", index=True),
    _column("expires_at", UtcDateTime),
)

invitations = Table(
    "invitations",
    metadata,
    _column("hash", String(64), primary_key=True),
    _column("trusted", Boolean),
    _column("expires_at", UtcDateTime),
)

teams = Table(
    "teams",
    metadata,
    _column("id", Integer, primary_key=True),
    _column("name", Name, unique=True),
    _link("owner_id", "accounts.id"),
)

members = Table(
    "members",
    metadata,
    _link("team_id", "teams.id", primary_key=True),
    _link("account_id", "accounts.id", primary_key=True, index=True),
)

tasks = Table(
    "tasks",
    metadata,
    _column("id", Integer, primary_key=True),
    _link("owner_id", "accounts.id"),
    _column("name", Name),
    _column("description", Text),
    _column("visibility", Word),
    _link("team_id", "teams.id", nullable=True),
    _column("origin", String(LONGEST_ORIGIN), index=True),
    _column("head", Integer),  # 0 once every version is erased
    _link("upstream_id", "tasks.id", nullable=True),
    _column("taken_down", Text, nullable=True),  # the operator's reason
    _column("condition", Word),  # summarized from `sightings`, for lists
    _column("users", Integer),
    _column("seen_at", UtcDateTime),
    _column("updated_at", UtcDateTime),
    UniqueConstraint("owner_id", "name"),
    Index("ix_tasks_users", "users", "id"),
)

# The names that tasks had before they were handed over, which users who pulled them still use.
former_names = Table(
    "former_names",
    metadata,
    _column("name", String(200), primary_key=True),
    _link("task_id", "tasks.id"),
)

versions = Table(
    "versions",
    metadata,
    _link("task_id", "tasks.id", primary_key=True),
    _column("number", Integer, primary_key=True),
    _column("id", Hash, nullable=True),  # these three are null once it is erased
    _column("document", JSON(none_as_null=True), nullable=True),
    _column("step_ids", JSON(none_as_null=True), nullable=True),
    _column("steps", Integer),
    _column("copy", Hash, index=True),  # shared with the forks of this version, which are erased with it
    _column("forked", Boolean),
    _column("created_at", UtcDateTime),
    *_audience(),  # the latest version's is always the task's
    _column("owner_id", Integer, nullable=True),  # the task's, unless a hand-over left the version with the one before
)

task_words = Table(
    "task_words",
    metadata,
    _column("word", String(40), primary_key=True),
    _link("task_id", "tasks.id", primary_key=True, index=True),
)

# Each task's embedding. Rows are replaced, never updated, and no id is reused, so a process can fetch only new rows.
meanings = Table(
    "meanings",
    metadata,
    _column("id", Integer, primary_key=True),
    _link("task_id", "tasks.id", unique=True),
    _column("signs", LargeBinary),
    _column("vector", LargeBinary),
    sqlite_autoincrement=True,
)

# The task graph. A graph is one owner's tasks on one site for one audience; its tasks share repairs.
edges = Table(
    "edges",
    metadata,
    _link("task_id", "tasks.id", primary_key=True),
    _column("step_id", Hash, primary_key=True),
    _column("graph", Hash, primary_key=True),
    Index("ix_edges_graph", "graph", "step_id"),
)

repairs = Table(
    "repairs",
    metadata,
    _column("id", Hash, primary_key=True),
    _column("graph", Hash),
    _column("origin", String(LONGEST_ORIGIN)),
    _column("step_id", Hash),
    _column("way", Hash),
    _column("variant", JSON),
    _column("status", Word),
    _link("proposer_id", "accounts.id", index=True),
    _link("approver_id", "accounts.id", nullable=True),
    _link("owner_id", "accounts.id"),
    _column("rejected", Boolean),
    _column("validation_only", Boolean),
    _column("copy", Hash, nullable=True, index=True),  # of the version that it was published with
    _column("changed_at", UtcDateTime),
    *_audience(),
    Index("ix_repairs_step_id", "step_id", "origin"),
    Index("ix_repairs_graph", "graph"),
)

# Each account's latest vote on whether a repair works.
votes = Table(
    "votes",
    metadata,
    _link("repair_id", "repairs.id", primary_key=True),
    _link("account_id", "accounts.id", primary_key=True, index=True),
    _column("works", Boolean),
    _column("at", UtcDateTime),
)

reports = Table(
    "reports",
    metadata,
    _link("account_id", "accounts.id", primary_key=True),
    _column("id", Hash, primary_key=True),
    _link("task_id", "tasks.id"),
    _column("version", Integer),
    _column("validation", Boolean),
    _column("stop", Word, nullable=True),
    _column("stopped_step", Integer, nullable=True),
    _column("repairs", Integer),
    _column("at", UtcDateTime),
    _column("kept_from", UtcDateTime, index=True),  # when it arrived, or its own `at` if that is later
    _column("steps", Text, nullable=True),  # the first letter of each step's result
    Index("ix_reports_task_id", "task_id", "at"),
)

# Daily run counts of public tasks. Each account has its own row, so that no two writers wait for each other.
tallies = Table(
    "tallies",
    metadata,
    _column("day", UtcDateTime, primary_key=True),
    _link("account_id", "accounts.id", primary_key=True),
    _column("runs", Integer),
    _column("done", Integer),
)

# What each account last saw of each step of a task. Health counts these, not reports.
sightings = Table(
    "sightings",
    metadata,
    _link("task_id", "tasks.id", primary_key=True),
    _link("account_id", "accounts.id", primary_key=True, index=True),
    _column("version", Integer),
    _column("steps", JSON),  # [result, seconds since 1970] for each step, or null
    _column("troubled", Boolean),  # this and `seen_at` summarize `steps`, which most roll-ups then skip
    _column("seen_at", UtcDateTime, nullable=True),
    _column("at", UtcDateTime),
    Index("ix_sightings_task_id", "task_id", "at"),
)

flags = Table(
    "flags",
    metadata,
    _link("task_id", "tasks.id", primary_key=True),
    _link("account_id", "accounts.id", primary_key=True),
    _column("kind", Word),
    _column("remark", Text),
    _column("at", UtcDateTime),
)

events = Table(
    "events",
    metadata,
    _column("id", Integer, primary_key=True),
    _link("task_id", "tasks.id", nullable=True, index=True),
    _column("actor", Name),
    _column("what", Word),
    _column("detail", Text),
    _column("at", UtcDateTime, index=True),
)

# When each task is next due for a check. Separate from `tasks`, so that reports and leases never wait for a roll-up.
checks = Table(
    "checks",
    metadata,
    _link("task_id", "tasks.id", primary_key=True),
    _column("checked_at", UtcDateTime, nullable=True),
    _column("due_at", UtcDateTime),
    _column("troubled_since", UtcDateTime, nullable=True),
    _link("suspect_id", "accounts.id", nullable=True),  # the only account whose run stopped, until a second one checks
    _column("confirmed", Boolean),  # a second account's run has stopped too
    _link("holder_id", "accounts.id", nullable=True),
    _column("held_until", UtcDateTime, nullable=True),
    _column("spare_until", UtcDateTime, nullable=True),
    _column("hosted_after", UtcDateTime, index=True),  # when the hub's own browsers next consider it
)

# The leases that no report has answered yet.
leases = Table(
    "leases",
    metadata,
    _link("account_id", "accounts.id", primary_key=True),
    _link("task_id", "checks.task_id", primary_key=True),
    _column("expires_at", UtcDateTime),
)

sites = Table(
    "sites",
    metadata,
    _column("origin", String(LONGEST_ORIGIN), primary_key=True),
    _column("trusted", Boolean, primary_key=True),
    _column("full_at", UtcDateTime),
)

jobs = Table(
    "jobs",
    metadata,
    _column("id", BigInteger().with_variant(Integer, "sqlite"), primary_key=True),
    _column("kind", Word),
    _column("subject", Hash),
    _column("attempts", Integer),
    _column("asked_at", UtcDateTime),
    _column("due_at", UtcDateTime),
    Index("ix_jobs_kind", "kind", "due_at"),
    Index("ix_jobs_subject", "subject"),
    sqlite_autoincrement=True,  # ids are never reused, or a slow worker could finish the wrong job
)

examples = Table(
    "examples",
    metadata,
    _link("account_id", "accounts.id", primary_key=True),
    _column("id", Hash, primary_key=True),
    _column("signs", JSON),
    _column("needed", Boolean),
    _column("at", UtcDateTime),
)

# At most one row: the model that the hub serves.
predictors = Table(
    "predictors",
    metadata,
    _column("at", UtcDateTime, primary_key=True),
    _column("document", JSON),
)
