"""The first schema."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def _column(name: str, kind: Any, key: bool = False) -> sa.Column[Any]:
    return sa.Column(name, kind, primary_key=key, nullable=False)


def _link(name: str, kind: Any, to: str, key: bool = True) -> sa.Column[Any]:
    return sa.Column(name, kind, sa.ForeignKey(to, ondelete="CASCADE"), primary_key=key, nullable=False)


def upgrade() -> None:
    hashed, moment = sa.String(32), sa.DateTime(timezone=True)
    op.create_table(
        "tasks",
        _column("id", sa.Integer, key=True),
        sa.Column("name", sa.String(200), nullable=False, unique=True),
        _column("head", sa.Integer),
    )
    op.create_table(
        "versions",
        _link("task_id", sa.Integer, "tasks.id"),
        _column("number", sa.Integer, key=True),
        _column("id", hashed),
        _column("document", sa.JSON),
        _column("note", sa.Text),
        _column("created_at", moment),
    )
    for table in ("steps", "variants"):
        op.create_table(table, _column("id", hashed, key=True), _column("document", sa.JSON))
    op.create_table(
        "standings",
        _link("step_id", hashed, "steps.id"),
        _column("origin", sa.String(300), key=True),
        _link("variant_id", hashed, "variants.id"),
        _column("page", sa.Text),
        _column("status", sa.String(16)),
        _column("updated_at", moment),
    )
    op.create_table(
        "defaults",
        _link("task_id", sa.Integer, "tasks.id"),
        _column("name", sa.String(64), key=True),
        _column("value", sa.Text),
    )
    op.create_table("consents", _link("task_id", sa.Integer, "tasks.id"), _column("scope", hashed, key=True))
    op.create_table(
        "runs",
        _column("id", hashed, key=True),
        _link("task_id", sa.Integer, "tasks.id", key=False),
        _column("version", sa.Integer),
        _column("job", hashed),
        _column("dry_run", sa.Boolean),
        _column("started_at", moment),
        sa.Column("finished_at", moment),
        sa.Column("status", sa.String(16)),
        sa.Column("error", sa.JSON),
    )
    op.create_index("ix_runs_task_id", "runs", ["task_id", "started_at"])
    op.create_index("ix_runs_job", "runs", ["task_id", "job", "started_at"])
    op.create_table(
        "attempts",
        _column("id", sa.Integer, key=True),
        _link("run_id", hashed, "runs.id", key=False),
        _column("step", sa.Integer),
        sa.Column("variant_id", hashed),
        _column("result", sa.String(32)),
        _column("evidence", sa.JSON),
        _column("at", moment),
    )
    op.create_index("ix_attempts_run_id", "attempts", ["run_id"])
