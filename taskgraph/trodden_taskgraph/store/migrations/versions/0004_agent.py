"""Descriptions, workflows, and the agent's log."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def _owner(name: str, table: str, **options: Any) -> sa.Column[Any]:
    return sa.Column(name, sa.Integer, sa.ForeignKey(f"{table}.id", ondelete="CASCADE"), nullable=False, **options)


def upgrade() -> None:
    def needed(name: str, kind: Any) -> sa.Column[Any]:
        return sa.Column(name, kind, nullable=False)

    op.create_table("abouts", _owner("task_id", "tasks", primary_key=True), needed("document", sa.JSON))
    op.create_table(
        "cards",
        _owner("task_id", "tasks", primary_key=True),
        needed("stamp", sa.String(32)),
        needed("origin", sa.String(300)),
        needed("words", sa.Text),
        needed("key_words", sa.Text),
        sa.Column("vector", sa.LargeBinary),
    )
    op.create_table("inductions", _owner("task_id", "tasks", primary_key=True), needed("scope", sa.String(32)))
    op.create_table(
        "workflow_sources",
        _owner("task_id", "tasks", primary_key=True),
        _owner("source_id", "tasks", primary_key=True, index=True),
    )
    op.create_table(
        "teachings",
        sa.Column("id", sa.Integer, primary_key=True),
        needed("status", sa.String(16)),
        needed("document", sa.JSON),
        needed("updated_at", sa.DateTime(timezone=True)),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "turns",
        sa.Column("id", sa.Integer, primary_key=True),
        _owner("teaching_id", "teachings", index=True),
        needed("document", sa.JSON),
        needed("at", sa.DateTime(timezone=True)),
    )
