"""The hub's site: log-ins, each run's steps, and runs by the day."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def _link(name: str, kind: Any, to: str, **options: Any) -> sa.Column[Any]:
    return sa.Column(name, kind, sa.ForeignKey(to, ondelete="CASCADE"), nullable=False, **options)


def upgrade() -> None:
    op.create_table(
        "sessions",
        sa.Column("hash", sa.String(64), primary_key=True),
        _link("token_id", sa.String(32), "tokens.id", index=True),
        sa.Column("expires_at", sa.DateTime(timezone=True), nullable=False),
    )
    op.create_table(
        "tallies",
        sa.Column("day", sa.DateTime(timezone=True), primary_key=True),
        _link("account_id", sa.Integer, "accounts.id", primary_key=True),
        sa.Column("runs", sa.Integer, nullable=False),
        sa.Column("done", sa.Integer, nullable=False),
    )
    op.add_column("reports", sa.Column("steps", sa.Text))
    op.create_index("ix_reports_task_id", "reports", ["task_id", "at"])
