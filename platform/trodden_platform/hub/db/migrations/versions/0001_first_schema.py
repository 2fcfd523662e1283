"""The first schema."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

Hash, Name, Word, Time = sa.String(32), sa.String(80), sa.String(24), sa.DateTime(timezone=True)


def _column(name: str, *arguments: Any, nullable: bool = False, **options: Any) -> sa.Column[Any]:
    return sa.Column(name, *arguments, nullable=nullable, **options)


def _link(name: str, kind: Any, to: str, **options: Any) -> sa.Column[Any]:
    return _column(name, kind, sa.ForeignKey(to, ondelete="CASCADE"), **options)


def upgrade() -> None:
    op.create_table(
        "accounts",
        _column("id", sa.Integer, primary_key=True),
        _column("name", Name, unique=True),
        _column("trusted", sa.Boolean),
        _column("suspended", sa.Boolean),
        _column("created_at", Time),
    )
    op.create_table(
        "invitations",
        _column("hash", sa.String(64), primary_key=True),
        _column("trusted", sa.Boolean),
        _column("expires_at", Time),
    )
    op.create_table(
        "jobs",
        _column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), primary_key=True),
        _column("kind", Word),
        _column("subject", Hash, index=True),
        _column("attempts", sa.Integer),
        _column("asked_at", Time),
        _column("due_at", Time),
        sa.Index("ix_jobs_kind", "kind", "due_at"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "sites",
        _column("origin", sa.String(300), primary_key=True),
        _column("trusted", sa.Boolean, primary_key=True),
        _column("full_at", Time),
    )
    op.create_table(
        "repairs",
        _column("id", Hash, primary_key=True),
        _column("graph", Hash, index=True),
        _column("origin", sa.String(300)),
        _column("step_id", Hash),
        _column("way", Hash),
        _column("variant", sa.JSON),
        _column("status", Word),
        _link("proposer_id", sa.Integer, "accounts.id", index=True),
        _link("approver_id", sa.Integer, "accounts.id", nullable=True),
        _link("owner_id", sa.Integer, "accounts.id"),
        _column("rejected", sa.Boolean),
        _column("validation_only", sa.Boolean),
        _column("copy", Hash, nullable=True, index=True),
        _column("changed_at", Time),
        sa.Index("ix_repairs_step_id", "step_id", "origin"),
    )
    op.create_table(
        "teams",
        _column("id", sa.Integer, primary_key=True),
        _column("name", Name, unique=True),
        _link("owner_id", sa.Integer, "accounts.id"),
    )
    op.create_table(
        "tokens",
        _column("id", Hash, primary_key=True),
        _link("account_id", sa.Integer, "accounts.id", index=True),
        _column("hash", sa.String(64), unique=True),
        _column("label", sa.Text),
        _column("created_at", Time),
    )
    op.create_table(
        "members",
        _link("team_id", sa.Integer, "teams.id", primary_key=True),
        _link("account_id", sa.Integer, "accounts.id", primary_key=True, index=True),
    )
    op.create_table(
        "tasks",
        _column("id", sa.Integer, primary_key=True),
        _link("owner_id", sa.Integer, "accounts.id"),
        _column("name", Name),
        _column("description", sa.Text),
        _column("visibility", Word),
        _link("team_id", sa.Integer, "teams.id", nullable=True),
        _column("origin", sa.String(300), index=True),
        _column("head", sa.Integer),
        _link("upstream_id", sa.Integer, "tasks.id", nullable=True),
        _column("taken_down", sa.Text, nullable=True),
        _column("condition", Word),
        _column("users", sa.Integer),
        _column("seen_at", Time),
        _column("updated_at", Time),
        sa.UniqueConstraint("owner_id", "name"),
        sa.Index("ix_tasks_users", "users", "id"),
    )
    op.create_table(
        "votes",
        _link("repair_id", Hash, "repairs.id", primary_key=True),
        _link("account_id", sa.Integer, "accounts.id", primary_key=True, index=True),
        _column("works", sa.Boolean),
        _column("at", Time),
    )
    op.create_table(
        "checks",
        _link("task_id", sa.Integer, "tasks.id", primary_key=True),
        _column("checked_at", Time, nullable=True),
        _column("due_at", Time),
        _column("troubled_since", Time, nullable=True),
        _link("suspect_id", sa.Integer, "accounts.id", nullable=True),
        _column("confirmed", sa.Boolean),
        _link("holder_id", sa.Integer, "accounts.id", nullable=True),
        _column("held_until", Time, nullable=True),
        _column("spare_until", Time, nullable=True),
        _column("hosted_after", Time, index=True),
    )
    op.create_table(
        "edges",
        _link("task_id", sa.Integer, "tasks.id", primary_key=True),
        _column("step_id", Hash, primary_key=True),
        _column("graph", Hash, primary_key=True),
        sa.Index("ix_edges_graph", "graph", "step_id"),
    )
    op.create_table(
        "events",
        _column("id", sa.Integer, primary_key=True),
        _link("task_id", sa.Integer, "tasks.id", nullable=True, index=True),
        _column("actor", Name),
        _column("what", Word),
        _column("detail", sa.Text),
        _column("at", Time, index=True),
    )
    op.create_table(
        "flags",
        _link("task_id", sa.Integer, "tasks.id", primary_key=True),
        _link("account_id", sa.Integer, "accounts.id", primary_key=True),
        _column("kind", Word),
        _column("remark", sa.Text),
        _column("at", Time),
    )
    op.create_table(
        "former_names", _column("name", sa.String(200), primary_key=True), _link("task_id", sa.Integer, "tasks.id")
    )
    op.create_table(
        "reports",
        _link("account_id", sa.Integer, "accounts.id", primary_key=True),
        _column("id", Hash, primary_key=True),
        _link("task_id", sa.Integer, "tasks.id"),
        _column("version", sa.Integer),
        _column("validation", sa.Boolean),
        _column("stop", Word, nullable=True),
        _column("stopped_step", sa.Integer, nullable=True),
        _column("repairs", sa.Integer),
        _column("at", Time),
        _column("kept_from", Time, index=True),
    )
    op.create_table(
        "sightings",
        _link("task_id", sa.Integer, "tasks.id", primary_key=True),
        _link("account_id", sa.Integer, "accounts.id", primary_key=True, index=True),
        _column("version", sa.Integer),
        _column("steps", sa.JSON),
        _column("troubled", sa.Boolean),
        _column("seen_at", Time, nullable=True),
        _column("at", Time),
        sa.Index("ix_sightings_task_id", "task_id", "at"),
    )
    op.create_table(
        "task_words",
        _column("word", sa.String(40), primary_key=True),
        _link("task_id", sa.Integer, "tasks.id", primary_key=True, index=True),
    )
    op.create_table(
        "versions",
        _link("task_id", sa.Integer, "tasks.id", primary_key=True),
        _column("number", sa.Integer, primary_key=True),
        _column("id", Hash, nullable=True),
        _column("document", sa.JSON(none_as_null=True), nullable=True),
        _column("step_ids", sa.JSON(none_as_null=True), nullable=True),
        _column("steps", sa.Integer),
        _column("copy", Hash, index=True),
        _column("forked", sa.Boolean),
        _column("created_at", Time),
    )
    op.create_table(
        "leases",
        _link("account_id", sa.Integer, "accounts.id", primary_key=True),
        _link("task_id", sa.Integer, "checks.task_id", primary_key=True),
        _column("expires_at", Time),
    )
    if op.get_bind().dialect.name == "postgresql":
        # A search is planned by how common its words are, and by default only a hundred of them are counted.
        op.execute("ALTER TABLE task_words ALTER word SET STATISTICS 1000")
        # Rows come and go here by the thousand a second, however few there are at a time.
        op.execute("ALTER TABLE jobs SET (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 5000)")
