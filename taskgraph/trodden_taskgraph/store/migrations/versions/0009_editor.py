"""Chosen defaults, the details of runs, and paused schedules."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    op.add_column("defaults", sa.Column("chosen", sa.Boolean, nullable=False, server_default="0"))
    op.add_column("schedules", sa.Column("paused", sa.Boolean, nullable=False, server_default="0"))
    op.create_index("ix_commits_state", "commits", ["state"])
    op.create_table(
        "run_details",
        sa.Column("run_id", sa.String(32), sa.ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("task_id", sa.Integer, sa.ForeignKey("tasks.id", ondelete="CASCADE"), nullable=False, index=True),
        sa.Column("document", sa.JSON, nullable=False),
    )
